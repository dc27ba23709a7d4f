"""From a command's arguments to its files, each with the way in which it is read."""

import codecs
import json
import re
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from isotok.reading.base import LONGEST_ROW
from isotok.reading.files import HEAD_BYTES, File, Kind
from isotok.reading.paths import listing
from isotok.reading.stores import STANDARD_INPUT, StandardInput, Type

DEFAULT_FIELD = "text"

_ROWS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), Kind.JSON),
    **dict.fromkeys((".csv", ".tsv"), Kind.TABLE),
    ".parquet": Kind.PARQUET,
}
_PROSE = ".txt", ".md", ".markdown", ".mdx", ".rst"  # text for sure, so never left out
_DRAWING = ".svg"  # an image, though it is UTF-8
_OBJECT_ON_ONE_LINE = re.compile(rb'\s*\{[ \t]*"')
_NONE_OR_MANY_OBJECTS = re.compile(rb"\A\s*(?:\[\s*[{\]]|\Z)|\}[ \t]*[\r\n]\s*\{")


@dataclass(frozen=True, slots=True)
class Rules:
    field: str | None = None  # if the user named one
    whole: bool = False  # every file is one text
    txt: Kind = Kind.TEXT
    json_may_be_text: bool = False  # a named .json file without rows is one text, and no error


class Found(NamedTuple):
    files: list[File]  # by path, with those that are left out
    is_one_file: bool  # and not a folder or a glob that has one


def find(argument: str, rules: Rules, out: str | None = None) -> Found:
    """A folder or a glob does not stand for what is in the folder `out`."""
    if argument == STANDARD_INPUT:
        file = File(StandardInput(), argument, 0, None, is_stream=True)
        return Found([replace(file, kind=_kind(file, rules, is_named=True))], is_one_file=True)
    store, entries, is_named = listing(argument, out)
    files = []
    for path, type, size, modified_ns in entries:
        file = File(store, path, size, modified_ns, is_stream=type is Type.STREAM)
        with file.named_in_errors():
            files.append(replace(file, kind=_kind(file, rules, is_named)))
    return Found(files, is_named)


def _kind(file: File, rules: Rules, is_named: bool) -> Kind | None:
    if not is_named and (file.is_stream or file.suffix == _DRAWING):
        return None
    if not rules.whole and (rows := _ROWS.get(file.suffix)):
        if (
            file.suffix != ".json"
            or file.is_stream
            or _has_rows(file, rules.field or DEFAULT_FIELD)
        ):
            return rows
        if not is_named:
            return None
        return Kind.TEXT if rules.json_may_be_text and rules.field is None else rows
    if not rules.whole and file.suffix == ".txt" and rules.txt is Kind.LINES:
        return Kind.LINES
    if not (is_named or file.suffix in _PROSE or _is_text(file)):
        return None
    may_be_json = rules.field is not None and not rules.whole
    if may_be_json and (file.is_stream or _OBJECT_ON_ONE_LINE.match(file.head())):
        return Kind.JSON
    return Kind.TEXT


def _has_rows(file: File, field: str) -> bool:
    """As opposed to a `package.json`, say. Where in doubt it has, and reading it tells more."""
    keys = {json.dumps(field), json.dumps(field, ensure_ascii=False)}
    spellings = (re.escape(key.encode(errors="surrogateescape")) for key in keys)
    text = re.compile(rb'(?:%b)\s*:\s*(?:"|null)' % b"|".join(spellings))
    is_long = file.codec or file.size > HEAD_BYTES
    starts = map(file.head, (HEAD_BYTES, LONGEST_ROW) if is_long else (HEAD_BYTES,))
    return any(b"\0" in it or _NONE_OR_MANY_OBJECTS.search(it) or text.search(it) for it in starts)


def _is_text(file: File) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with file.open() as (stream, _):
        try:
            while data := stream.read(HEAD_BYTES):
                if "\0" in decoder.decode(data):
                    return False
            decoder.decode(b"", final=True)
        except (UnicodeDecodeError, EOFError, zlib.error, OSError) as error:
            if getattr(error, "errno", None):  # of the system, and not of a decompressor
                raise
            return False
    return True


def require_input(argument: str, files: Sequence[File], field: str | None) -> None:
    if not any(file.kind for file in files):
        left_out = f"; {_left_out(files, field)}" if files else ""
        raise FileNotFoundError(f"{argument}: found no input{left_out}")


def warn_of_left_out(files: Sequence[File], field: str | None) -> None:
    if left_out := [file for file in files if not file.kind]:
        warnings.warn(_left_out(left_out, field), stacklevel=1)


def _left_out(files: Sequence[File], field: str | None) -> str:
    what = "no UTF-8 text"
    if any(file.suffix == ".json" for file in files):
        what += f", or JSON without the field {field or DEFAULT_FIELD!r}"
    return f"left out {len(files):,} file{'s' * (len(files) > 1)} ({what}): {some_of(files)}"


def some_of(files: Sequence[File]) -> str:
    more = f" and {len(files) - 3:,} more" if len(files) > 3 else ""
    return ", ".join(file.name for file in files[:3]) + more
