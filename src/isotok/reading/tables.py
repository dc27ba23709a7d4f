"""CSV with commas and a header. Every value is text."""

import io
from collections.abc import Iterator
from functools import partial

from isotok.reading.base import LONGEST_ROW, BadRow, Block, Reader, Row, Span, column_problem
from isotok.reading.parsed import Parsed, blocks_of_rows
from isotok.reading.records import Record, records


class TableReader(Reader):
    """Only from the start can one tell what is inside quotes, so a file is one span."""

    def blocks(self, span: Span, size: int) -> Iterator[Block]:
        with self.file.open() as (stream, stored_so_far):
            text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")
            lines = iter(partial(text.readline, LONGEST_ROW), "")
            yield from blocks_of_rows(self._read(lines), size, stored_so_far)

    def rows(self, block: Block) -> Iterator[Row | BadRow]:
        yield from block.data

    def _read(self, lines: Iterator[str]) -> Iterator[Parsed]:
        header: list[str] = []
        for record in records(lines, ","):
            row: Row | BadRow | None = None
            if header and record.cells != []:
                row = self._row(record, header)
            elif not header and record.cells:
                header = record.cells
                for name in self.columns:
                    if header.count(name) != 1:
                        raise ValueError(column_problem(name, header, header.count(name)))
            yield Parsed(row, record.lines, len(record.source.encode(errors="surrogateescape")))

    def _row(self, record: Record, header: list[str]) -> Row | BadRow:
        line, lines, source, cells = record
        try:
            source.encode(errors="surrogateescape").decode()
        except UnicodeDecodeError as error:
            return BadRow.of(line, error)
        if cells is None:
            problem = "invalid CSV: a quote that is not closed at the end of its value"
        elif len(cells) != len(header):
            problem = f"found {len(cells)} values, but the header has {len(header)}"
        else:
            return self.row(line, dict(zip(header, cells, strict=True)))
        return BadRow(line, problem + (f"; the row takes {lines} lines" if lines > 1 else ""))
