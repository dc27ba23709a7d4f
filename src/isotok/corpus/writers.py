"""Write one shard from its tables, and describe its files.

A shard with nothing to hold gets none, as Megatron and `datasets` fail on empty files.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from isotok.corpus.arrays import lengths_in, numbers_in
from isotok.corpus.folder import Folder, Record
from isotok.corpus.options import IDS
from isotok.tokenizer import Tokenizer, runtime_of

_MEGATRON_MAGIC, _MEGATRON_VERSION = b"MMIDIDX\0\0", 1
_MEGATRON_TYPE_CODES = {"<u2": 8, "<i4": 4}
_MEGATRON_HEADER = struct.Struct("<9sQBQQ")
_VALUES_AT_ONCE = 2**16


def write_parquet(folder: Folder, shard: str, tables: Iterator[pa.Table]) -> list[Record]:
    """Plain values under Zstandard are smaller than a dictionary, and every reader knows them."""
    name, first = f"{shard}.parquet", next(tables, None)
    if first is None:
        return []
    with (
        folder.writing(name) as file,
        pq.ParquetWriter(
            file,
            first.schema,
            compression="zstd",
            use_dictionary=False,
            write_statistics=False,
            write_batch_size=_VALUES_AT_ONCE,
        ) as writer,
    ):
        for table in chain([first], tables):
            writer.write_table(table)
    return [file.described(name)]


def megatron_type(tok: Tokenizer) -> str:
    engine = runtime_of(tok).engine
    if (token := engine.token(2**16)) is not None and engine.token_id(token) == 2**16:
        return "<i4"  # which saves listing a large vocabulary
    largest = max([*tok.get_vocab().values(), *tok.encode("")], default=0)
    return "<u2" if largest < 2**16 else "<i4"


def megatron_lengths(index: Path) -> NDArray[np.int32]:
    with index.open("rb") as file:
        *_, count, _ = _MEGATRON_HEADER.unpack(file.read(_MEGATRON_HEADER.size))
        return np.frombuffer(file.read(4 * count), "<i4")


def write_megatron(
    folder: Folder, shard: str, tables: Iterable[pa.Table], type: str
) -> list[Record]:
    """Each document is one sequence, as Megatron's preprocessing makes it by default."""
    names, parts = [f"{shard}.bin", f"{shard}.idx"], []
    arrays = (rows for table in tables for rows in table[IDS].chunks)
    for first in arrays:
        if len(numbers_in(first)):
            break
        parts.append(lengths_in(first))
    else:
        return []
    with folder.writing(names[1]) as index, folder.writing(names[0]) as data:
        for rows in chain([first], arrays):
            data.write(numbers_in(rows).astype(type, copy=False).data)
            parts.append(lengths_in(rows))
        lengths = np.concatenate(parts, dtype="<i4")
        starts = (np.cumsum(lengths, dtype="<i8") - lengths) * np.dtype(type).itemsize
        count, code = len(lengths), _MEGATRON_TYPE_CODES[type]
        header = _MEGATRON_MAGIC, _MEGATRON_VERSION, code, count, count + 1
        index.write(_MEGATRON_HEADER.pack(*header))
        for column in lengths, starts, np.arange(count + 1, dtype="<i8"):
            index.write(column.data)
        index.flush()  # a full disk must show before the first of the two gets its name
    return [data.described(names[0]), index.described(names[1])]
