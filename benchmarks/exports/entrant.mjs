// Times one library in this fresh process: node entrant.mjs LIBRARY PLACE TEXTS.json
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const jsonAt = (path) => JSON.parse(readFileSync(path, "utf8"));

// Each gives a function from a text to its ids, without the template's.
const LIBRARIES = {
  async isotok(folder) {
    const { load } = await import(pathToFileURL(`${folder}/index.js`));
    const tok = await load();
    return (text) => tok.encode(text, { addSpecialTokens: false });
  },
  async hypertok(vocabularyPackage) {
    const { fromBytes } = await import("hypertok");
    const { vocabulary } = await import(vocabularyPackage);
    const tok = await fromBytes(readFileSync(vocabulary), { tier: "single" });
    return (text) => tok.encodeSync(text);
  },
  async "@huggingface/tokenizers"(folder) {
    const { Tokenizer } = await import("@huggingface/tokenizers");
    const tok = new Tokenizer(jsonAt(`${folder}/tokenizer.json`), {});
    return (text) => tok.encode(text, { add_special_tokens: false }).ids;
  },
};

const [library, place, textsFile] = process.argv.slice(2);
const loadStart = performance.now();
const encode = await LIBRARIES[library](place);
encode("Hello, world");
const loadSeconds = (performance.now() - loadStart) / 1000;

const { warming, timed } = jsonAt(textsFile);
warming.forEach(encode);
const start = performance.now();
const results = timed.map(encode);
const seconds = (performance.now() - start) / 1000;

const digests = results.map((ids) => ids.reduce((sum, id) => (Math.imul(sum, 31) + id) | 0, 1));
console.log(JSON.stringify({ load: loadSeconds, seconds, digests }));
