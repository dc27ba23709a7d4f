"""The runtime's source, as one file that any build system can take."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel has the kernel's source inside the package, and a checkout beside it.
KERNEL = _PACKAGE / "kernel" if (_PACKAGE / "kernel").is_dir() else _PACKAGE.parent / "kernel"

_HEADER = "bindings/c/isotok.h"
_INCLUDE = re.compile(r'^#include "(.*)"\n', re.MULTILINE)
_OPENING = """\
// The runtime of isotok, as `isotok export` wrote it. isotok.h says how to build and call it.
#include "isotok.h"

#define ISOTOK_LAYOUT "{layout}"
#define ISOTOK_NO_THREADS
"""


def read(name: str) -> bytes:
    return (KERNEL / name).read_bytes()


def of_binding(language: str, *names: str) -> dict[str, bytes]:
    return {name: read(f"bindings/{language}/{name}") for name in names}


def layout() -> str:
    """The stamp that ties a model's file to its runtime. Tables mean what their reader says."""
    return hashlib.sha256(_joined().encode()).hexdigest()[:16]


def runtime() -> bytes:
    return (_OPENING.format(layout=layout()) + _joined()).encode()


def for_wasm() -> dict[str, bytes]:
    host = read("bindings/js/host.cpp")
    return {"isotok.cpp": runtime(), "isotok.h": read(_HEADER), "host.cpp": host}


@cache
def _joined() -> str:
    vector = sorted(f"vector/{path.name}" for path in KERNEL.glob("vector/*.cpp"))
    return "".join(_in_order([*vector, "bindings/c/calls.cpp"], {_HEADER}))


def _in_order(names: Iterable[str], seen: set[str]) -> Iterator[str]:
    """The text of each file, after that of the files which it includes."""
    for name in names:
        if name not in seen:
            seen.add(name)
            text = (KERNEL / name).read_text(encoding="utf-8")
            yield from _in_order(_INCLUDE.findall(text), seen)
            yield f"\n// ==== {name} ====\n" + _INCLUDE.sub("", text).replace("#pragma once\n", "")
