"""Have Arrow parse a block of lines. Raises one of MISFIT unless that gives what Python would."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from isotok.corpus.fitting import fields_of
from isotok.reading.base import Block

_JSON_TYPES = pa.null(), pa.bool_(), pa.int64(), pa.float64(), pa.string()
_EXACT_INTEGERS = 2.0**53  # a float holds all that are smaller


def text_lines(data: bytes, schema: pa.Schema) -> pa.Table:
    whole = pa.array([data.replace(b"\r", b"\n")], pa.binary())
    lines = pc.split_pattern(whole, "\n").flatten().cast(pa.string())
    texts = lines.filter(pc.not_equal(pc.ascii_ltrim_whitespace(lines), ""))
    others = [pa.nulls(len(texts), type) for type in schema.types[1:]]
    return pa.table([texts, *others], schema=schema)


def json_lines(block: Block, schema: pa.Schema) -> pa.Table:
    if not all(map(_is_json, schema.types)):
        raise ValueError("Arrow would convert values, such as a string to a date")
    # Arrow pays no heed to lines. But "}" before "{" cannot stand inside an object.
    joint = b"}\r\n{" if block.data.endswith(b"\r\n") else b"}\n{"
    if not block.data.startswith(b"{") or block.lines != block.data.count(joint) + 1:
        raise ValueError("perhaps not one object on each line")
    pa.array([block.data], pa.binary()).cast(pa.string())  # Arrow checks only what it keeps
    # Ignoring what is not in the schema would drop new keys from a kept object, unnoticed.
    unexpected = "infer" if any(type.num_fields for type in schema.types) else "ignore"
    table = pyarrow.json.read_json(
        pa.BufferReader(block.data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1),
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=unexpected),
    ).select(schema.names)
    if table.schema != schema:
        raise ValueError("a kept object has new keys")
    if len(table) != block.lines:
        raise ValueError("a line has more than one object")
    table.remove_column(0).validate(full=True)  # for half of a surrogate pair
    for floats in (floats for column in table.columns for floats in _floats_in(column)):
        if pc.any(pc.greater_equal(pc.abs(floats), _EXACT_INTEGERS)).as_py():
            raise ValueError("an integer may have been rounded")
    return table


def _is_json(type: pa.DataType) -> bool:
    if pa.types.is_list(type) or pa.types.is_struct(type):
        return all(_is_json(field.type) for field in fields_of(type))
    return type in _JSON_TYPES


def _floats_in(column: pa.ChunkedArray) -> Iterator[pa.ChunkedArray]:
    if pa.types.is_floating(column.type):
        yield column
    elif pa.types.is_list(column.type):
        yield from _floats_in(pc.list_flatten(column))
    elif pa.types.is_struct(column.type):
        for inner in column.flatten():
            yield from _floats_in(inner)
