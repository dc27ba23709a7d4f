"""Parquet. A span is a run of row groups, and a block is a table of Arrow."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from isotok.reading.base import BadRow, Block, GoodRow, Reader, Span, column_problem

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
        with self.file.store.open(self.file.path) as stored:
            # With a buffer, Arrow reads page by page, however large a row group is.
            file = pq.ParquetFile(stored, buffer_size=2**20, pre_buffer=False)
            self._require_columns(file.schema_arrow)
            yield file

    def _require_columns(self, schema: pa.Schema) -> None:
        for name in self.columns:
            if (times := schema.names.count(name)) != 1:
                raise ValueError(column_problem(name, schema.names, times))
        if not (holds_text(type := schema.field(self.field).type) or self.file.dialect.chats):
            raise ValueError(f"the column {self.field!r} holds {type}, not text")

    def check_encoding(self) -> None:
        """Each text is checked when it is read."""

    def types(self) -> dict[str, pa.DataType]:
        with self._opened() as file:
            return {name: file.schema_arrow.field(name).type for name in self.columns}

    def spans(self, size: int) -> list[Span]:
        with self._opened() as file:
            sizes = [file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)]
        spans, start, filled, total = [], 0, 0, max(sum(sizes), 1)
        for stop, group_size in enumerate(sizes, 1):
            filled += group_size
            if stop == len(sizes) or filled + sizes[stop] > size:
                spans.append(Span(start, stop, self.file.size * filled // total))
                start, filled = stop, 0
        return spans

    def blocks(self, span: Span, size: int) -> Iterator[Block]:
        with self._opened() as file:
            groups = range(file.num_row_groups)[span.start : span.stop]
            rows = sum(file.metadata.row_group(group).num_rows for group in groups)
            line = 0
            for table in self._tables(file, groups, size):
                yield Block(table, line, len(table), table.nbytes, span.stored * len(table) // rows)
                line += len(table)

    def _tables(self, file: pq.ParquetFile, groups: range, wanted: int) -> Iterator[pa.Table]:
        columns = None if self.file.dialect.chats else self.columns
        batches, size = [], 0
        for group in groups:
            about = file.metadata.row_group(group)
            rows = min(_MOST_ROWS, 1 + wanted * about.num_rows // max(about.total_byte_size, 1))
            for batch in file.iter_batches(rows, [group], columns, use_threads=False):
                batches.append(batch)
                size += batch.nbytes
                if size >= wanted:
                    yield pa.Table.from_batches(batches)
                    batches, size = [], 0
        if batches:
            yield pa.Table.from_batches(batches)

    def texts_at_once(self, block: Block) -> pa.ChunkedArray | None:
        texts = block.data[self.field].cast(pa.large_binary())
        return None if texts.null_count else texts

    def rows(self, block: Block) -> Iterator[GoodRow | BadRow]:
        """Other values stay in the block, as Python cannot hold all of them: nanoseconds, say."""
        if self.file.dialect.chats:
            yield from self._chats(block)
            return
        for line, scalar in enumerate(block.data[self.field], block.line):
            try:
                text = scalar.as_py()
                yield self.row(line, {self.field: text.decode() if type(text) is bytes else text})
            except UnicodeDecodeError as error:
                yield BadRow.of(line, error)

    def _chats(self, block: Block) -> Iterator[GoodRow | BadRow]:
        columns = {
            field.name: (block.data[field.name], field.type)
            for field in block.data.schema
            if not pa.types.is_temporal(field.type)
        }
        for index, line in enumerate(range(block.line, block.line + block.lines)):
            try:
                row = {n: _as_json(c[index].as_py(), type) for n, (c, type) in columns.items()}
                yield self.row(line, row)
            except ValueError as error:
                yield BadRow.of(line, error)


def _as_json(value: Any, type: pa.DataType) -> Any:
    """A struct has the keys of all rows, with nulls for those that this one lacked."""
    if value is None:
        return None
    if isinstance(value, dict):
        found = ((key, item) for key, item in value.items() if item is not None)
        return {key: _as_json(item, type.field(key).type) for key, item in found}
    if pa.types.is_map(type):
        return {key: _as_json(item, type.item_type) for key, item in value}
    if isinstance(value, list):
        return [_as_json(item, type.value_type) for item in value]
    return json.loads(value) if getattr(type, "extension_name", "") == "arrow.json" else value


def holds_text(type: pa.DataType) -> bool:
    return (type.value_type if pa.types.is_dictionary(type) else type) in _TEXT_TYPES
