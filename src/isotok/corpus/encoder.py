"""Turn a table of documents into a table of ids."""

from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from isotok.chunking import Chunk
from isotok.chunking.ids import content_of
from isotok.chunking.names import structure_of
from isotok.corpus import arrays
from isotok.corpus.options import BY_NAME, CHUNK_COLUMNS, CHUNK_ID, IDS, Options
from isotok.reading.whole import FILE
from isotok.tokenizer import Tokenizer, runtime_of

_CONTEXT_TYPES = {
    "headings": pa.list_(pa.string()),
    "lines": pa.list_(pa.int64()),
    **dict.fromkeys(("prefix", "anchor", CHUNK_ID), pa.string()),
}


class Encoded(NamedTuple):
    table: pa.Table
    documents: int
    tokens: int
    text_bytes: int
    of_chats: Mapping[str, int] = {}  # further counts


class Encoder:
    def __init__(self, tok: Tokenizer, options: Options) -> None:
        self._tok, self._options = tok, options
        self._ending = [end_token(tok, options)[1]] if options.eos else []
        empty = dict.fromkeys(options.columns, arrays.strings([b""]))
        self.encode(pa.Table.from_pydict(empty))  # fails for bad options

    def encode(self, documents: pa.Table) -> Encoded:
        texts, chunk = documents[self._options.field], self._options.chunk
        table = self._whole(documents) if chunk is None else self._chunked(documents, chunk)
        tokens, text_bytes = (int(arrays.lengths_in(each).sum()) for each in (table[IDS], texts))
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
        return pa.Table.from_pydict({IDS: arrays.number_lists(ids, bounds, pa.int32())} | kept)

    def _chunked(self, documents: pa.Table, size: int) -> pa.Table:
        """`document` counts from the start of this table. A kept text is that of the chunk.

        `chunk_id` is only its content so far, as the rest depends on the tables before this one.
        """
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
            value = content_of if name == CHUNK_ID else attrgetter(name)
            columns[name] = pa.array(map(value, chunks), _CONTEXT_TYPES[name])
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


def end_token(tok: Tokenizer, options: Options) -> tuple[str, int]:
    """The token that --eos appends, and its id."""
    token = tok.eos_token if options.eos_token is None else options.eos_token
    id = None if token is None else runtime_of(tok).engine.token_id(token)
    if token is not None and id is not None:
        return token, id
    specials = [each.content for each in tok.added_tokens_decoder.values() if each.special]
    listed = ", ".join(map(repr, specials[:8])) + ", ..." * (len(specials) > 8)
    choices = f"its special tokens are {listed}" if specials else "it has no special tokens"
    if options.eos_token is None:
        problem = "--eos needs an end token, and the tokenizer names none; pass --eos-token TOKEN"
    else:
        problem = f"--eos-token is {token!r}, which is no token of this tokenizer"
    raise ValueError(f"{problem} ({choices})")
