"""Turn a table of documents into a table of ids."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isotok.chunking import Chunk
from isotok.chunking.names import structure_of
from isotok.corpus import arrays
from isotok.corpus.options import BY_NAME, CHUNK_COLUMNS, IDS, Options
from isotok.reading.whole import FILE
from isotok.tokenizer import Tokenizer

_CONTEXT_TYPES = {
    "headings": pa.list_(pa.string()),
    "lines": pa.list_(pa.int64()),
    "prefix": pa.string(),
}


class Encoded(NamedTuple):
    table: pa.Table
    documents: int
    tokens: int
    text_bytes: int


class Encoder:
    def __init__(self, tok: Tokenizer, options: Options) -> None:
        self._tok, self._options = tok, options
        self._ending = [_end_token(tok)] if options.eos else []
        empty = dict.fromkeys(options.columns, arrays.strings([b""]))
        self.encode(pa.Table.from_pydict(empty))  # fails for bad options

    def encode(self, documents: pa.Table) -> Encoded:
        texts, chunk = documents[self._options.field], self._options.chunk
        table = self._whole(documents) if chunk is None else self._chunked(documents, chunk)
        tokens = pc.sum(pc.list_value_length(table[IDS]), min_count=0).as_py()
        text_bytes = pc.sum(pc.binary_length(texts), min_count=0).as_py()
        return Encoded(table, len(documents), tokens, text_bytes)

    def _kept(self, documents: pa.Table) -> list[str]:
        """The table may have a column that nobody asked for: the paths of whole files."""
        options = self._options
        return [*options.keep, *documents.column_names[len(options.columns) :]]

    def _whole(self, documents: pa.Table) -> pa.Table:
        options = self._options
        ids, bounds = self._tok.encode_flat(
            documents[options.field], options.add_special_tokens, literal=options.literal
        )
        if self._ending:
            ids = np.insert(ids, bounds[1:], self._ending[0])
            bounds = bounds + np.arange(len(bounds))
        kept = {name: documents[name] for name in self._kept(documents)}
        return pa.Table.from_pydict({IDS: arrays.id_lists(ids, bounds)} | kept)

    def _chunked(self, documents: pa.Table, size: int) -> pa.Table:
        """`document` counts from the start of this table. A kept text is that of the chunk."""
        options, room = self._options, size - len(self._ending)
        owners, chunks = [], []
        texts = documents[options.field].to_pylist()
        has_paths = FILE in documents.column_names and documents[FILE].type == pa.string()
        paths = documents[FILE].to_pylist() if has_paths else [None] * len(texts)
        for document, (text, path) in enumerate(zip(texts, paths, strict=True)):
            found = self._chunks_of(text, path, room)
            owners += [document] * len(found)
            chunks += found
        places = owners, [chunk.start for chunk in chunks], [chunk.end for chunk in chunks]
        ids = [[*chunk.input_ids, *self._ending] for chunk in chunks]
        columns = {IDS: pa.array(ids, pa.list_(pa.int32()))}
        for name, values in zip(CHUNK_COLUMNS, places, strict=True):
            columns[name] = pa.array(values, pa.int64())
        for name in options.context_columns:
            columns[name] = pa.array([getattr(c, name) for c in chunks], _CONTEXT_TYPES[name])
        for name in self._kept(documents):
            if name == options.field:
                columns[name] = pa.array([chunk.text for chunk in chunks], pa.string())
            else:
                columns[name] = documents[name].take(pa.array(owners, pa.int64()))
        return pa.table(columns)

    def _chunks_of(self, text: str, path: str | None, room: int) -> list[Chunk]:
        """`path` is that of the document, where a whole file is one."""
        options = self._options
        structure = structure_of(path or "") if options.structure == BY_NAME else options.structure
        return self._tok.chunk(
            text,
            room,
            options.overlap,
            literal=options.literal,
            structure=structure or "text",
            prefix_headings=options.prefix_headings,
        )


def _end_token(tok: Tokenizer) -> int:
    if tok.eos_token_id is None:
        raise ValueError("--eos needs an end token; set eos_token in tokenizer_config.json")
    return tok.eos_token_id
