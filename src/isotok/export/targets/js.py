"""An npm package around the runtime as WebAssembly."""

import json
import re
from importlib import metadata

from isotok.export import sources, wasm

_MODULES = ("index.js", "files.js", "options.js", "pipeline.js", "runtime.js", "session.js")
_LONGEST_NAME = 214  # that npm takes


def files(name: str) -> dict[str, bytes]:
    copied = sources.of_binding("js", *_MODULES, "index.d.ts", "port.mjs")
    return copied | {"isotok.wasm": wasm.module(), "package.json": _package(name)}


def _package(name: str) -> bytes:
    version = re.match(r"\d+\.\d+\.\d+", metadata.version("isotok"))
    words = re.findall(r"[a-z0-9.]+", name.rpartition("/")[2].lower())
    package = {
        "name": "-".join(["isotok", *(words or ["export"])])[:_LONGEST_NAME],
        "version": version[0] if version else "0.0.0",
        "description": f"The tokenizer of {name}, as isotok has exported it",
        "type": "module",
        "main": "./index.js",
        "types": "./index.d.ts",
        "sideEffects": False,
        "engines": {"node": ">=20"},
    }
    return (json.dumps(package, indent=2) + "\n").encode()
