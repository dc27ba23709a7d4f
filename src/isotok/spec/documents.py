"""Turn a file's bytes into JSON values, or say what the file is instead."""

import json
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from isotok import limits
from isotok.errors import SpecError, json_fault
from isotok.memory import gc_paused
from isotok.spec.problems import below, past_limit, shown

Path: TypeAlias = tuple[str | int, ...]

_IMPOSTORS = {
    r"\Z": "is empty",
    r"version https://git-lfs": (
        "is a Git LFS pointer, not the file itself; run `git lfs pull` or download it again"
    ),
    r"<": "is an HTML or XML page, probably a server's error page; download the raw file again",
}
_TOO_DEEP = f"lists and objects are nested more than {limits.NESTING} deep, which is the limit"
# Steps over escaped backslashes and whole surrogate pairs, and captures a half that is left.
_SURROGATE_ESCAPE = re.compile(rb"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]|(u[dD][89a-fA-F]))")


def parse_json(data: bytes, file: str) -> Any:
    """The document as Python reads it: of a repeated key, the last value counts."""
    document = _parse(data, file)
    level = [document]
    for _ in range(limits.NESTING + 1):
        level = [item for value in level for item in _items(value)]
    if level:
        too_deep = next(path for path, _ in walk(document) if len(path) > limits.NESTING)
        raise SpecError(file, below("", *too_deep), _TOO_DEEP)
    return document


def parse_json_literally(data: bytes, file: str) -> Any:
    """The document with each fraction as the `bytes` that spell it. No key may be repeated.

    Meant for large documents, so nesting is left to `with_floats`, for the parts that need it.
    """
    repeats: dict[int, tuple[str, object]] = {}

    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built = dict(pairs)
        if len(built) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            repeats[id(built)] = key, built  # kept alive, so that its id stays its own
        return built

    document = _parse(
        data,
        file,
        parse_float=str.encode,
        parse_constant=str.encode,
        object_pairs_hook=build_object,
    )
    for path, value in walk(document) if repeats else ():
        if id(value) in repeats:
            key, _ = repeats[id(value)]
            problem = f"found the key {shown(key)} more than once; remove all but one"
            raise SpecError(file, below("", *path, key), problem)
    return document


def with_floats(value: Any, file: str, path: Path = ()) -> Any:
    """A copy of a small part of what `parse_json_literally` gave, with ordinary numbers."""
    if len(path) > limits.NESTING:
        raise SpecError(file, below("", *path), _TOO_DEEP)
    if isinstance(value, dict):
        return {key: with_floats(item, file, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_floats(item, file, (*path, at)) for at, item in enumerate(value)]
    if isinstance(value, bytes):
        if value == b"NaN":  # it would pass every bound in a schema
            raise SpecError(file, below("", *path), "found NaN, which JSON does not allow")
        return float(value)
    return value


def walk(document: Any) -> Iterator[tuple[Path, Any]]:
    """Every value with the keys and indices that lead to it, in the file's order."""
    yield (), document
    open_containers: list[tuple[Path, Iterator[tuple[Any, Any]]]] = [((), _entries(document))]
    while open_containers:
        parent, entries = open_containers[-1]
        for key, value in entries:
            path = (*parent, key)
            yield path, value
            if isinstance(value, dict | list):
                open_containers.append((path, _entries(value)))
                break
        else:
            open_containers.pop()


def _items(value: Any) -> Iterable[Any]:
    return value.values() if type(value) is dict else value if type(value) is list else ()


def _entries(value: Any) -> Iterator[tuple[Any, Any]]:
    return iter(value.items()) if type(value) is dict else enumerate(_items(value))


def _parse(data: bytes, file: str, **hooks: Any) -> Any:
    check_size(data, file)
    try:
        with gc_paused():
            document = json.loads(data.removeprefix(BOM_UTF8).decode(), **hooks)
    except UnicodeDecodeError as error:
        raise SpecError(file, "", _why_not_text(error)) from None
    except json.JSONDecodeError as error:
        raise SpecError(file, "", _why_not_json(error)) from None
    except RecursionError:
        raise SpecError(file, "", _TOO_DEEP) from None
    except ValueError:
        raise SpecError(file, "", "holds a number of thousands of digits") from None
    if any(_SURROGATE_ESCAPE.findall(data)):
        _refuse_surrogates(document, file)
    return document


def check_size(data: bytes, file: str) -> None:
    if len(data) > limits.FILE_BYTES:
        raise SpecError(file, "", past_limit(len(data), "bytes", limits.FILE_BYTES))
    if len(data) > 2 * limits.JSON_VALUES:  # a value takes two bytes at least
        values = sum(map(data.count, b",[{"))
        if values > limits.JSON_VALUES:
            raise SpecError(file, "", past_limit(values, "values", limits.JSON_VALUES))


def _why_not_text(error: UnicodeDecodeError) -> str:
    if error.reason == "unexpected end of data":
        return "is cut off in the middle of a character; download it again"
    byte = error.object[error.start]
    return f"is not UTF-8 text (byte 0x{byte:02X} at offset {error.start:,}); save it as UTF-8"


def impostor(text: str) -> str | None:
    """What a download that went wrong has left in place of the file, if `text` starts like one."""
    found = (what for start, what in _IMPOSTORS.items() if re.match(rf"\s*+{start}", text))
    return next(found, None)


def _why_not_json(error: json.JSONDecodeError) -> str:
    if what := impostor(error.doc):
        return what
    text, (at, cause) = error.doc, json_fault(error)
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    place = f"line {line:,}, column {column:,}"
    # The parser gives the start of the string, word, number or escape that it could not finish.
    unfinished = re.compile(r"[\w.+\\-]{0,12}\s*\Z").match(text, at)
    if at and cause != "Extra data" and (unfinished or "Unterminated" in cause):
        return f"is cut off at {place}; download it again"
    return f"is not valid JSON at {place}, where it reads {shown(text[at : at + 20])}: {cause}"


def _refuse_surrogates(document: Any, file: str) -> None:
    surrogate = re.compile("[\ud800-\udfff]")
    for path, value in walk(document):
        for text in value if isinstance(value, dict) else [value]:
            if isinstance(text, str) and surrogate.search(text):
                place = below("", *path) if text is value else below("", *path, text)
                problem = f"found {shown(text)}, which has a lone surrogate; text must be Unicode"
                raise SpecError(file, place, problem)
