// An example, and a port for `isotok verify --against "node port.mjs"`:
// it reads lines such as {"text": "Hello"}, and answers each with a line of ids.
import { load } from "./index.js";

const tok = await load({ model: process.argv[2] });

function answer(line) {
  const json = line.trim(); // also of a byte order mark
  if (!json) return;
  try {
    console.log(`[${tok.encode(JSON.parse(json).text)}]`);
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}

// Not `readline`, which also ends a line at U+2028.
let unfinished = "";
for await (const piece of process.stdin.setEncoding("utf8")) {
  const lines = piece.split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop();
  lines.forEach(answer);
}
answer(unfinished);
