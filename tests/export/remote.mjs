// Lets tests/support/exports.py call a package. A line is [an object's number, a name, arguments].
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const objects = [await import(pathToFileURL(process.argv[2]))];
const plain = (_, value) => (ArrayBuffer.isView(value) ? Array.from(value, Number) : value);

async function answer(number, name, values) {
  const member = objects[number][name];
  const value = await (typeof member === "function" ? objects[number][name](...values) : member);
  return value?.encode || value?.step ? { object: objects.push(value) - 1 } : { value };
}

for await (const line of createInterface({ input: process.stdin })) {
  const failed = (error) => ({ error: `${error.status ?? error.name}: ${error.message}` });
  console.log(JSON.stringify(await answer(...JSON.parse(line)).catch(failed), plain));
}
