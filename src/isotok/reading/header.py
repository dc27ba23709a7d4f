"""Find a table's header and separator by the name of the column with the text."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from isotok.reading.base import WAYS_OUT, column_problem
from isotok.reading.records import Record, records

MOST_LINES = 100  # up to the header
SEPARATORS = ",;\t|"
_NO_HEADER = "--column N reads a table without a header"


class Header(NamedTuple):
    line: int
    names: list[str]
    separator: str
    is_spaced: bool  # a space follows each separator
    row_width: int  # more than the names if the rows, but not the header, end in separators
    is_quoted: bool = False

    def fits(self, cells: Sequence[str]) -> bool:
        width = len(self.names)
        return len(cells) == width or (len(cells) == self.row_width and not any(cells[width:]))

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


def numbered(lines: Sequence[str], separator: str, quoting: str | None) -> Header | None:
    """For a table without a header: its columns are named 1, 2 and so on, as in its first row."""
    first = next((r for r in records(lines, separator, False, quoting) if not r.is_blank), None)
    if first is None:
        return None
    own = lines[first.line : first.line + first.lines]
    widths = [line.count(separator) + 1 for line in own if line.strip()]
    may_be_plain = quoting is None and separator == "\t" and len(widths) > 1 == len(set(widths))
    width = (
        widths[0] if first.cells is None or (may_be_plain and widths[0] > 1) else len(first.cells)
    )
    return Header(-1, [str(number + 1) for number in range(width)], separator, False, width)


def find_header(
    lines: Sequence[str], field: str, usual_separator: str, quoting: str | None
) -> Header | None:
    """None for a table with nothing in it. `lines` are its first."""
    readings = {
        separator: list(records(lines, separator, is_spaced=True, quoting=quoting))
        for separator in dict.fromkeys(usual_separator + SEPARATORS)
    }
    candidates = sorted(_candidates(readings, field), key=lambda header: header.line)
    if not candidates:
        if not (names := _likeliest_names(readings)):
            return None
        raise ValueError(f"{column_problem(field, names, 0)} ({WAYS_OUT}; {_NO_HEADER})")
    header = candidates[0]
    wider = next((each for each in candidates if len(each.names) > 1), header)
    if wider.line == header.line or _is_title(header, wider, lines, field, usual_separator):
        header = wider
    if rival := _rival(header, readings[header.separator]):
        raise ValueError(
            f"{column_problem(field, rival.cells or [], 0)}; if the header is line "
            f"{header.line + 1}, put an empty line above it ({_NO_HEADER})"
        )
    return header


def _is_title(
    lone: Header, wider: Header, lines: Sequence[str], field: str, usual_separator: str
) -> bool:
    """Whether a line that is just the name is a title above `wider`, and not a column's header."""
    if "".join(lines[lone.line + 1 : wider.line]).strip():
        return False
    below = lines[wider.line + 1 : wider.line + 2]
    is_set_apart = wider.line > lone.line + 1 and not (below and below[0].isspace())
    is_prose = f"{wider.separator} " in lines[wider.line]
    is_spelled_better = field in wider.names and field not in lone.names and not is_prose
    if not (is_set_apart or is_spelled_better):
        return False
    # One column would have the usual separator in quotes.
    if wider.separator == usual_separator or (is_set_apart and is_spelled_better):
        return True
    raise ValueError(
        f"line {lone.line + 1} may be the header of one column, or a title above the header in "
        f"line {wider.line + 1}; delete the title, or else put line {wider.line + 1} in quotes"
    )


def _candidates(readings: dict[str, list[Record]], field: str) -> Iterator[Header]:
    for separator, rows in readings.items():
        filled = [row for row in rows if not row.is_blank]
        for row, below in zip(filled, [*filled[1:], *filled[-1:]], strict=True):
            if row.cells and _named(field, row.cells):
                is_spaced = _follow(row, separator, " ") and _follow(below, separator, " ", '"')
                names, cells = row.cells, below.cells or []
                is_padded = len(names) > 1 and not any(cells[len(names) :])
                width = max(len(names), len(cells) if is_padded else 0)
                yield Header(row.line, names, separator, is_spaced, width, row.source[0] == '"')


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
