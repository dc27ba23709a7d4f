// From the options of index.d.ts to the flags of isotok.h.

export const UTF16_OFFSETS = 1 << 3;
// By option and value.
export const ENCODING = {
  addSpecialTokens: { true: 0, false: 1 << 0 },
  literal: { true: 1 << 1, false: 0 },
  embedding: { true: 1 << 2, false: 0 },
  truncation: { longest_first: 0, only_first: 1 << 4, only_second: 1 << 5 },
  truncationSide: { left: 1 << 6, right: 1 << 7 },
  paddingSide: { left: 1 << 8, right: 1 << 9 },
};
export const BATCHING = {
  ...ENCODING,
  dtype: { int64: 0, int32: 1 << 10 },
  flat: { true: 1 << 11, false: 0 },
};
export const DECODING = {
  skipSpecialTokens: { true: 1 << 16, false: 0 },
  cleanUp: { true: 1 << 17, false: 1 << 18 },
};

// The options that are no flags, by call.
export const OF_COUNT = ["maxLength", "promptName"];
const OF_ROWS = [...OF_COUNT, "padLength", "padId"];
export const OF_ENCODE = [...OF_ROWS, "pair"];
export const OF_BATCH = [...OF_ROWS, "pairs"];
export const OF_WINDOWS = [...OF_ROWS, "overlap"];

// A misspelt option must not pass for none, so all are known: as `flags`, or among `others`.
export function flagsOf(options, flags, others = []) {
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
