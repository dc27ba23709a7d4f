"""Whether a function of `transformers` is code that a shortcut has been checked against.

It is judged by a digest of its syntax tree, so comments, docstrings, annotations and the version
number do not count. scripts/probe_known_code.py adds those of a release to known.json.
"""

import ast
import inspect
import json
import sys
import textwrap
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType

FILE = Path(__file__).with_name("known.json")
_WITHOUT_EFFECT = ("annotation", "returns", "decorator_list", "type_comment", "kind")


def is_known(function: object, name: str) -> bool:
    """`name` is that of the method whose place it has. A hook of isotok counts as what it wraps."""
    if getattr(function, "__globals__", {}).get("__name__") == "isotok.transformers.hooks":
        function = function.theirs  # type: ignore[attr-defined]
    if not isinstance(function, FunctionType) or (code := function.__code__).co_name != name:
        return False
    digests = _known().get(code.co_qualname, ())
    return bool(digests) and _digest_of(code, function.__globals__.get("__name__")) in digests


def digest(definition: ast.AST) -> str:
    return sha256(ascii(list(_outline(definition))).encode()).hexdigest()[:16]


@cache
def _known() -> dict[str, dict[str, str]]:
    """The digests of each method, with the first release that has them."""
    return dict(json.loads(FILE.read_bytes()))


@cache
def _digest_of(code: CodeType, module: str) -> str | None:
    """None if it is not what the source says, as when a program has edited it in memory."""
    try:
        if code in _codes_in(module):
            return digest(ast.parse(textwrap.dedent(inspect.getsource(code))).body[0])
    except (AttributeError, ImportError, KeyError, OSError, SyntaxError, ValueError):
        pass
    return None


@cache
def _codes_in(module: str) -> list[CodeType]:
    codes = [sys.modules[module].__spec__.loader.get_code(module)]  # type: ignore[union-attr]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    return codes


def _outline(node: object) -> Iterator[object]:
    """Unlike `ast.dump`, it is the same in each version of Python."""
    match node:
        case ast.Expr(ast.Constant(str())):
            pass
        case ast.Constant(value):
            yield ascii(value)
        case ast.AST():
            yield type(node).__name__
            for name, value in ast.iter_fields(node):
                if value and name not in _WITHOUT_EFFECT:
                    yield from (name, *_outline(value))
            yield ")"
        case list():
            for item in node:
                yield from _outline(item)
        case _:
            yield node
