"""Parquet. A unit is a run of row groups."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from isotok.corpus.readers.base import Block, Reader, Span

_TEXT_TYPES = (
    *(pa.string(), pa.large_string(), pa.string_view()),
    *(pa.binary(), pa.large_binary(), pa.binary_view()),
    pa.null(),
)
_MOST_ROWS = 256  # at a time: under a dictionary, a row group's size says little about its rows


class ParquetReader(Reader):
    counts = "row"

    @contextmanager
    def _opened(self) -> Iterator[pq.ParquetFile]:
        with self.file.filesystem.open_input_file(self.file.path) as raw:
            # With a buffer, Arrow reads page by page, however large a row group is.
            yield pq.ParquetFile(raw, buffer_size=2**20, pre_buffer=False)

    def types(self) -> dict[str, pa.DataType]:
        with self._opened() as file:
            schema = file.schema_arrow
        self.require_columns(schema.names)
        text = schema.field(self.options.field).type
        if not _holds_text(text):
            raise ValueError(f"the column {self.options.field!r} holds {text}, not text")
        return {name: schema.field(name).type for name in self.options.columns}

    def spans(self) -> list[Span]:
        self.types()  # a wrong column is reported before any work is done
        with self._opened() as file:
            sizes = [file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)]
        spans, start, size, total = [], 0, 0, max(sum(sizes), 1)
        for stop, group_size in enumerate(sizes, 1):
            size += group_size
            if stop == len(sizes) or size + sizes[stop] > self.options.shard_size:
                spans.append(Span(start, stop, self.file.size * size // total))
                start, size = stop, 0
        return spans

    def blocks(self, span: Span) -> Iterator[Block]:
        with self._opened() as file:
            groups = range(span.start, span.stop)
            rows = sum(file.metadata.row_group(group).num_rows for group in groups)
            line = 0
            for table in self._tables(file, groups):
                yield Block(table, line, len(table), table.nbytes, span.stored * len(table) // rows)
                line += len(table)

    def _tables(self, file: pq.ParquetFile, groups: range) -> Iterator[pa.Table]:
        batches, size, wanted = [], 0, self.options.block_size
        for group in groups:
            about = file.metadata.row_group(group)
            rows = min(_MOST_ROWS, 1 + wanted * about.num_rows // max(about.total_byte_size, 1))
            for batch in file.iter_batches(rows, [group], self.options.columns, use_threads=False):
                batches.append(batch)
                size += batch.nbytes
                if size >= wanted:
                    yield pa.Table.from_batches(batches)
                    batches, size = [], 0
        if batches:
            yield pa.Table.from_batches(batches)

    def table(self, block: Block, schema: pa.Schema) -> pa.Table:
        table = block.data.select(schema.names).cast(schema)
        table.validate(full=True)  # Parquet's reader does not check that strings are UTF-8
        if not all(_casts_exactly(block.data[each.name].type, each.type) for each in schema):
            raise ValueError("the cast may have changed a kept value")
        return table

    def records(self, block: Block) -> Iterator[tuple[int, pa.Table]]:
        return ((block.line + row, block.data.slice(row, 1)) for row in range(block.lines))

    def parse(self, record: pa.Table) -> dict[str, Any]:
        row: dict[str, Any] = record.to_pylist()[0]
        text = row[self.options.field]
        return row | {self.options.field: text.decode()} if isinstance(text, bytes) else row


def _holds_text(type: pa.DataType) -> bool:
    return (type.value_type if pa.types.is_dictionary(type) else type) in _TEXT_TYPES


def _casts_exactly(found: pa.DataType, wanted: pa.DataType) -> bool:
    """Without a word, Arrow makes 7 of "007", rounds floats and drops the keys of an object."""
    kinds = _holds_text, pa.types.is_integer
    return found in (wanted, pa.null()) or any(kind(found) and kind(wanted) for kind in kinds)
