// The C interface of isotok.wasm, for JavaScript. index.d.ts describes it.
import { modelOf, moduleOf } from "./files.js";
import { Area, IsotokError, NOT_FOUND, Runtime, TOO_SMALL } from "./runtime.js";
import { checkedNumber, checkedText, kindOf, textOf } from "./runtime.js";

export { IsotokError };

// The flags of isotok.h, by option and value.
const UTF16_OFFSETS = 1 << 3;
const ENCODING = {
  addSpecialTokens: { true: 0, false: 1 << 0 },
  literal: { true: 1 << 1, false: 0 },
  embedding: { true: 1 << 2, false: 0 },
  truncation: { longest_first: 0, only_first: 1 << 4, only_second: 1 << 5 },
  truncationSide: { left: 1 << 6, right: 1 << 7 },
  paddingSide: { left: 1 << 8, right: 1 << 9 },
};
const DECODING = {
  skipSpecialTokens: { true: 1 << 16, false: 0 },
  cleanUp: { true: 1 << 17, false: 1 << 18 },
};

// Where its structs lie in a Session's `structs`, in words, and the arrays of isotok_encoding.
const [OPTIONS, PAD_ID, ENCODING_OUT, BUFFER, RESULT, STRUCT_WORDS] = [0, 5, 6, 15, 18, 20];
const COLUMNS = [
  { name: "ids", width: 1, type: Uint32Array },
  { name: "attentionMask", width: 1, type: Uint32Array },
  { name: "typeIds", width: 1, type: Uint32Array },
  { name: "offsets", width: 2, type: Uint32Array },
  { name: "sequenceIds", width: 1, type: Int32Array },
  { name: "wordIds", width: 1, type: Int32Array },
];
const ONLY_IDS = COLUMNS.slice(0, 1);
const MOST_GUESSED_BYTES = 2 ** 28; // a larger result takes a second run, with its true size
const COUNTING = ["maxLength", "promptName"];
const SHAPING = [...COUNTING, "pair", "padLength", "padId"];

const bytesPerToken = (columns) => columns.reduce((sum, { width }) => sum + 4 * width, 0);

// A misspelt option must not pass for none, so all are known: as `flags`, or among `others`.
function flagsOf(options, flags, others = []) {
  if (typeof options !== "object")
    throw new TypeError(`options must be an object; found ${typeof options}`);
  let all = 0;
  for (const name in options) {
    const value = options[name];
    if (value == null || others.includes(name)) continue;
    if (!Object.hasOwn(flags, name)) {
      const known = [...Object.keys(flags), ...others].join(", ");
      throw new TypeError(`there is no option ${name}; this call takes ${known}`);
    }
    if (!Object.hasOwn(flags[name], value))
      throw new RangeError(
        `${name} is ${value}; it must be ${Object.keys(flags[name]).join(" or ")}`,
      );
    all |= flags[name][value];
  }
  return all;
}

// A string for C, which would end at a NUL.
function checkedName(name, text) {
  if (checkedText(name, text).includes("\0")) throw new RangeError(`${name} cannot hold U+0000`);
  return text;
}

// An open model, with the memory for its calls.
class Session {
  constructor(runtime, model, cacheBytes) {
    this.runtime = runtime;
    this.calls = runtime.calls;
    this.structs = runtime.allocate(4 * STRUCT_WORDS) / 4;
    [this.input, this.second, this.name, this.output] = [1, 2, 3, 4].map(() => new Area(runtime));
    const file = runtime.allocate(model.length);
    runtime.bytes.set(model, file);
    runtime.check(this.calls.isotok_open_memory(file, model.length, cacheBytes, this.at(RESULT)));
    this.tok = this.get(RESULT);
    this.embeddingLimit = this.setting("embedding_max_length");
  }

  at(place) {
    return 4 * (this.structs + place);
  }
  get(place) {
    return this.runtime.words[this.structs + place];
  }
  set(place, value) {
    this.runtime.words[this.structs + place] = value;
  }

  // False if there is no such thing.
  found(status) {
    if (status !== NOT_FOUND) this.runtime.check(status);
    return status !== NOT_FOUND;
  }

  setting(name) {
    this.name.putText(checkedName("name", name));
    const status = this.calls.isotok_setting(this.tok, this.name.at, this.at(RESULT));
    return this.found(status) ? this.get(RESULT) : undefined;
  }

  setOptions(flags, { maxLength, padLength, padId, promptName }) {
    this.set(OPTIONS, flags);
    this.set(OPTIONS + 1, maxLength == null ? 0 : checkedNumber("maxLength", maxLength, 1));
    this.set(OPTIONS + 2, checkedNumber("padLength", padLength ?? 0));
    this.set(OPTIONS + 3, padId == null ? 0 : this.at(PAD_ID));
    this.set(PAD_ID, checkedNumber("padId", padId ?? 0));
    if (promptName != null) this.name.putText(checkedName("promptName", promptName));
    this.set(OPTIONS + 4, promptName == null ? 0 : this.name.at);
  }

  encode(text, options, columns) {
    const { calls, input, second, runtime } = this;
    this.setOptions(flagsOf(options, ENCODING, SHAPING) | UTF16_OFFSETS, options);
    const { pair, maxLength, embedding, promptName } = options;
    const size = input.putText(checkedText("text", text));
    const pairSize = pair == null ? 0 : second.putText(checkedText("pair", pair));
    const [asked, out] = [this.at(OPTIONS), this.at(ENCODING_OUT)];
    const run = (capacity) => {
      this.#setArrays(columns, capacity);
      return pair == null
        ? calls.isotok_encode(this.tok, input.at, size, asked, out)
        : calls.isotok_encode_pair(this.tok, input.at, size, second.at, pairSize, asked, out);
    };
    const limit = maxLength ?? (embedding || promptName != null ? this.embeddingLimit : null);
    const most = Math.floor(MOST_GUESSED_BYTES / bytesPerToken(columns));
    // A byte nearly never gives more than one token.
    const guess = Math.min(size + pairSize + 64, Number(limit ?? Infinity), most);
    let status = run(Math.max(guess, this.get(OPTIONS + 2)));
    if (status === TOO_SMALL) status = run(this.get(ENCODING_OUT + 7));
    runtime.check(status);
  }

  #setArrays(columns, capacity) {
    let at = this.output.reserve(capacity * bytesPerToken(columns));
    this.set(ENCODING_OUT, capacity);
    for (let i = 0; i < COLUMNS.length; i++) {
      this.set(ENCODING_OUT + 1 + i, i < columns.length ? at : 0);
      at += 4 * capacity * COLUMNS[i].width;
    }
  }

  // A copy of one array of the latest encoding.
  column(index) {
    const start = this.get(ENCODING_OUT + 1 + index) / 4;
    return this.runtime.words.slice(
      start,
      start + COLUMNS[index].width * this.get(ENCODING_OUT + 7),
    );
  }

  // What `call(buffer)` writes, as a view; undefined for "not found". `again` is for a second try.
  bytesFrom(call, again = call) {
    const run = (action, size) => {
      this.set(BUFFER, this.output.reserve(size));
      this.set(BUFFER + 1, this.output.capacity);
      return action(this.at(BUFFER));
    };
    let status = run(call, 0);
    if (status === TOO_SMALL) status = run(again, this.get(BUFFER + 2) + 1);
    if (!this.found(status)) return undefined;
    return this.runtime.bytes.subarray(this.output.at, this.output.at + this.get(BUFFER + 2));
  }
}

class Tokenizer {
  #session;

  constructor(session) {
    this.#session = session;
    const { calls, runtime, tok } = session;
    const prompts = [];
    while (
      session.found(
        calls.isotok_prompt(tok, prompts.length, session.at(RESULT), session.at(RESULT + 1)),
      )
    )
      prompts.push([RESULT, RESULT + 1].map((place) => runtime.stringAt(session.get(place))));
    this.prompts = Object.freeze(Object.fromEntries(prompts));
  }

  encode(text, options) {
    this.#session.encode(text, options ?? {}, ONLY_IDS);
    return this.#session.column(0);
  }

  encodeDetailed(text, options) {
    const session = this.#session;
    session.encode(text, options ?? {}, COLUMNS);
    const arrays = COLUMNS.map(({ name, type }, i) => [name, new type(session.column(i).buffer)]);
    return { ...Object.fromEntries(arrays), truncated: session.get(ENCODING_OUT + 8) === 1 };
  }

  count(text, options) {
    const session = this.#session;
    const { calls, input, runtime, tok } = session;
    session.setOptions(flagsOf(options ?? {}, ENCODING, COUNTING), options ?? {});
    const size = input.putText(checkedText("text", text));
    runtime.check(calls.isotok_count(tok, input.at, size, session.at(OPTIONS), session.at(RESULT)));
    return session.get(RESULT);
  }

  decode(ids, options) {
    const { calls, input, output, tok } = this.#session;
    const flags = flagsOf(options ?? {}, DECODING);
    const count = input.putIds("ids", ids);
    output.reserve(8 * count);
    return textOf(
      this.#session.bytesFrom((out) => calls.isotok_decode(tok, input.at, count, flags, out)),
    );
  }

  decodeStream(options) {
    return new DecodeStream(this.#session, options ?? {});
  }

  token(id) {
    const bytes = this.#lookUp(this.#session.calls.isotok_token, id);
    return bytes && textOf(bytes);
  }

  tokenBytes(id) {
    return this.#lookUp(this.#session.calls.isotok_token_bytes, id)?.slice();
  }

  #lookUp(call, id) {
    const number = checkedNumber("id", id);
    return this.#session.bytesFrom((out) => call(this.#session.tok, number, out));
  }

  tokenId(token) {
    const session = this.#session;
    const size = session.input.putText(checkedText("token", token));
    const status = session.calls.isotok_token_id(
      session.tok,
      session.input.at,
      size,
      session.at(RESULT),
    );
    return session.found(status) ? session.get(RESULT) : undefined;
  }

  setting(name) {
    return this.#session.setting(name);
  }
}

// The garbage collector frees a tokenizer with its instance, but cannot see a stream inside that.
const unclosed =
  globalThis.FinalizationRegistry &&
  new FinalizationRegistry(({ calls, stream }) => calls.isotok_stream_close(stream));

class DecodeStream {
  #session;
  #stream;
  #stops;
  #stoppedAtClose;

  constructor(session, options) {
    const { calls, input, runtime, second } = session;
    const flags = flagsOf(options, DECODING, ["prompt", "stop"]);
    const stops = typeof options.stop === "string" ? [options.stop] : [...(options.stop ?? [])];
    const count = input.putIds("prompt", options.prompt ?? []);
    session.name.putText(stops.map((stop) => checkedName("stop", stop)).join("\0"));
    const starts = [session.name.at];
    while (starts.length < stops.length) starts.push(runtime.bytes.indexOf(0, starts.at(-1)) + 1);
    second.putIds("stop", starts);
    runtime.check(
      calls.isotok_stream_open(
        session.tok,
        flags,
        input.at,
        count,
        second.at,
        stops.length,
        session.at(RESULT),
      ),
    );
    this.#session = session;
    this.#stream = session.get(RESULT);
    this.#stops = stops;
    unclosed?.register(this, { calls, stream: this.#stream }, this);
  }

  step(ids) {
    const { calls, input } = this.#session;
    const count = input.putIds("ids", ids);
    return this.#text((out) => calls.isotok_stream_step(this.#stream, input.at, count, out));
  }

  flush() {
    return this.#text((out) => this.#session.calls.isotok_stream_flush(this.#stream, out));
  }

  #text(call) {
    if (!this.#stream) throw new IsotokError("bad_argument", "the stream is closed");
    const fetchRest = (out) => this.#session.calls.isotok_stream_step(this.#stream, 0, 0, out);
    return textOf(this.#session.bytesFrom(call, fetchRest));
  }

  get stopped() {
    if (!this.#stream) return this.#stoppedAtClose;
    return this.#stops[this.#session.calls.isotok_stream_stopped(this.#stream)];
  }

  close() {
    this.#stoppedAtClose = this.stopped;
    unclosed?.unregister(this);
    this.#session.calls.isotok_stream_close(this.#stream);
    this.#stream = 0;
  }
}

export async function load(options = {}) {
  if (kindOf(options) !== "Object")
    throw new TypeError("load takes an object of options, such as { model }");
  flagsOf(options, {}, ["model", "wasm", "cacheBytes"]);
  const cacheBytes = checkedNumber("cacheBytes", options.cacheBytes ?? 0);
  // Nothing may throw between starting these and waiting: Node ends at an unwatched failure.
  const parts = [moduleOf(options.wasm).then(Runtime.start), modelOf(options.model)];
  return new Tokenizer(new Session(...(await Promise.all(parts)), cacheBytes));
}
