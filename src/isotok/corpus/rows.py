"""Encode a block, and set its bad rows aside."""

import reprlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from isotok.corpus import at_once
from isotok.corpus.encoder import Encoded, Encoder
from isotok.corpus.fitting import MISFIT, fitted
from isotok.reading.base import BadRow, Block, Reader, Row


class Outcome(NamedTuple):
    encoded: Encoded
    bad_rows: list[BadRow]


def encode_block(reader: Reader, block: Block, schema: pa.Schema, encoder: Encoder) -> Outcome:
    if (table := at_once.table_of(reader, block, schema)) is not None:
        with suppress(ValueError):
            return Outcome(encoder.encode(table), [])
    rows = list(reader.rows(block))
    with suppress(ValueError):
        return _encode_rows(rows, block, schema, encoder)
    rows = [_tried(row, block, schema, encoder) if isinstance(row, Row) else row for row in rows]
    return _encode_rows(rows, block, schema, encoder)


def _encode_rows(
    rows: Sequence[Row | BadRow], block: Block, schema: pa.Schema, encoder: Encoder
) -> Outcome:
    table = _table([row for row in rows if isinstance(row, Row)], block, schema)
    return Outcome(encoder.encode(table), [row for row in rows if isinstance(row, BadRow)])


def _tried(row: Row, block: Block, schema: pa.Schema, encoder: Encoder) -> Row | BadRow:
    """A kept value may not fit, and a tokenizer can refuse a text, as for want of an unk."""
    try:
        table = _table([row], block, schema)
    except ValueError as error:
        return BadRow(row.line, str(error))
    try:
        encoder.encode(table)
    except ValueError as error:
        return BadRow(row.line, f"cannot be encoded: {error}")
    return row


def _table(rows: Sequence[Row], block: Block, schema: pa.Schema) -> pa.Table:
    columns = [pa.array([row.text for row in rows], pa.string())]
    for name, type in zip(schema.names[1:], schema.types[1:], strict=True):
        if isinstance(block.data, pa.Table):
            values = _picked(block.data[name], (row.line - block.line for row in rows))
        else:
            values = [row.values.get(name) for row in rows]
        try:
            columns.append(fitted(values, type))
        except MISFIT:
            problem = f"is {_shown(values[0])}, but the first rows made it {type}"
            raise ValueError(f"the field {name!r} {problem}") from None
    return pa.table(columns, schema=schema)


def _picked(column: pa.ChunkedArray, indices: Iterable[int]) -> pa.ChunkedArray:
    """By slices, as `take` does not know every type."""
    parts = []
    for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0]):
        neighbours = [index for _, index in run]
        parts += column.slice(neighbours[0], len(neighbours)).chunks
    return pa.chunked_array(parts, column.type)


def _shown(value: Any) -> str:
    try:
        return reprlib.repr(value.as_py() if isinstance(value, pa.Scalar) else value)
    except MISFIT:
        return f"a {value.type}"
