"""What a reader does: divide a file into spans, a span into blocks, and a block into rows."""

import reprlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, NamedTuple, Self

from isotok.reading import utf8
from isotok.reading.chats import messages_in
from isotok.reading.files import File, Kind

PATIENCE = 10_000  # rows to search for a good one, where the first bad one ends the work anyway
LONGEST_ROW = 256 * 2**20
WAYS_OUT = "--field names another, and --whole reads each file as one text"
TOO_LONG = f"the row is longer than {LONGEST_ROW >> 20} MiB"


class Span(NamedTuple):
    """A part of a file that can be read alone, in the reader's terms, and its bytes on disk."""

    start: int
    stop: int
    stored: int


class Block(NamedTuple):
    """Whole rows. `line` counts from the span's start, as the lines before it are not yet known."""

    data: Any
    line: int
    lines: int
    size: int  # without compression
    stored: int  # on disk


class GoodRow(NamedTuple):
    line: int  # from 0 at the start of the span
    text: str  # empty for a chat
    values: Mapping[str, Any]


class BadRow(Exception):
    """A reader yields one that could be skipped, and raises one after which it cannot go on."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(line, problem)  # keeps the error picklable
        self.line, self.problem = line, problem

    @classmethod
    def of(cls, line: int, error: Exception) -> Self:
        if not isinstance(error, UnicodeDecodeError):
            return cls(line, str(error))
        byte = error.object[error.start]
        return cls(line, f"invalid UTF-8: 0x{byte:02x} at byte {error.start + 1}")


class Reader(ABC):
    counts = "line"  # what a place in this kind of file is called

    def __init__(self, file: File, field: str, keep: Sequence[str] = ()) -> None:
        self.file, self.field = file, field
        self.columns = list(dict.fromkeys((field, *keep)))

    def spans(self, size: int) -> list[Span]:
        """Of about `size` bytes each, where the file can be divided."""
        return [self.whole_file()]

    def whole_file(self) -> Span:
        return Span(0, sys.maxsize, self.file.size)

    @abstractmethod
    def blocks(self, span: Span, size: int) -> Iterator[Block]: ...

    @abstractmethod
    def rows(self, block: Block) -> Iterator[GoodRow | BadRow]: ...

    def texts_at_once(self, block: Block) -> Any:
        """The text of each row, as a list of bytes or an Arrow array, or None if one may be bad.

        Whether they are UTF-8 is left to the tokenizer. If it objects, `rows` names the line.
        """
        return None

    def all_rows(self, block_size: int) -> Generator[GoodRow | BadRow]:
        for block in self.blocks(self.whole_file(), block_size):
            yield from self.rows(block)

    def check_encoding(self) -> None:
        utf8.require_text(self.file.head())

    def check(self, most_rows: int | None) -> None:
        """Refuse a file that is wrong as a whole: not UTF-8, or with rows but no good one."""
        with self.errors_placed(), closing(self.all_rows(2**14)) as rows:
            self.check_encoding()
            first, count = next(rows, None), 1
            if not isinstance(first, BadRow):
                return
            for row in islice(rows, most_rows and most_rows - 1):
                if isinstance(row, GoodRow):
                    return
                count += 1
            which = f"none of its first {count:,} rows" if count == most_rows else "no row of it"
            problem = f"{first.problem}; the file is not read, as {which} is good"
            if self.file.dialect.chats:
                problem += " (--field names another field)"
            elif self.file.kind is Kind.JSON:
                problem += f" (the field is {self.field!r}; {WAYS_OUT})"
            raise BadRow(first.line, problem)

    @contextmanager
    def errors_placed(self) -> Iterator[None]:
        """For work that starts at the top of the file."""
        with self.file.named_in_errors():
            try:
                yield
            except BadRow as row:
                raise ValueError(f"{self.counts} {row.line + 1}: {row.problem}") from None

    def row(self, line: int, values: Mapping[str, Any]) -> GoodRow | BadRow:
        field = self.field
        if field not in values:
            others = reprlib.repr(list(values))
            return BadRow(line, f"the field {field!r} is missing; the row has {others}")
        if self.file.dialect.chats:
            try:
                return GoodRow(line, "", {**values, field: messages_in(values[field], field)})
            except ValueError as error:
                return BadRow(line, str(error))
        if not isinstance(text := values[field], str):
            found = "null" if text is None else reprlib.repr(text)
            return BadRow(line, f"the field {field!r} is {found}, not text")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            half = f"U+{ord(text[error.start]):04X}"
            return BadRow(line, f"the field {field!r} has half of a surrogate pair, {half}")
        return GoodRow(line, text, values)


def column_problem(name: str, present: Sequence[str], times: int) -> str:
    listed = ", ".join(repr(column[:60]) for column in present[:20])
    found = "more than one column" if times else "no column"
    return f"{found} is named {name!r}; the columns are {listed}"
