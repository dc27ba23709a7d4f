// An open model, with the memory and the structs of isotok.h for its calls.
import { BATCHING, ENCODING, OF_ENCODE, UTF16_OFFSETS, flagsOf } from "./options.js";
import { Area, NOT_FOUND, TOO_SMALL, checkedNumber } from "./runtime.js";

// Where the structs and their fields lie in `structs`, in words.
export const OPTIONS = 0;
const PAD_ID = 5;
const ENCODING_OUT = 6;
const SIZE = ENCODING_OUT + 7;
export const TRUNCATED = ENCODING_OUT + 8;
const BUFFER = 15;
export const RESULT = 18;
const STRUCT_WORDS = 20;
const BATCH_WORDS = 10;

// The arrays of isotok_encoding, and for each the words per token of those before it.
export const COLUMNS = [
  { name: "ids", width: 1, type: Uint32Array },
  { name: "attentionMask", width: 1, type: Uint32Array },
  { name: "typeIds", width: 1, type: Uint32Array },
  { name: "offsets", width: 2, type: Uint32Array },
  { name: "sequenceIds", width: 1, type: Int32Array },
  { name: "wordIds", width: 1, type: Int32Array },
];
const STARTS = COLUMNS.reduce((starts, { width }) => [...starts, starts.at(-1) + width], [0]);
const MOST_GUESSED_WORDS = 2 ** 26; // a larger result takes a second run, with its true size

export class Session {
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
    this.name.putName("name", name);
    const status = this.calls.isotok_setting(this.tok, this.name.at, this.at(RESULT));
    return this.found(status) ? this.get(RESULT) : undefined;
  }

  setOptions(flags, { maxLength, padLength, padId, promptName }) {
    if (promptName != null) this.name.putName("promptName", promptName);
    const { words } = this.runtime;
    const at = this.structs + OPTIONS;
    words[at] = flags;
    words[at + 1] = maxLength == null ? 0 : checkedNumber("maxLength", maxLength, 1);
    words[at + 2] = padLength == null ? 0 : checkedNumber("padLength", padLength);
    words[at + 3] = padId == null ? 0 : this.at(PAD_ID);
    words[at + 4] = promptName == null ? 0 : this.name.at;
    if (padId != null) this.set(PAD_ID, checkedNumber("padId", padId));
  }

  // Leaves the first `count` of COLUMNS in the module's memory.
  encode(text, options, count) {
    this.setOptions(flagsOf(options, ENCODING, OF_ENCODE) | UTF16_OFFSETS, options);
    const { pair, maxLength, padLength, embedding, promptName } = options;
    const size = this.input.putText("text", text);
    const pairSize = pair == null ? undefined : this.second.putText("pair", pair);
    const limit = maxLength ?? (embedding || promptName != null ? this.embeddingLimit : null);
    const most = Math.floor(MOST_GUESSED_WORDS / STARTS[count]);
    // A byte nearly never gives more than one token.
    const guess = Math.min(size + (pairSize ?? 0) + 64, Number(limit ?? Infinity), most);
    let status = this.#tryEncoding(size, pairSize, count, Math.max(guess, Number(padLength ?? 0)));
    if (status === TOO_SMALL) status = this.#tryEncoding(size, pairSize, count, this.get(SIZE));
    this.runtime.check(status);
  }

  #tryEncoding(size, pairSize, count, capacity) {
    const { calls, input, second, tok } = this;
    const arrays = this.output.reserve(4 * capacity * STARTS[count]);
    const { words } = this.runtime;
    const encoding = this.structs + ENCODING_OUT;
    words[encoding] = capacity;
    for (let i = 0; i < COLUMNS.length; i++)
      words[encoding + 1 + i] = i < count ? arrays + 4 * capacity * STARTS[i] : 0;
    const options = this.at(OPTIONS);
    return pairSize === undefined
      ? calls.isotok_encode(tok, input.at, size, options, 4 * encoding)
      : calls.isotok_encode_pair(tok, input.at, size, second.at, pairSize, options, 4 * encoding);
  }

  // A copy of one array of the latest encoding.
  column(index) {
    const start = this.get(ENCODING_OUT + 1 + index) / 4;
    return this.runtime.words.slice(start, start + COLUMNS[index].width * this.get(SIZE));
  }

  // Copies the isotok_batch that a call has given, and frees it.
  takeBatch(status, flags) {
    this.runtime.check(status);
    const batch = this.get(RESULT);
    const { words } = this.runtime;
    const [rows, width, size, truncated, ids, mask, typeIds, starts, offsets, spans] =
      words.subarray(batch / 4, batch / 4 + BATCH_WORDS);
    const copy = (Type, at, length) => new Type(new Type(words.buffer, at, length));
    const Tensor = flags & BATCHING.dtype.int32 ? Int32Array : BigInt64Array;
    try {
      const tensors = {
        inputIds: copy(Tensor, ids, size),
        attentionMask: copy(Tensor, mask, size),
        typeIds: copy(Tensor, typeIds, size),
        shape: flags & BATCHING.flat.true ? [size] : [rows, width],
        starts: copy(Tensor, starts, rows),
        truncated,
      };
      if (spans) {
        tensors.offsets = copy(Uint32Array, offsets, 2 * size);
        tensors.spans = copy(Uint32Array, spans, 2 * rows);
      }
      return tensors;
    } finally {
      this.calls.isotok_batch_free(batch);
    }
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
