// One instance of isotok.wasm, and how values get into and out of its memory.

// By their numbers in isotok.h.
const STATUSES = [
  "ok",
  "no_file",
  "damaged",
  "other_layout",
  "bad_argument",
  "bad_text",
  "no_memory",
  "too_small",
  "not_found",
];
export const TOO_SMALL = STATUSES.indexOf("too_small");
export const NOT_FOUND = STATUSES.indexOf("not_found");

const LONE_SURROGATE = /\p{Surrogate}/u;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class IsotokError extends Error {
  name = "IsotokError";

  constructor(status, message, options) {
    super(message, options);
    this.status = status;
  }
}

export const kindOf = (value) => Object.prototype.toString.call(value).slice("[object ".length, -1);

export function textOf(bytes) {
  return decoder.decode(bytes);
}

// TextEncoder would put U+FFFD in place of a lone surrogate, and so give ids for another text.
function isText(text) {
  return typeof text === "string" && (text.isWellFormed?.() ?? !LONE_SURROGATE.test(text));
}

function checkedText(name, text) {
  if (isText(text)) return text;
  if (typeof text !== "string")
    throw new TypeError(`${name} must be a string; found ${typeof text}`);
  const at = text.search(LONE_SURROGATE);
  const problem = `${name} has a lone surrogate at index ${at}; mend it with toWellFormed()`;
  throw new IsotokError("bad_text", problem);
}

// A string for C, which would end at a NUL.
export function checkedName(name, text) {
  if (checkedText(name, text).includes("\0")) throw new RangeError(`${name} cannot hold U+0000`);
  return text;
}

export function checkedNumber(name, value, least = 0) {
  const number = typeof value === "bigint" ? Number(value) : value;
  if (typeof number !== "number")
    throw new TypeError(`${name} must be a number; found ${typeof value}`);
  if (number >>> 0 === number && number >= least) return number;
  throw new RangeError(`${name} is ${value}; it must be a whole number from ${least} to 2**32 - 1`);
}

// It seeds hash tables, and never changes a result.
function random() {
  try {
    return crypto.getRandomValues(new Uint32Array(1))[0];
  } catch {
    return Math.random() * 2 ** 32; // a Cloudflare Worker refuses the other outside a request
  }
}

export class Runtime {
  #bytes = new Uint8Array();
  #words = new Uint32Array();

  static async start(module) {
    const { exports } = await WebAssembly.instantiate(module, { host: { random } });
    exports._initialize();
    return new Runtime(exports);
  }

  constructor(exports) {
    this.calls = exports;
  }

  // Views of the memory. Any call may grow it, which empties the views from before.
  get bytes() {
    if (!this.#bytes.length) this.#bytes = new Uint8Array(this.calls.memory.buffer);
    return this.#bytes;
  }
  get words() {
    if (!this.#words.length) this.#words = new Uint32Array(this.calls.memory.buffer);
    return this.#words;
  }

  allocate(size) {
    const at = size < 2 ** 31 ? this.calls.allocate(size || 1) >>> 0 : 0;
    if (!at) throw new IsotokError("no_memory", "out of memory");
    return at;
  }

  check(status) {
    if (status) throw new IsotokError(STATUSES[status], this.stringAt(this.calls.isotok_message()));
  }

  stringAt(pointer) {
    const rest = this.bytes.subarray(pointer >>> 0);
    return textOf(rest.subarray(0, rest.indexOf(0)));
  }
}

// Memory for one argument or result, which is kept from call to call.
export class Area {
  #runtime;
  #view = new Uint8Array(); // making one takes as long as writing a sentence into it
  at = 0;
  capacity = 0;

  constructor(runtime, size = 256) {
    this.#runtime = runtime;
    this.reserve(size);
  }

  // What it held is lost if it has to grow.
  reserve(size) {
    if (size > this.capacity) {
      const at = this.#runtime.allocate(size);
      this.#runtime.calls.release(this.at);
      this.at = at;
      this.capacity = size;
      this.#view = this.#runtime.bytes.subarray(at, at + size);
    }
    return this.at;
  }

  // Returns the size of its UTF-8, after which comes a NUL. A text with one byte for each unit is
  // ASCII, and is spared the search for a lone surrogate.
  putText(name, text) {
    if (typeof text !== "string") checkedText(name, text);
    const at = this.reserve(3 * text.length + 1);
    if (!this.#view.length) this.#view = this.#runtime.bytes.subarray(at, at + this.capacity);
    const { written } = encoder.encodeInto(text, this.#view);
    if (written !== text.length) checkedText(name, text);
    this.#view[written] = 0;
    return written;
  }

  putName(name, text) {
    this.putText(name, checkedName(name, text));
  }

  // An array of isotok_text, and behind it their UTF-8. Errors call each `name[i]side`.
  putTexts({ name, texts, side = "" }) {
    const check = (i) => isText(texts[i]) || checkedText(`${name}[${i}]${side}`, texts[i]);
    let room = 0;
    for (let i = 0; i < texts.length; i++) {
      if (typeof texts[i] !== "string") check(i);
      room += 3 * texts[i].length;
    }
    const at = this.reserve(8 * texts.length + room);
    const { words } = this.#runtime;
    const { buffer } = words;
    let next = at + 8 * texts.length;
    for (let i = 0; i < texts.length; i++) {
      const target = new Uint8Array(buffer, next, 3 * texts[i].length);
      const { written } = encoder.encodeInto(texts[i], target);
      if (written !== texts[i].length) check(i);
      words[at / 4 + 2 * i] = next;
      words[at / 4 + 2 * i + 1] = written;
      next += written;
    }
    return at;
  }

  // Returns their number.
  putIds(name, given) {
    let ids = typeof given === "number" || typeof given === "bigint" ? [given] : given;
    if (typeof ids !== "object" || !ids?.[Symbol.iterator])
      throw new TypeError(`${name} must be an id or a list of ids; found ${typeof given}`);
    if (!(ids instanceof Uint32Array)) ids = [...ids].map((id) => checkedNumber("an id", id));
    const at = this.reserve(4 * ids.length);
    this.#runtime.words.set(ids, at / 4);
    return ids.length;
  }
}
