// The entrant in JavaScript; bindings.py says what it does. It starts from strings, as an app does.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import { load } from "./index.js";

const [model, file, rows] = process.argv.slice(2);
const tok = await load({ model });
const texts = readFileSync(file, "utf8").split("\n").slice(0, -1);

const digested = (digest, number) => (31 * digest + Number(number)) >>> 0;

function sentence(digests) {
  let digest = 0;
  for (const text of texts) {
    const ids = tok.encode(text);
    if (digests) digest = ids.reduce(digested, digest);
  }
  return digest;
}

function batch(digests) {
  const options = { padId: 0 };
  let digest = 0;
  for (let i = 0; i < texts.length; i += Number(rows)) {
    const found = tok.encodeBatch(texts.slice(i, i + Number(rows)), options);
    if (!digests) continue;
    for (const tensor of [found.inputIds, found.attentionMask, found.typeIds])
      digest = tensor.reduce(digested, digest);
  }
  return digest;
}

for await (const line of createInterface({ input: process.stdin })) {
  const [question, job] = line.split(" ");
  const start = performance.now();
  const digest = { sentence, batch }[job](question === "digest");
  console.log(question === "digest" ? digest : (performance.now() - start) / 1000);
}
