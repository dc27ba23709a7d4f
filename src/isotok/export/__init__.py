"""A tokenizer for programs in other languages: its tables, with the runtime that reads them."""

import json
import re
from importlib import metadata

from isotok.embedding import EmbeddingInputs
from isotok.export import ownership, sources, wasm
from isotok.export.model_file import model_file
from isotok.tokenizer import Tokenizer

MODEL = "model.isotok"
_COPIED = {
    "c": ["isotok.h", "CMakeLists.txt", "port.c", "json.h"],
    "js": ["index.js", "runtime.js", "index.d.ts", "port.mjs"],
}


def files(tok: Tokenizer, embedding: EmbeddingInputs | str, target: str) -> dict[str, bytes]:
    """By name. `embedding` has the model's settings for that use, or says why there are none."""
    contents = {MODEL: model_file(tok, embedding, sources.layout())}
    contents |= {name: sources.read(f"bindings/{target}/{name}") for name in _COPIED[target]}
    if target == "c":
        contents |= {"isotok.cpp": sources.runtime()}
    else:
        contents |= {"isotok.wasm": wasm.module(), "package.json": _package()}
    return ownership.with_list(contents, target)


def _package() -> bytes:
    version = re.match(r"\d+\.\d+\.\d+", metadata.version("isotok"))
    package = {
        "name": "isotok-export",
        "version": version[0] if version else "0.0.0",
        "description": "A tokenizer that isotok has exported",
        "type": "module",
        "main": "./index.js",
        "types": "./index.d.ts",
        "sideEffects": False,
        "engines": {"node": ">=20"},
    }
    return (json.dumps(package, indent=2) + "\n").encode()
