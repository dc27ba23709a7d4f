"""Whether the installed libraries are ones whose insides this package knows."""

import re
from importlib import import_module
from importlib.util import find_spec
from typing import Any

# The first and the last release that is known. Before you widen a range, compare the methods that
# `hooks` stands in for, and those that `changes` watches.
KNOWN = {"transformers": ((5, 18), (5, 27)), "tokenizers": ((0, 23, 2), (0, 23, 3))}


def library() -> Any:
    try:
        return import_module("transformers")
    except ModuleNotFoundError as error:
        raise ImportError("isotok.transformers needs: pip install transformers") from error


def obstacle() -> str | None:
    """Why isotok can run no tokenizer of `transformers` in this process."""
    library()
    for name, (first, last) in KNOWN.items():
        version = import_module(name).__version__
        release = tuple(map(int, re.findall(r"\d+", version)))
        if not first <= release[: len(last)] <= last:
            known = " to ".join(".".join(map(str, end)) for end in (first, last))
            return f"{name} is {version}, and isotok knows the insides of {known}"
    if find_spec("isotok._kernel") is None:
        return "isotok was installed without its C++ kernel"
    return None
