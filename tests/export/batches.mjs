// What only JavaScript's batches have: node batches.mjs FOLDER CASES, each [text, ids, offsets].
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

const { load } = await import(pathToFileURL(`${process.argv[2]}/index.js`));
const cases = JSON.parse(process.argv[3]);
const [texts, rows] = [0, 1].map((i) => cases.map((each) => each[i]));
const tok = await load();
assert.deepEqual([tok.name, tok.revision], ["wordpiece", undefined]);

const width = Math.max(...rows.map((row) => row.length));
const padded = (fill, map = (id) => id) =>
  rows.flatMap((row) => [...row.map(map), ...Array(width - row.length).fill(fill)]);
const tensorsOf = (tensor) => ({
  inputIds: tensor(padded(tok.setting("pad_token_id"))),
  attentionMask: tensor(padded(0, () => 1)),
  typeIds: tensor(padded(0, () => 0)),
  shape: [rows.length, width],
  starts: tensor(rows.map((_, i) => i * width)),
  truncated: 0,
});
const expected = tensorsOf((values) => BigInt64Array.from(values, BigInt));
const batch = tok.encodeBatch(texts);
assert.deepEqual(batch, expected);
assert.deepEqual(
  tok.encodeBatch(new Set(texts), { dtype: "int32" }),
  tensorsOf((values) => Int32Array.from(values)),
);
const flat = tok.encodeBatch(texts, { flat: true, dtype: "int32" });
assert.deepEqual([[...flat.inputIds], flat.shape], [rows.flat(), [rows.flat().length]]);
assert.deepEqual(tok.encodeBatch([]).shape, [0, 0]);
assert.equal(tok.encodeBatch(texts, { maxLength: width - 1 }).truncated, 1);

function* calling() {
  for (const text of texts) yield tok.encode(text, { maxLength: 2 }) && text;
}
assert.deepEqual(tok.encodeBatch(calling()), expected);

const pairs = texts.toReversed();
const items = texts.map((text, i) => [text, pairs[i]]);
assert.deepEqual(tok.encodeBatch(items), tok.encodeBatch(texts, { pairs }));
assert.ok(tok.encodeBatch(items).typeIds.includes(1n));

for (const [text, ids, offsets] of cases) {
  const windows = tok.encodeWindows(text, { maxLength: width, dtype: "int32" });
  assert.deepEqual([[...windows.inputIds], [...windows.offsets]], [ids, offsets]);
}

// The memory grows, and results from before stay as they were. Each can be given away alone.
const many = tok.encodeBatch(Array(100_000).fill(texts).flat(), { dtype: "int32" });
assert.deepEqual([...many.inputIds.slice(-batch.inputIds.length)], [...batch.inputIds].map(Number));
assert.deepEqual(batch, expected);
assert.equal(batch.inputIds.buffer.byteLength, batch.inputIds.byteLength);
assert.deepEqual([...tok.encode(texts[0])], rows[0]);

// Batches are freed: together these are more than the 4 GiB that the module can have.
for (let i = 0; i < 200; i++) tok.encodeBatch(["a"], { padLength: 2 ** 20 });
assert.throws(() => tok.encodeBatch(texts, { padLength: 2 ** 31 }), { status: "no_memory" });

for (const [items, options, error] of [
  ["ab", {}, /texts must be a list; found string/],
  [["a", null], {}, /texts\[1\] must be a string/],
  [["a", , "b"], {}, /texts\[1\] must be a string/],
  [["a", ["b", "c"]], {}, /texts\[1\] must be a string/],
  [[["a", "b"], "cd"], {}, /texts\[1\] must be \[first, second\]/],
  [[["a", "b", "c"]], {}, /texts\[0\] must be \[first, second\]/],
  [[["a", "b\ud83c"]], {}, /texts\[0\]\[1\] has a lone surrogate at index 1/],
  [["a\ud83c", "\udf0a"], {}, { status: "bad_text" }],
  [["a"], { pairs: ["b", "c"] }, /texts has 1 items, but pairs has 2/],
  [["a"], { pairs: "b" }, /pairs must be a list/],
  [["a"], { pair: "b" }, /no option pair; .*pairs/],
  [["a"], { dtype: "float32" }, /must be int64 or int32/],
])
  assert.throws(() => tok.encodeBatch(items, options), error);
assert.throws(() => tok.encodeWindows("a", { maxLength: 8, overlap: -1 }), RangeError);
assert.throws(() => tok.encodeWindows("a", { maxLength: 8, stride: 1 }), /no option stride/);
assert.throws(() => tok.encodeWindows("a"), { status: "bad_argument" });
assert.deepEqual(tok.encodeBatch(texts), expected);
