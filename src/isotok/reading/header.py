"""Find a table's header and separator by the name of the column with the text."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from isotok.reading.base import WAYS_OUT, column_problem
from isotok.reading.records import Record, records

MOST_LINES = 100  # up to the header
SEPARATORS = ",;\t|"


class Header(NamedTuple):
    line: int
    names: list[str]
    separator: str
    is_spaced: bool  # a space follows each separator
    row_width: int  # more than the names if the rows, but not the header, end in separators

    def index_of(self, name: str) -> int:
        if len(found := _named(name, self.names)) != 1:
            raise ValueError(column_problem(name, self.names, len(found)))
        return found[0]


def _named(name: str, cells: Sequence[str]) -> list[int]:
    """Case and outer spaces count only where they tell columns apart."""
    alike = [
        i for i, cell in enumerate(cells) if cell.strip().casefold() == name.strip().casefold()
    ]
    return [index for index in alike if cells[index] == name] or alike


def find_header(lines: Sequence[str], field: str, usual_separator: str) -> Header | None:
    """None for a table with nothing in it. `lines` are its first."""
    readings = {
        separator: list(records(lines, separator, is_spaced=True))
        for separator in dict.fromkeys(usual_separator + SEPARATORS)
    }
    candidates = sorted(_candidates(readings, field), key=lambda header: header.line)
    if not candidates:
        if not (names := _likeliest_names(readings)):
            return None
        raise ValueError(f"{column_problem(field, names, 0)} ({WAYS_OUT})")
    header = candidates[0]
    wider = next((each for each in candidates if len(each.names) > 1), header)
    if not "".join(lines[header.line + 1 : wider.line]).strip():
        header = wider  # above it was at most a title that happens to be the name
    if rival := _rival(header, readings[header.separator]):
        raise ValueError(
            f"{column_problem(field, rival.cells or [], 0)}; if the header is line "
            f"{header.line + 1}, put an empty line above it"
        )
    return header


def _candidates(readings: dict[str, list[Record]], field: str) -> Iterator[Header]:
    for separator, rows in readings.items():
        filled = [row for row in rows if not row.is_blank]
        for row, below in zip(filled, [*filled[1:], *filled[-1:]], strict=True):
            if row.cells and _named(field, row.cells):
                is_spaced = _follow(row, separator, " ") and _follow(below, separator, " ", '"')
                names, cells = row.cells, below.cells or []
                is_padded = len(names) > 1 and not any(cells[len(names) :])
                width = max(len(names), len(cells) if is_padded else 0)
                yield Header(row.line, names, separator, is_spaced, width)


def _follow(row: Record, separator: str, *starts: str) -> bool:
    """Whether one of `starts` follows each separator."""
    after = row.source.split(separator)[1 : len(row.cells or ())]
    return bool(after) and all(part.startswith(starts) for part in after)


def _rival(header: Header, rows: Sequence[Record]) -> Record | None:
    """A row above that makes `header` look like a row of data which happens to hold the name."""
    at = next(index for index, row in enumerate(rows) if row.line == header.line)
    if rows[at + 1 : at + 2] and rows[at + 1].is_blank:  # so an empty line sets nothing apart
        above = [row for row in rows[:at] if not row.is_blank]
    else:
        above = list(takewhile(lambda row: not row.is_blank, reversed(rows[:at])))[::-1]
    if len(header.names) == 1:
        return above[0] if len(above) > 1 else None
    prose = f"{header.separator} "  # as in the title "Sales, March"
    for row in above:
        is_full = row.cells and len(row.cells) == len(header.names) and all(row.cells[1:])
        if is_full and (header.is_spaced or prose not in row.source):
            return row
    return None


def _likeliest_names(readings: dict[str, list[Record]]) -> list[str]:
    """For a message: the widest of the first rows, which is below any title."""
    firsts = [[row for row in rows if not row.is_blank][:5] for rows in readings.values()]
    return max((row.cells or [row.source] for rows in firsts for row in rows), key=len, default=[])
