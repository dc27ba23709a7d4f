"""Split text into the records of a CSV file. Outside of quotes, LF, CR LF and CR all end one."""

import _csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from importlib.util import module_from_spec
from itertools import chain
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
_ESCAPE = re.compile(r'\\(["\\])')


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


def records(
    lines: Iterable[str], separator: str, is_spaced: bool, quoting: str | None
) -> Iterator[Record]:
    """`is_spaced` drops the spaces after a separator. Quotes are doubled, unless stated."""
    dialect = {"delimiter": separator, "skipinitialspace": is_spaced, "strict": True}
    if quoting == "none":
        dialect["quoting"] = _csv.QUOTE_NONE
    feed, line = _Feed(lines, _doubler(separator) if quoting == "backslash" else None), 0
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


def _doubler(separator: str) -> Callable[[str, bool], str]:
    """What respells a line's escaped quotes as doubled ones, given whether it starts in quotes.

    The parser's own escapes would also drop the backslash of an unquoted `C:\\temp`.
    """
    edge = re.escape(separator)
    quoted, bare = r' *"(?:[^"\\]|\\.)*+"?', rf"[^{edge}\r\n]+"
    values = re.compile(rf"(?<![^{edge}])(?:(?P<quoted>{quoted})|{bare})", re.DOTALL)

    def respelled(value: re.Match[str]) -> str:
        if not value["quoted"] and '\\"' not in value[0]:
            return value[0]
        text = _ESCAPE.sub(lambda escape: '""' if escape[1] == '"' else "\\", value[0])
        return text if value["quoted"] else f'"{text}"'

    def doubled(line: str, is_in_quotes: bool) -> str:
        if "\\" not in line:
            return line
        return values.sub(respelled, '"' * is_in_quotes + line)[is_in_quotes:]

    return doubled


class _Feed:
    """Hands lines to the parser, and remembers those of the record that it is in."""

    def __init__(self, lines: Iterable[str], respell: Callable[[str, bool], str] | None) -> None:
        self._respell = respell
        self._source, self._again = iter(lines), deque[str]()
        self._taken: list[str] = []
        self._size = 0

    def lines(self) -> Iterator[str]:
        taken, respell = self._taken, self._respell
        for line in chain(self._left_over(), self._source):
            taken.append(line)
            self._size += len(line)
            if self._size >= LONGEST_ROW:
                raise OverflowError
            yield respell(line, len(taken) > 1) if respell else line
        # A quote that is never closed spoils its own line, and not the rest of the file.
        self._again.extend(self._taken[1:])
        del self._taken[1:]

    def _left_over(self) -> Iterator[str]:
        while self._again:
            yield self._again.popleft()

    def record(self, line: int, cells: list[str] | None) -> Record:
        record = Record(line, len(self._taken), "".join(self._taken), cells)
        self._taken.clear()
        self._size = 0
        return record
