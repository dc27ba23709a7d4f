// Where `load` gets the model and the WebAssembly: from what it is given, or else beside this code.
import { IsotokError, kindOf, textOf } from "./runtime.js";

const PASS_THE_FILES =
  "Put model.isotok and isotok.wasm beside your bundle, or pass their URLs or bytes as " +
  "load({ model, wasm })";
const PASS_A_MODULE =
  'In a Cloudflare Worker, pass load({ model, wasm }) with `import wasm from "./isotok.wasm"` and ' +
  '`import model from "./model.isotok" with { type: "bytes" }`';
const ALLOW_COMPILING = "A page's Content Security Policy needs 'wasm-unsafe-eval'";

const inCloudflare = globalThis.navigator?.userAgent === "Cloudflare-Workers";
// A page knows the address of a classic script only while that first runs.
const classicScript = globalThis.document?.currentScript?.src;

function ownPlace(name) {
  try {
    // Vite and webpack look for just this form, and then bring the file along.
    return name === "isotok.wasm"
      ? new URL("./isotok.wasm", import.meta.url)
      : new URL("./model.isotok", import.meta.url);
  } catch {
    // A bundle that is no ES module has no `import.meta`.
    if (typeof __dirname === "string") return `${__dirname}/${name}`;
    const script = classicScript || globalThis.location?.href;
    if (/^(https?|file|[\w-]+-extension):/.test(script)) return new URL(name, script);
    throw new IsotokError("no_file", `${name}: this code has no address to look for it at`);
  }
}

async function ownFile(name) {
  try {
    const bytes = await bytesOf(ownPlace(name));
    // Many servers answer an unknown path with their start page.
    if (/^\s*</.test(textOf(bytes.slice(0, 64))))
      throw new IsotokError("damaged", `what was read as ${name} is a web page`);
    return bytes;
  } catch (error) {
    const advice = inCloudflare ? PASS_A_MODULE : PASS_THE_FILES;
    throw new IsotokError(error.status, `${error.message}. ${advice}`, { cause: error });
  }
}

async function bytesOf(source) {
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  // Not `instanceof`, which is false for a value from another frame or a test runner's sandbox.
  const kind = kindOf(source);
  if (kind.endsWith("ArrayBuffer")) return new Uint8Array(source);
  if (kind === "String" || kind === "URL" || source instanceof URL) return read(String(source));
  if (!source?.arrayBuffer)
    throw new TypeError(`expected a URL, a path, bytes or a Response; found ${kind}`);
  if (source.ok === false)
    throw new IsotokError("no_file", `${source.url}: HTTP status ${source.status}`);
  return new Uint8Array(await source.arrayBuffer());
}

async function read(place) {
  const hasFiles = globalThis.process?.versions?.node;
  const files = "node:fs/promises"; // in a variable, so that bundlers leave it alone
  try {
    if (!hasFiles || /^(https?|data|blob):/.test(place)) return await bytesOf(await fetch(place));
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ files);
    return await readFile(/^file:/.test(place) ? new URL(place) : place);
  } catch (error) {
    throw error instanceof IsotokError
      ? error
      : new IsotokError("no_file", `${place}: ${error.message}`, { cause: error });
  }
}

async function compiled(bytes) {
  if (textOf(bytes.slice(0, 4)) !== "\0asm")
    throw new IsotokError("damaged", "what was read as isotok.wasm is no WebAssembly");
  try {
    // At the top level of a Cloudflare Worker, `compile` never answers.
    return inCloudflare ? new WebAssembly.Module(bytes) : await WebAssembly.compile(bytes);
  } catch (cause) {
    const [status, problem] = WebAssembly.validate(bytes)
      ? [
          "bad_argument",
          `may not be compiled here. ${inCloudflare ? PASS_A_MODULE : ALLOW_COMPILING}`,
        ]
      : ["damaged", "is cut off or damaged, or this engine lacks SIMD or exception handling"];
    throw new IsotokError(status, `isotok.wasm ${problem} (${cause.message})`, { cause });
  }
}

let ownModule; // all tokenizers share its code, and each has its own memory

export async function moduleOf(given) {
  if (given == null) return (ownModule ??= await compiled(await ownFile("isotok.wasm")));
  const wasm = await given;
  return kindOf(wasm) === "WebAssembly.Module" ? wasm : compiled(await bytesOf(wasm));
}

export async function modelOf(given) {
  return given == null ? ownFile("model.isotok") : bytesOf(await given);
}
