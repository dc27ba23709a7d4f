// What only JavaScript has: node package.mjs FOLDER IDS, with the ids of "The ferry".
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";

const [folder, ids] = [process.argv[2], Uint32Array.from(JSON.parse(process.argv[3]))];
const { load, IsotokError } = await import(pathToFileURL(`${folder}/index.js`));
const [model, wasm] = ["model.isotok", "isotok.wasm"].map((name) =>
  readFileSync(`${folder}/${name}`),
);

function holdingModel(buffer) {
  new Uint8Array(buffer).set(model);
  return buffer;
}

const tok = await load();
const first = tok.encode("The ferry");
for (const options of [
  { model, wasm, cacheBytes: 1 },
  { model: pathToFileURL(`${folder}/model.isotok`), wasm: new WebAssembly.Module(wasm) },
  { model: Promise.resolve(new Response(model)) },
  { model: Uint8Array.from(model).buffer },
  { model: holdingModel(new SharedArrayBuffer(model.length)) },
  { model: holdingModel(runInNewContext(`new ArrayBuffer(${model.length})`)) },
])
  assert.deepEqual((await load(options)).encode("The ferry"), ids);
await assert.rejects(load({ model: new Response("", { status: 404 }) }), /HTTP status 404/);
await assert.rejects(load({ wasm: new Response("<!doctype html>") }), { status: "damaged" });
await assert.rejects(load({ wasm: wasm.subarray(0, 999) }), { status: "damaged" });
await assert.rejects(load({ model: await import("node:url") }), /expected a URL.*found Module/);
await assert.rejects(load({ model: "no such", wasm: "neither" }), { status: "no_file" });
await assert.rejects(load(model), /an object of options/);

// The memory grows, and results from before stay as they were.
const inner = ids.length - 2;
assert.equal(tok.encode("The ferry ".repeat(500_000)).length, 500_000 * inner + 2);
assert.deepEqual(first, ids);
assert.equal(tok.decode(BigInt64Array.from(ids, BigInt)), tok.decode(ids));

// A long text with few tokens does not need room for a token at each byte.
assert.deepEqual(tok.encodeDetailed(`The${" ".repeat(78e6)}ferry`).ids, ids);
const row = tok.encodeDetailed("The ferry ".repeat(8e6), { embedding: true });
assert.equal(row.ids.length, 32);

// Thousands of failures use up neither the stack nor the memory.
const before = process.memoryUsage().rss;
for (let i = 0; i < 20_000; i++)
  assert.throws(() => tok.encode("a b", { maxLength: 1 }), IsotokError);
assert.ok(process.memoryUsage().rss < before + 50e6);
assert.throws(() => tok.encode("a", { padLength: 2 ** 32 - 1 }), { status: "no_memory" });
assert.deepEqual(tok.encode("The ferry"), ids);

assert.throws(() => tok.encode(["a"]), /text must be a string/);
assert.throws(() => tok.encode("a", { max_length: 5 }), /no option max_length; .*maxLength/);
assert.throws(() => tok.encode("a", { maxLength: 0 }), RangeError);
assert.throws(() => tok.encode("a", { paddingSide: "top" }), /must be left or right/);
assert.throws(() => tok.decode([1, -100]), /an id is -100/);
assert.throws(() => tok.decode([1.5]), RangeError);
assert.throws(() => tok.decode("12"), TypeError);

const stream = tok.decodeStream({ skipSpecialTokens: true, stop: "ferry" });
assert.equal([...ids].map((id) => stream.step(id)).join(""), "the ");
assert.equal(stream.stopped, "ferry");
stream.close();
stream.close();
assert.equal(stream.stopped, "ferry");
assert.throws(() => stream.step(1), /closed/);
