"""CSV and its relatives. Every value is text."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import chain

from isotok.reading.base import LONGEST_ROW, BadRow, Block, GoodRow, Reader, Span
from isotok.reading.header import MOST_LINES, Header, find_header, numbered
from isotok.reading.parsed import Parsed, blocks_of_rows
from isotok.reading.quoting import Unstated
from isotok.reading.records import Record, records

_MOST_TOP = 2**20  # characters


class TableReader(Reader):
    """Only from the start can one tell what is inside quotes, so a file is one span."""

    def blocks(self, span: Span, size: int) -> Iterator[Block]:
        with self.file.open() as (stream, stored_so_far):
            text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")
            lines = iter(partial(text.readline, LONGEST_ROW), "")
            try:
                yield from blocks_of_rows(self._parsed(lines), size, stored_so_far)
            finally:
                text.detach()

    def rows(self, block: Block) -> Iterator[GoodRow | BadRow]:
        yield from block.data

    def _parsed(self, lines: Iterator[str]) -> Iterator[Parsed]:
        top, header = self._top(lines)
        if header is None:
            return
        quoting = self.file.dialect.quoting
        names = [*self.columns, *filter(None, header.names if self.file.dialect.chats else ())]
        indices = {name: self._index_of(name, header) for name in names}
        unstated = None if quoting else Unstated(header)
        for record in records(chain(top, lines), header.separator, header.is_spaced, quoting):
            data = record.source.encode(errors="surrogateescape")
            is_row = record.line > header.line and not record.is_blank
            row = self._row(record, data, header, indices, unstated) if is_row else None
            yield Parsed(row, record.lines, len(data))

    def _index_of(self, name: str, header: Header) -> int:
        if not (column := self.file.dialect.column) or name != self.field:
            return header.index_of(name)
        if column > len(header.names):
            found = f"{len(header.names)}, separated by {header.separator!r}"
            raise ValueError(f"--column is {column}, but the first row has only {found}")
        return column - 1

    def _top(self, lines: Iterator[str]) -> tuple[list[str], Header | None]:
        """The lines that were read to find the header. Empty ones before all else do not count."""
        top: list[str] = []
        size = filled = 0
        for line in lines:
            top.append(line)
            size, filled = size + len(line), filled + bool(filled or line.strip())
            if filled > MOST_LINES or (size >= _MOST_TOP and filled > 1):
                break
        separator = "\t" if self.file.suffix == ".tsv" else ","
        quoting, column, *_ = self.file.dialect
        if column:
            return top, numbered(top, separator, quoting)
        return top, find_header(top, self.field, separator, quoting)

    def _row(
        self,
        record: Record,
        data: bytes,
        header: Header,
        indices: dict[str, int],
        unstated: Unstated | None,
    ) -> GoodRow | BadRow:
        line, lines = record.line, record.lines
        cells = unstated.cells(record) if unstated else record.cells
        try:
            data.decode()
        except UnicodeDecodeError as error:
            return BadRow.of(line, error)
        if cells is None:
            problem = "invalid CSV: a quote that is not closed at the end of its value"
        elif header.fits(cells):
            values = {name: cells[index] for name, index in indices.items()}
            if self.file.dialect.chats:  # an empty cell sets no variable of the template
                return self.row(line, {n: v for n, v in values.items() if v or n in self.columns})
            return GoodRow(line, values[self.field], values)
        else:
            first = "the first row" if self.file.dialect.column else "the header"
            problem = f"found {len(cells)} values, but {first} has {len(header.names)}"
        if lines > 1:
            problem += f"; the row takes {lines} lines"
        return BadRow(line, problem + (unstated.advice(record) if unstated else ""))
