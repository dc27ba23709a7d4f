"""Encode blocks, and set their bad rows aside."""

import reprlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from isotok.corpus import arrays, at_once
from isotok.corpus.encoder import Encoded, Encoder
from isotok.corpus.fitting import MISFIT, fitted
from isotok.reading.base import BadRow, Block, GoodRow, Reader
from isotok.reading.files import File, Kind
from isotok.reading.whole import FILE, path_of


class Piece(NamedTuple):
    """A block, and where it is from."""

    part: int  # of the unit
    reader: Reader
    block: Block


class Outcome(NamedTuple):
    encoded: Encoded
    bad_rows: list[tuple[int, BadRow]]  # each after its part
    documents: Sequence[int] = ()  # how many each piece had


def encode_pieces(
    pieces: Sequence[Piece], schema: pa.Schema, adds_paths: bool, encoder: Encoder
) -> Outcome:
    def outcome(is_wary: bool) -> Outcome:
        tables, bad_rows = [], []
        for part, reader, block in pieces:
            table, bad = _read(reader, block, schema, encoder if is_wary else None)
            tables.append(_with_path(table, reader.file) if adds_paths else table)
            bad_rows += [(part, row) for row in bad]
        return Outcome(encoder.encode(pa.concat_tables(tables)), bad_rows, list(map(len, tables)))

    with suppress(ValueError):
        return outcome(is_wary=False)
    return outcome(is_wary=True)


def _read(
    reader: Reader, block: Block, schema: pa.Schema, encoder: Encoder | None
) -> tuple[pa.Table, list[BadRow]]:
    """With an encoder, each row is tried alone."""
    if not encoder and (table := at_once.table_of(reader, block, schema)) is not None:
        return table, []
    rows = list(reader.rows(block))
    if encoder:
        rows = [
            _tried(row, reader.file, block, schema, encoder) if isinstance(row, GoodRow) else row
            for row in rows
        ]
    table = table_of([row for row in rows if isinstance(row, GoodRow)], block, schema)
    return table, [row for row in rows if isinstance(row, BadRow)]


def _with_path(table: pa.Table, file: File) -> pa.Table:
    if file.kind is not Kind.TEXT:
        return table.append_column(FILE, pa.nulls(len(table), pa.string()))
    return table.append_column(FILE, arrays.strings([path_of(file).encode()] * len(table)))


def _tried(
    row: GoodRow, file: File, block: Block, schema: pa.Schema, encoder: Encoder
) -> GoodRow | BadRow:
    """A kept value may not fit, and a tokenizer can refuse a text, as for want of an unk."""
    try:
        table = table_of([row], block, schema)
    except ValueError as error:
        return BadRow(row.line, str(error))
    try:
        is_named = file.kind is Kind.TEXT and FILE not in schema.names  # for its structure
        encoder.encode(_with_path(table, file) if is_named else table)
    except ValueError as error:
        return BadRow(row.line, f"cannot be encoded: {error}")
    return row


def table_of(rows: Sequence[GoodRow], block: Block, schema: pa.Schema) -> pa.Table:
    columns = [arrays.strings([row.text.encode() for row in rows])]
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
