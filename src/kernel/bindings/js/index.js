// The C interface of isotok.wasm, for JavaScript. index.d.ts describes it.
import { modelOf, moduleOf } from "./files.js";
import { BATCHING, DECODING, ENCODING, UTF16_OFFSETS, flagsOf } from "./options.js";
import { OF_BATCH, OF_COUNT, OF_WINDOWS } from "./options.js";
import { IsotokError, Runtime, checkedName, checkedNumber, kindOf, textOf } from "./runtime.js";
import { COLUMNS, OPTIONS, RESULT, Session, TRUNCATED } from "./session.js";

export { pipelineTokenizer } from "./pipeline.js";
export { IsotokError };

const NO_OPTIONS = {};

function listOf(name, items) {
  if (Array.isArray(items)) return items;
  if (typeof items === "object" && items?.[Symbol.iterator]) return [...items];
  throw new TypeError(`${name} must be a list; found ${typeof items}`);
}

// The first texts of a batch, and its second ones if it has any.
function sidesOf(items, pairs) {
  if (pairs != null) {
    const seconds = listOf("pairs", pairs);
    if (seconds.length !== items.length)
      throw new RangeError(`texts has ${items.length} items, but pairs has ${seconds.length}`);
    return [
      { name: "texts", texts: items },
      { name: "pairs", texts: seconds },
    ];
  }
  if (!Array.isArray(items[0])) return [{ name: "texts", texts: items }];
  const wrong = items.findIndex((item) => !Array.isArray(item) || item.length !== 2);
  if (wrong >= 0)
    throw new TypeError(`texts[${wrong}] must be [first, second]: all items are pairs, or none`);
  return [0, 1].map((i) => ({ name: "texts", texts: items.map((it) => it[i]), side: `[${i}]` }));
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
    this.name = runtime.stringAt(calls.isotok_name(tok));
    this.revision = runtime.stringAt(calls.isotok_revision(tok)) || undefined;
  }

  encode(text, options) {
    this.#session.encode(text, options ?? NO_OPTIONS, 1);
    return this.#session.column(0);
  }

  encodeDetailed(text, options) {
    const session = this.#session;
    session.encode(text, options ?? NO_OPTIONS, COLUMNS.length);
    const arrays = COLUMNS.map(({ name, type }, i) => [name, new type(session.column(i).buffer)]);
    return { ...Object.fromEntries(arrays), truncated: session.get(TRUNCATED) === 1 };
  }

  encodeBatch(texts, options) {
    const session = this.#session;
    const { calls, input, second, tok } = session;
    const flags = flagsOf((options ??= NO_OPTIONS), BATCHING, OF_BATCH);
    // First, since a generator of texts may call this tokenizer too.
    const [firsts, seconds] = sidesOf(listOf("texts", texts), options.pairs);
    session.setOptions(flags, options);
    const status = calls.isotok_encode_batch(
      tok,
      input.putTexts(firsts),
      seconds ? second.putTexts(seconds) : 0,
      firsts.texts.length,
      session.at(OPTIONS),
      session.at(RESULT),
    );
    return session.takeBatch(status, flags);
  }

  encodeWindows(text, options) {
    const session = this.#session;
    const { calls, input, tok } = session;
    const flags = flagsOf((options ??= NO_OPTIONS), BATCHING, OF_WINDOWS) | UTF16_OFFSETS;
    session.setOptions(flags, options);
    const overlap = checkedNumber("overlap", options.overlap ?? 0);
    const size = input.putText("text", text);
    const status = calls.isotok_encode_windows(
      tok,
      input.at,
      size,
      overlap,
      session.at(OPTIONS),
      session.at(RESULT),
    );
    return session.takeBatch(status, flags);
  }

  count(text, options) {
    const session = this.#session;
    const { calls, input, runtime, tok } = session;
    session.setOptions(flagsOf(options ?? NO_OPTIONS, ENCODING, OF_COUNT), options ?? NO_OPTIONS);
    const size = input.putText("text", text);
    runtime.check(calls.isotok_count(tok, input.at, size, session.at(OPTIONS), session.at(RESULT)));
    return session.get(RESULT);
  }

  decode(ids, options) {
    const { calls, input, output, tok } = this.#session;
    const flags = flagsOf(options ?? NO_OPTIONS, DECODING);
    const count = input.putIds("ids", ids);
    output.reserve(8 * count);
    return textOf(
      this.#session.bytesFrom((out) => calls.isotok_decode(tok, input.at, count, flags, out)),
    );
  }

  decodeStream(options) {
    return new DecodeStream(this.#session, options ?? NO_OPTIONS);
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
    const size = session.input.putText("token", token);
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
    session.name.putText("stop", stops.map((stop) => checkedName("stop", stop)).join("\0"));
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
