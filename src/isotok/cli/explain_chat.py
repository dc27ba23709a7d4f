"""`explain --chat`: a rendered chat, with the part that is trained on marked."""

from collections.abc import Iterator, Mapping
from itertools import groupby, islice
from typing import Any

from isotok.chat import Example
from isotok.chat.masks.tokens import unpacked
from isotok.chat.rows import example_of
from isotok.cli import streams
from isotok.reading import finding, utf8
from isotok.reading.base import BadRow, GoodRow, Reader
from isotok.reading.chats import DEFAULT_FIELD
from isotok.reading.files import Dialect, Kind
from isotok.reading.json_values import items
from isotok.reading.kinds import Rules
from isotok.reading.readers import reader_of
from isotok.tokenizer import Tokenizer, runtime_of

_OPEN, _CLOSE = "⟦", "⟧"
_GREEN, _PLAIN = "\x1b[30;48;5;157m", "\x1b[0m"
_BLOCK_BYTES = 2**16


def explained(tok: Tokenizer, path: str, number: int, literal: bool, colour: bool) -> str:
    """The chat in the row of that `number`, from 1."""
    found, is_one_file = finding.find(
        [path], Rules(DEFAULT_FIELD, dialect=Dialect(chats=True)), None
    )
    if not is_one_file:
        raise ValueError(f"{path}: --chat takes one file")
    reader = reader_of(found[0], DEFAULT_FIELD)
    with reader.errors_placed():
        row = next(islice(_rows(reader), number - 1, None), None)
        if row is None:
            raise ValueError(f"there is no chat in row {number:,}")
        if isinstance(row, BadRow):
            raise row
        specials = tok.special_tokens_map
        try:
            example = example_of(runtime_of(tok), specials, row.values, DEFAULT_FIELD, literal)
        except ValueError as error:
            raise BadRow.of(row.line, error) from None
    counts = f"{example.mask.count(1):,} of {len(example.mask):,} tokens"
    text = "".join(_marked(example, colour)).removesuffix("\n")
    return f"{text}\n\n{counts} are trained on: those in {_OPEN} {_CLOSE}"


def _rows(reader: Reader) -> Iterator[GoodRow | BadRow]:
    """JSON may also be the messages of one chat, with no row around them."""
    if reader.file.kind is not Kind.JSON:
        yield from reader.all_rows(_BLOCK_BYTES)
        return
    with reader.file.open() as (stream, _):
        utf8.require_text(stream.peek())
        for value, _, line, _ in (rest := items(stream)):
            if isinstance(value, dict) and "role" in value and DEFAULT_FIELD not in value:
                value = [value, *(item.value for item in rest)]
            row: Mapping[str, Any] = value if isinstance(value, dict) else {DEFAULT_FIELD: value}
            yield reader.row(line, row)


def _marked(example: Example, colour: bool) -> Iterator[str]:
    text, at = example.text, 0
    tokens = zip(example.mask, *unpacked(example.offsets), strict=True)
    for is_trained, run in groupby(tokens, lambda token: token[0]):
        if is_trained:
            _, starts, ends = zip(*run, strict=True)
            start, end = max(at, starts[0]), ends[-1]
            trained = f"{_OPEN}{streams.harmless(text[start:end])}{_CLOSE}"
            if colour:  # line by line, or the colour would run on to the edge of the window
                trained = "\n".join(_GREEN + line + _PLAIN for line in trained.split("\n"))
            yield streams.harmless(text[at:start]) + trained
            at = end
    yield streams.harmless(text[at:])
