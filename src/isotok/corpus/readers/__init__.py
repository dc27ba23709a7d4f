"""One reader for each kind of input."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from isotok.corpus.inputs import Input
from isotok.corpus.options import Options
from isotok.corpus.readers.base import Reader
from isotok.corpus.readers.csv import CsvReader
from isotok.corpus.readers.jsonl import JsonReader
from isotok.corpus.readers.parquet import ParquetReader
from isotok.corpus.readers.text import TextReader

_READERS: dict[str, type[Reader]] = {
    "jsonl": JsonReader,
    "csv": CsvReader,
    "text": TextReader,
    "parquet": ParquetReader,
}


def reader_of(file: Input, options: Options) -> Reader:
    return _READERS[file.kind](file, options)


def common_schema(files: Sequence[Input], options: Options) -> pa.Schema:
    """All shards need the same columns. Each has the type of the first file that shows one."""
    types = dict.fromkeys(options.columns) | {options.field: pa.string()}
    for file in files:
        unknown = [name for name, type in types.items() if type in (None, pa.null())]
        if not unknown:
            break
        reader = reader_of(file, options)
        with reader.naming_the_file():
            types |= {name: type for name, type in reader.types().items() if name in unknown}
    for name, type in types.items():
        if type is None:
            raise ValueError(f"cannot keep {name!r}: no input has it in its first rows")
        try:
            pq.ParquetWriter(pa.BufferOutputStream(), pa.schema({name: type})).close()
        except pa.ArrowException:  # such as for an object with no keys
            problem = f"the first rows make it {type}, which Parquet cannot hold"
            raise ValueError(f"cannot keep {name!r}: {problem}") from None
    as_text = pa.null(), pa.string_view()  # Arrow cannot repeat the rows of a view, for chunks
    return pa.schema({name: pa.string() if t in as_text else t for name, t in types.items()})
