"""CSV and its relatives, with a header. Every value is text."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import chain

from isotok.reading.base import LONGEST_ROW, BadRow, Block, Reader, Row, Span
from isotok.reading.header import MOST_LINES, Header, find_header
from isotok.reading.parsed import Parsed, blocks_of_rows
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

    def rows(self, block: Block) -> Iterator[Row | BadRow]:
        yield from block.data

    def _parsed(self, lines: Iterator[str]) -> Iterator[Parsed]:
        top, header = self._top(lines)
        if header is None:
            return
        indices = {name: header.index_of(name) for name in self.columns}
        for record in records(chain(top, lines), header.separator, header.is_spaced):
            data = record.source.encode(errors="surrogateescape")
            is_row = record.line > header.line and not record.is_blank
            row = self._row(record, data, header, indices) if is_row else None
            yield Parsed(row, record.lines, len(data))

    def _top(self, lines: Iterator[str]) -> tuple[list[str], Header | None]:
        """The lines that were read to find the header. Empty ones before all else do not count."""
        top: list[str] = []
        size = filled = 0
        for line in lines:
            top.append(line)
            size, filled = size + len(line), filled + bool(filled or line.strip())
            if filled > MOST_LINES or (size >= _MOST_TOP and filled > 1):
                break
        return top, find_header(top, self.field, "\t" if self.file.suffix == ".tsv" else ",")

    def _row(
        self, record: Record, data: bytes, header: Header, indices: dict[str, int]
    ) -> Row | BadRow:
        line, lines, source, cells = record
        try:
            data.decode()
        except UnicodeDecodeError as error:
            return BadRow.of(line, error)
        if cells is None and header.separator == "\t" and lines == 1 and source.count('"') > 1:
            cells = source.rstrip("\r\n").split("\t")  # unquoted, as many are: "Hi" she said
        width = len(header.names)
        if cells is None:
            problem = "invalid CSV: a quote that is not closed at the end of its value"
        elif len(cells) == width or (len(cells) == header.row_width and not any(cells[width:])):
            values = {name: cells[index] for name, index in indices.items()}
            return Row(line, values[self.field], values)
        else:
            problem = f"found {len(cells)} values, but the header has {width}"
        return BadRow(line, problem + (f"; the row takes {lines} lines" if lines > 1 else ""))
