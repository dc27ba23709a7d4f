"""JSON Lines: one object on each line."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from isotok.corpus.readers.base import BadRow, Block
from isotok.corpus.readers.lines import LineReader, require_utf8

_SAMPLE_BYTES = 2**20


class JsonReader(LineReader):
    def types(self) -> dict[str, pa.DataType]:
        """Not by Arrow's JSON reader, which would make timestamps of strings that look so."""
        values: dict[str, list[Any]] = {}
        for row in self._first_rows():
            for name in row.keys() & self.options.keep:
                values.setdefault(name, []).append(row[name])
        return {name: _type_of(column) for name, column in values.items()}

    def _first_rows(self) -> Iterator[dict[str, Any]]:
        """The bad ones are left for the run to report."""
        with suppress(BadRow):
            for block in islice(self.lines_of(self.whole_file(), _SAMPLE_BYTES), 1):
                for _, record in self.records(block):
                    with suppress(ValueError):
                        yield self.parse(record)

    def table(self, block: Block, schema: pa.Schema) -> pa.Table:
        # Arrow pays no heed to lines. But "}" before "{" cannot stand inside an object.
        joint = b"}\r\n{" if block.data.endswith(b"\r\n") else b"}\n{"
        if not block.data.startswith(b"{") or block.lines != block.data.count(joint) + 1:
            raise ValueError("perhaps not one object on each line")
        require_utf8(block)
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
        table.select(self.options.keep).validate(full=True)  # for half of a surrogate pair
        return table

    def parse(self, record: bytes) -> dict[str, Any]:
        try:
            row = json.loads(record.decode("utf-8-sig"))  # joined files have marks in the middle
        except json.JSONDecodeError as error:
            problem = f"invalid JSON at column {error.pos + 1}: {error.msg.removesuffix(' at')}"
            raise ValueError(f"{problem}; each line must be one JSON object") from None
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        if not isinstance(row, dict):
            raise ValueError("each line must be one JSON object, and this is another value")
        return row


def _type_of(values: list[Any]) -> pa.DataType:
    """The type that holds them all, or else that of the first; the others are then bad rows."""
    for sample in values, [value for value in values if value is not None][:1]:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            return pa.array(sample).type
    return pa.string()
