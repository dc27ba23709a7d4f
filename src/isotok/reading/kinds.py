"""How a file is read, by its name and its start, or why it is left out."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from isotok.reading import deflate
from isotok.reading.base import LONGEST_ROW
from isotok.reading.files import HEAD_BYTES, LONG_WINDOW, Dialect, File, Kind, Reason

DEFAULT_FIELD = "text"
ROWS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), Kind.JSON),
    **dict.fromkeys((".csv", ".tsv"), Kind.TABLE),
    ".parquet": Kind.PARQUET,
}
_PROSE = ".txt", ".md", ".markdown", ".mdx", ".rst"  # text for sure, so never left out
_DRAWING = ".svg"  # an image, though it is UTF-8
_OBJECT_ON_ONE_LINE = re.compile(rb'\s*\{[ \t]*"')
_NONE_OR_MANY_OBJECTS = re.compile(rb"\A\s*(?:\[\s*[{\]]|\Z)|\}[ \t]*[\r\n]\s*\{")
_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:")
_LONGEST_POINTER = 1024
# A key may come after its certificate, its curve, or the attributes that OpenSSL prints.
_PEM_START = re.compile(rb"\s*(?:----[- ]BEGIN |Bag Attributes)")
_KEY_HEADER = re.compile(rb"----[- ]BEGIN [A-Z0-9 ]*PRIVATE KEY")
_PUTTY_KEY = b"PuTTY-User-Key-File-"


@dataclass(frozen=True, slots=True)
class Rules:
    field: str | None = None  # if the user named one
    whole: bool = False  # every file is one text
    txt: Kind = Kind.TEXT
    json_may_be_text: bool = False  # a named .json file without rows is one text, and no error
    follow_links: bool = False  # also those that lead out of the inputs
    skips_ignored: bool = False  # what git ignores below a folder
    dialect: Dialect = Dialect()  # noqa: RUF009

    def for_chunks(self) -> "Rules":
        return replace(self, skips_ignored=True, dialect=self.dialect._replace(charsets=True))


def kind_of(file: File, rules: Rules, is_named: bool) -> Kind | Reason:
    if not is_named and (file.is_stream or file.suffix == _DRAWING):
        return Reason.NO_TEXT
    if _is_pointer(file):
        if is_named or file.suffix in (*ROWS, *_PROSE):
            raise ValueError("a Git LFS pointer, not the file itself; fetch it with `git lfs pull`")
        return Reason.POINTER
    if not is_named and file.suffix != ".parquet" and _is_private_key(file):
        return Reason.PRIVATE_KEY
    if rules.dialect.chats and file.suffix not in ROWS:
        return Kind.JSON if is_named else Reason.NO_TEXT
    if rules.whole or file.suffix not in ROWS:
        return _kind_of_text(file, rules, is_named)
    if file.suffix != ".json" or file.is_stream or _has_rows(file, rules):
        return ROWS[file.suffix]
    if not is_named:
        return Reason.NO_TEXT
    return Kind.TEXT if rules.json_may_be_text and rules.field is None else Kind.JSON


def _kind_of_text(file: File, rules: Rules, is_named: bool) -> Kind | Reason:
    if rules.dialect.column and is_named:
        return Kind.TABLE
    if not rules.whole and file.suffix == ".txt" and rules.txt is Kind.LINES:
        return Kind.LINES
    if not (is_named or file.suffix in _PROSE or _is_text(file)):
        return Reason.NO_TEXT
    may_be_json = rules.field is not None and not rules.whole
    if may_be_json and (file.is_stream or _OBJECT_ON_ONE_LINE.match(file.head())):
        return Kind.JSON
    return Kind.TEXT


def _is_pointer(file: File) -> bool:
    """What a clone without Git LFS has in place of a large file."""
    if file.is_stream or file.size >= _LONGEST_POINTER:
        return False
    with file.stored() as stored:
        return bool(_POINTER.match(stored.read()))


def _is_private_key(file: File) -> bool:
    head = b""
    with _unless_damaged():
        head = file.head(2**14)
    return bool(_PEM_START.match(head) and _KEY_HEADER.search(head)) or head.startswith(_PUTTY_KEY)


def _has_rows(file: File, rules: Rules) -> bool:
    """As opposed to a `package.json`, say. Where in doubt it has, and reading it tells more."""
    field, value = rules.field or DEFAULT_FIELD, rb"\[" if rules.dialect.chats else b"null"
    keys = {json.dumps(field), json.dumps(field, ensure_ascii=False)}
    spellings = (re.escape(key.encode(errors="surrogateescape")) for key in keys)
    text = re.compile(rb'(?:%b)\s*:\s*(?:"|%b)' % (b"|".join(spellings), value))
    is_long = file.codec or file.size > HEAD_BYTES
    starts = map(file.head, (HEAD_BYTES, LONGEST_ROW) if is_long else (HEAD_BYTES,))
    return any(b"\0" in it or _NONE_OR_MANY_OBJECTS.search(it) or text.search(it) for it in starts)


def _is_text(file: File) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with _unless_damaged(), file.open() as (stream, _):
        while data := stream.read(HEAD_BYTES):
            if "\0" in decoder.decode(data):
                return False
        decoder.decode(b"", final=True)
        return True
    return False


@contextmanager
def _unless_damaged() -> Iterator[None]:
    """Suppress what a decoder or a decompressor says of the content, but no fault of the system."""
    try:
        yield
    except (UnicodeDecodeError, EOFError, deflate.error, OSError) as error:
        if getattr(error, "errno", None) or LONG_WINDOW in str(error):
            raise
