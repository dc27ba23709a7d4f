"""Split text into the records of a CSV file. Outside of quotes, LF, CR LF and CR all end one."""

import _csv
from collections import deque
from collections.abc import Iterable, Iterator
from importlib.util import module_from_spec
from typing import Any, NamedTuple

from isotok.reading.base import LONGEST_ROW, TOO_LONG, BadRow


def _own_parser() -> Any:
    """`csv` has one limit on a field's size for the whole process. A new instance has its own."""
    spec: Any = _csv.__spec__
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(LONGEST_ROW)
    return parser


_parser = _own_parser()


class Record(NamedTuple):
    line: int
    lines: int
    source: str
    cells: list[str] | None  # None if its quotes are wrong

    @property
    def is_blank(self) -> bool:
        """A lone `""` is not: that is how a table of one column spells an empty text."""
        if self.cells is not None and len(self.cells) > 1:
            return not any(map(str.strip, self.cells))
        return self.source.isspace()


def records(lines: Iterable[str], separator: str, is_spaced: bool) -> Iterator[Record]:
    """`is_spaced` drops the spaces after a separator."""
    dialect = {"delimiter": separator, "skipinitialspace": is_spaced, "strict": True}
    feed, line = _Feed(lines), 0
    while True:
        try:
            for cells in _parser.reader(feed.lines(), **dialect):
                record = feed.record(line, cells)
                line += record.lines
                yield record
            return
        except _parser.Error:
            record = feed.record(line, None)
            line += record.lines
            yield record
        except OverflowError:
            raise BadRow(line, f"{TOO_LONG}, or a quote is not closed") from None


class _Feed:
    """Hands lines to the parser, and remembers those of the record that it is in."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._source, self._again = iter(lines), deque[str]()
        self._taken: list[str] = []
        self._size = 0

    def lines(self) -> Iterator[str]:
        while line := self._again.popleft() if self._again else next(self._source, ""):
            self._taken.append(line)
            self._size += len(line)
            if self._size >= LONGEST_ROW:
                raise OverflowError
            yield line
        # A quote that is never closed spoils its own line, and not the rest of the file.
        self._again.extend(self._taken[1:])
        del self._taken[1:]

    def record(self, line: int, cells: list[str] | None) -> Record:
        taken, self._taken, self._size = self._taken, [], 0
        return Record(line, len(taken), "".join(taken), cells)
