"""CSV with commas and a header. Every value is text.

Arrow's streaming reader knows no line numbers, fails on a row longer than its blocks, and lets an
open quote swallow the rows after it. So the rows are found here, and Arrow parses whole blocks.
"""

import csv
from collections.abc import Iterator
from functools import cached_property

import pyarrow as pa
import pyarrow.csv
import regex

from isotok.corpus.readers.base import BadRow, Block, Span
from isotok.corpus.readers.lines import LONGEST_ROW, TOO_LONG, LineReader, require_utf8

# A quote opens a quoted value only at the start of a field. Elsewhere it is a character.
_ROW = rb'(?:[^"\n]++|(?<![^,\n])"[^"]*+(?:""[^"]*+)*+"%b|(?<=[^,\n])")*+\n'
_ONE_ROW = regex.compile(_ROW % b"")
_ROWS = regex.compile(b"(?:%b)*+" % _ONE_ROW.pattern)
_WELL_QUOTED_ROWS = regex.compile(b"(?:%b)*+" % (_ROW % rb"(?=[,\r\n])"))


class CsvReader(LineReader):
    def spans(self) -> list[Span]:
        self.types()  # a wrong header is reported before any work is done
        return [self.whole_file()]  # only from the start can one tell what is inside quotes

    def types(self) -> dict[str, pa.DataType]:
        if self._header:
            self.require_columns(self._header)
        return dict.fromkeys(self._header, pa.string())

    @cached_property
    def _header(self) -> list[str]:
        try:
            for block in self._whole_rows(2**16):
                for line, record in self.records(block):
                    try:
                        return _values(record)
                    except ValueError as error:
                        raise BadRow.of(line, error) from None
        except BadRow as error:
            raise ValueError(f"line {error.line + 1}: {error.problem}") from None
        return []

    def blocks(self, span: Span) -> Iterator[Block]:
        header = None
        for block in self._whole_rows(self.options.block_size):
            if header is None and (header := next(self.records(block), (0, None))[1]):
                # Empty lines in its place keep the numbers of the others.
                block = block._replace(
                    data=block.data.replace(header, b"\n" * header.count(b"\n"), 1)
                )
            yield block

    def _whole_rows(self, block_size: int) -> Iterator[Block]:
        data, line, stored, unfinished = b"", 0, 0, 0
        for block in self.lines_of(self.whole_file(), block_size):
            data, stored = data + block.data, stored + block.stored
            if len(data) < 2 * unfinished:  # or a long row would be searched again and again
                continue
            if end := _length(_ROWS, data):
                lines = data.count(b"\n", 0, end)
                yield Block(data[:end], line, lines, end, stored)
                data, line, stored = data[end:], line + lines, 0
            if len(data) > LONGEST_ROW:
                raise BadRow(line, f"{TOO_LONG}, or a quote is not closed", can_skip=False)
            unfinished = min(len(data), LONGEST_ROW // 2)
        if data:
            yield Block(data, line, data.count(b"\n"), len(data), stored)

    def table(self, block: Block, schema: pa.Schema) -> pa.Table:
        if _length(_WELL_QUOTED_ROWS, block.data) < len(block.data):
            raise ValueError("a quote is out of place")
        require_utf8(block)
        return pyarrow.csv.read_csv(
            pa.BufferReader(b"\n" + block.data),  # lest a text's U+FEFF be taken for a mark
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(block.data) + 2, column_names=self._header
            ),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=schema, include_columns=schema.names),
        )

    def records(self, block: Block) -> Iterator[tuple[int, bytes]]:
        data, line, start = block.data, block.line, 0
        while start < len(data):
            row = _ONE_ROW.match(data, start)
            end = row.end() if row else data.index(b"\n", start) + 1  # a quote is never closed
            if record := data[start : end - 1].removesuffix(b"\r"):
                yield line, record
            line, start = line + data.count(b"\n", start, end), end

    def parse(self, record: bytes) -> dict[str, str]:
        values = _values(record)
        if len(values) != len(self._header):
            raise ValueError(f"found {len(values)} values, but the header has {len(self._header)}")
        return dict(zip(self._header, values, strict=True))


def _length(rows: regex.Pattern[bytes], data: bytes) -> int:
    match = rows.match(data, concurrent=True)
    return match.end() if match else 0


def _values(record: bytes) -> list[str]:
    csv.field_size_limit(LONGEST_ROW)
    try:
        return next(csv.reader([record.decode()], strict=True))
    except csv.Error:
        problem = "a quote that is not closed at the end of its field, or a line that ends in CR"
        raise ValueError(f"invalid CSV: {problem}") from None
