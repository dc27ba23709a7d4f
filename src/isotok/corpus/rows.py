"""Encode a block, and set its bad rows aside."""

import reprlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa

from isotok.corpus.encoder import Encoded, Encoder
from isotok.corpus.readers.base import BadRow, Block, Reader


class Outcome(NamedTuple):
    encoded: Encoded
    bad_rows: list[BadRow]


def encode_block(reader: Reader, block: Block, schema: pa.Schema, encoder: Encoder) -> Outcome:
    with suppress(ValueError, pa.ArrowException):
        table = reader.table(block, schema)
        if not table[0].null_count:
            return Outcome(encoder.encode(table), [])

    rows, bad_rows = {}, []
    for line, record in reader.records(block):
        try:
            rows[line] = _checked(reader.parse(record), schema)
        except ValueError as error:
            bad_rows.append(BadRow.of(line, error))

    def encode(*chosen: dict[str, Any]) -> Encoded:
        return encoder.encode(pa.Table.from_pylist(list(chosen), schema))

    with suppress(ValueError):
        return Outcome(encode(*rows.values()), bad_rows)
    for line, row in list(rows.items()):  # a tokenizer can refuse a text, as for want of an unk
        try:
            encode(row)
        except ValueError as error:
            bad_rows.append(BadRow(line, f"cannot be encoded: {error}"))
            del rows[line]
    return Outcome(encode(*rows.values()), sorted(bad_rows, key=lambda row: row.line))


def _checked(row: Mapping[str, Any], schema: pa.Schema) -> dict[str, Any]:
    """The wanted values of `row`. The text must be there; a kept field may be null."""
    field, *kept = schema.names
    if field not in row:
        raise ValueError(f"the field {field!r} is missing; the row has {reprlib.repr(list(row))}")
    if not isinstance(text := row[field], str):
        found = "null" if text is None else reprlib.repr(text)
        raise ValueError(f"the field {field!r} is {found}, not text")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        half = f"U+{ord(text[error.start]):04X}"
        raise ValueError(f"the field {field!r} has half of a surrogate pair, {half}") from None
    for name in kept:
        if not _fits(row.get(name), type := schema.field(name).type):
            found = reprlib.repr(row[name])
            raise ValueError(f"the field {name!r} is {found}, but the first rows made it {type}")
    return {name: row.get(name) for name in schema.names}


def _fits(value: Any, type: pa.DataType) -> bool:
    try:
        return _survived(value, pa.scalar(value, type).as_py())
    except (pa.ArrowException, OverflowError, ValueError, TypeError):
        return False


def _survived(value: Any, stored: Any) -> bool:
    """Arrow drops unknown keys and cuts off fractions without a word."""
    if isinstance(value, dict):
        return isinstance(stored, dict) and all(
            _survived(v, stored.get(k)) for k, v in value.items()
        )
    if isinstance(value, list):
        return isinstance(stored, list) and all(map(_survived, value, stored))
    return bool(value == stored or value != value)  # NaN
