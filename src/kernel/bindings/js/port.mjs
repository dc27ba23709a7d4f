// An example, and a port for `isotok verify --against "node port.mjs"`. It answers each line
// such as {"text": "Hello"} with a line {"ids", "offsets", "decoded"}, or else {"error"}.
import { load } from "./index.js";

const tok = await load({ model: process.argv[2] });
const utf8 = new TextDecoder("utf-8", { fatal: true }); // it also drops a byte order mark

// isotok's offsets count UTF-16 units, and those of the protocol code points.
function inCodePoints(text, offsets) {
  const pointsBefore = new Uint32Array(text.length + 1);
  let [units, points] = [0, 0];
  for (const character of text) pointsBefore[(units += character.length)] = ++points;
  const pair = (_, i) => [pointsBefore[offsets[2 * i]], pointsBefore[offsets[2 * i + 1]]];
  return Array.from({ length: offsets.length / 2 }, pair);
}

function answer(line) {
  try {
    const json = utf8.decode(Buffer.from(line, "latin1"));
    if (/^[ \t\r]*$/.test(json)) return;
    const text = JSON.parse(json)?.text;
    const { ids, offsets } = tok.encodeDetailed(text);
    const parts = { ids: [...ids], offsets: inCodePoints(text, offsets), decoded: tok.decode(ids) };
    console.log(JSON.stringify(parts));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}

// Not `readline`, which also ends a line at U+2028 and hides bad UTF-8. Latin-1 keeps each byte.
let unfinished = "";
for await (const piece of process.stdin.setEncoding("latin1")) {
  const lines = piece.split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop();
  lines.forEach(answer);
}
answer(unfinished);
