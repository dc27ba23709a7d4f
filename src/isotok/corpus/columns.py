"""The one type that a kept column has in all shards."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from isotok.corpus.fitting import MISFIT, fields_of
from isotok.corpus.options import Options
from isotok.reading.base import BadRow, GoodRow, Reader
from isotok.reading.files import File, Kind
from isotok.reading.parquet import ParquetReader
from isotok.reading.readers import reader_of

_SAMPLE_BYTES = 2**20


def common_schema(files: Sequence[File], options: Options) -> pa.Schema:
    """Each column has the type of the first file that shows one."""
    types = dict.fromkeys(options.columns) | {options.field: pa.string()}
    for file in files:
        unknown = [name for name, type in types.items() if type in (None, pa.null())]
        if not unknown:
            break
        with file.named_in_errors():
            shown = _types_in(reader_of(file, options.field, options.keep))
        types |= {name: type for name, type in shown.items() if name in unknown}
    for name, type in types.items():
        if type is None:
            raise ValueError(f"cannot keep {name!r}: no input has it in its first rows")
        try:
            pq.ParquetWriter(pa.BufferOutputStream(), pa.schema({name: type})).close()
        except pa.ArrowException:  # such as for an object with no keys
            problem = f"the first rows make it {type}, which Parquet cannot hold"
            raise ValueError(f"cannot keep {name!r}: {problem}") from None
    return pa.schema({n: pa.string() if t == pa.null() else _plain(t) for n, t in types.items()})


def _types_in(reader: Reader) -> Mapping[str, pa.DataType]:
    """Not by Arrow's JSON reader, which would make timestamps of strings that look so."""
    if isinstance(reader, ParquetReader):
        return reader.types()
    if reader.file.kind is Kind.TABLE:
        return dict.fromkeys(reader.columns if reader.file.size else (), pa.string())
    values: dict[str, list[Any]] = {}
    with suppress(BadRow):  # the run will report it
        for block in islice(reader.blocks(reader.whole_file(), _SAMPLE_BYTES), 1):
            for row in (row for row in reader.rows(block) if isinstance(row, GoodRow)):
                for name in row.values.keys() & reader.columns:
                    values.setdefault(name, []).append(row.values[name])
    return {name: _type_of(column) for name, column in values.items()}


def _type_of(values: list[Any]) -> pa.DataType:
    """The type that holds them all, or else that of the first; the others are then bad rows."""
    for sample in values, [value for value in values if value is not None][:1]:
        with suppress(*MISFIT):
            return pa.array(sample).type
    return pa.string()


def _plain(type: pa.DataType) -> pa.DataType:
    """Arrow can neither pick rows from views of strings, nor write all that holds one."""
    if type in (views := {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}):
        return views[type]
    fields = [field.with_type(_plain(field.type)) for field in fields_of(type)]
    if fields == fields_of(type):
        return type
    if pa.types.is_map(type):
        return pa.map_(*fields[0].type)
    return pa.struct(fields) if pa.types.is_struct(type) else pa.list_(*fields)
