"""How a table writes a quote, and where a file that does not say could be read in two ways."""

import re

from isotok.reading.base import BadRow
from isotok.reading.header import Header
from isotok.reading.records import Record, records

_PLAIN_OR_DOUBLE = "pass --quoting none if quotes are plain text, or else --quoting double"


class Unstated:
    """Reads quotes as doubled, the usual way, and stops where that could lose rows or quotes."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._may_be_plain = header.separator == "\t" and not header.is_quoted
        self._has_plain = self._has_quoted = False

    def cells(self, record: Record) -> list[str] | None:
        if '"' not in record.source:
            return record.cells
        if record.lines > 1:
            self._refuse_joined_rows(record)
            return record.cells
        if self._header.separator != "\t":
            return record.cells
        plain = record.source.rstrip("\r\n").split("\t")
        is_plain = record.cells is None and record.source.count('"') > 1  # "Hi" she said
        if self._may_be_plain and self._header.fits(plain):
            self._has_plain |= is_plain
            self._has_quoted |= any(map(_is_quoted, plain)) and not is_plain
            if self._has_plain and self._has_quoted:
                problem = "some values are in quotes, and others only start with one"
                raise BadRow(record.line, f"{problem}; {_PLAIN_OR_DOUBLE}")
        return plain if is_plain else record.cells

    def advice(self, record: Record) -> str:
        """For a bad row."""
        if '\\"' in record.source:
            return '; if \\" stands for a quote, pass --quoting backslash'
        if '"' in record.source and self._header.separator == "\t":
            return "; if quotes are plain text, pass --quoting none"
        return ""

    def _refuse_joined_rows(self, record: Record) -> None:
        problem = f"a quote joins {record.lines:,} lines that could also be rows of their own"
        may_be_escaped = '\\"' in record.source and _is_paired(record.source)
        if may_be_escaped and self._are_rows(record.source, "backslash"):
            remedy = 'pass --quoting backslash if \\" stands for a quote, or else --quoting double'
            raise BadRow(record.line, f"{problem}; {remedy}")
        if self._may_be_plain and self._are_rows(record.source, "none"):
            raise BadRow(record.line, f"{problem}; {_PLAIN_OR_DOUBLE}")

    def _are_rows(self, source: str, quoting: str) -> bool:
        header, lines = self._header, re.findall(r"[^\r\n]+(?:\r\n?|\n|\Z)", source)
        found = records(lines, header.separator, header.is_spaced, quoting)
        rows = [row.cells for row in found if not row.is_blank]
        return len(rows) > 1 and all(cells is not None and header.fits(cells) for cells in rows)


def _is_paired(source: str) -> bool:
    """Whether its quotes are, apart from those after a backslash."""
    return re.sub(r"\\.", "", source).count('"') % 2 == 0


def _is_quoted(value: str) -> bool:
    return len(value) > 1 and value[0] == value[-1] == '"'
