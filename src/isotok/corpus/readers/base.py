"""What a reader does.

Each has two ways to read a block. `table` leaves all of it to Arrow, and fails if anything is
amiss. `records` and `parse` then go row by row in Python, to tell the good rows from the bad.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import pyarrow as pa

from isotok.corpus.inputs import Input
from isotok.corpus.options import Options


class Span(NamedTuple):
    """The part of a file that is one unit, in the reader's own terms, and its bytes on disk."""

    start: int
    stop: int
    stored: int


class Block(NamedTuple):
    """Whole rows. `line` counts from the unit's start, as the lines before it are not yet known."""

    data: Any
    line: int
    lines: int
    size: int  # without compression
    stored: int  # on disk


class BadRow(Exception):
    """`line` counts from 0 at the start of the unit."""

    def __init__(self, line: int, problem: str, can_skip: bool = True) -> None:
        super().__init__(line, problem, can_skip)  # keeps the error picklable
        self.line, self.problem, self.can_skip = line, problem, can_skip

    @classmethod
    def of(cls, line: int, error: ValueError) -> Self:
        if not isinstance(error, UnicodeDecodeError):
            return cls(line, str(error))
        byte = error.object[error.start]
        return cls(line, f"invalid UTF-8: 0x{byte:02x} at byte {error.start + 1}")


class Reader(ABC):
    counts = "line"  # what a place in this kind of file is called

    def __init__(self, file: Input, options: Options) -> None:
        self.file, self.options = file, options

    @abstractmethod
    def spans(self) -> list[Span]: ...

    @abstractmethod
    def blocks(self, span: Span) -> Iterator[Block]: ...

    @abstractmethod
    def types(self) -> Mapping[str, pa.DataType]:
        """Of the wanted columns, as far as the start of the file shows them."""

    @abstractmethod
    def table(self, block: Block, schema: pa.Schema) -> pa.Table:
        """Raises a ValueError or one of Arrow's errors unless Arrow can read every row."""

    @abstractmethod
    def records(self, block: Block) -> Iterator[tuple[int, Any]]:
        """Each row as it stands in the file, after its line."""

    @abstractmethod
    def parse(self, record: Any) -> Mapping[str, Any]:
        """The values of a record, or a ValueError that says what is wrong with it."""

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        """Arrow's messages, such as that for a cut-off archive, do not say which file."""
        try:
            yield
        except (OSError, ValueError, pa.ArrowException) as error:
            raise ValueError(f"{self.file.name}: {error}") from None

    def require_columns(self, present: Sequence[str]) -> None:
        for name in self.options.columns:
            if present.count(name) != 1:
                found = "more than one column" if name in present else "no column"
                listed = ", ".join(repr(column[:60]) for column in present[:20])
                raise ValueError(f"{found} is named {name!r}; the columns are {listed}")
