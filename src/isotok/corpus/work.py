"""One unit of work, as a thread or a Ray task does it."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from isotok.chunking.ids import ChunkIds
from isotok.corpus import lengths, writers
from isotok.corpus.encoder import Encoder
from isotok.corpus.folder import Folder, Record, bad_rows_of
from isotok.corpus.options import CHUNK_ID, Options
from isotok.corpus.rows import Outcome, Piece, encode_pieces
from isotok.corpus.units import Unit
from isotok.importing import import_lock
from isotok.reading.base import BadRow
from isotok.reading.readers import reader_of
from isotok.tokenizer import Tokenizer

COUNTS = ("documents", "rows", "tokens", "text_bytes", "bad_rows")
CHAT_COUNTS = ("trained_tokens", "cut_rows")

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # such as `map`
Encode = Callable[[Sequence[Piece]], Outcome]


class Stopped(Exception):
    """By a bad row, whose `line` counts from 0 at the start of that `part` of the unit."""

    def __init__(self, part: int, line: int, problem: str, can_skip: bool) -> None:
        super().__init__(part, line, problem, can_skip)  # keeps the error picklable
        self.part, self.line, self.problem, self.can_skip = part, line, problem, can_skip


class _Batch(NamedTuple):
    """What is encoded in one call: one block, or those of many small files."""

    shard: str
    pieces: list[Piece]


class _Done(NamedTuple):
    shard: str
    lines: list[tuple[int, int]]  # each number after its part
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Job:
    folder: Folder
    options: Options
    schema: pa.Schema
    adds_paths: bool  # as a column after those of the schema
    megatron_type: str | None

    def encoder(self, tok: Tokenizer) -> Encode:
        if not self.options.chat:
            encoder = Encoder(tok, self.options)
            return lambda pieces: encode_pieces(pieces, self.schema, self.adds_paths, encoder)
        with import_lock:
            from isotok.corpus.chats import ChatEncoder

        return partial(ChatEncoder(tok, self.options).encode, schema=self.schema)

    def work(
        self,
        unit: Unit,
        encoder: Encode,
        mapper: Mapper = map,
        advance: Callable[[int], object] = lambda stored: None,
    ) -> list[Record]:
        """Write the shards that `unit` still lacks, and give the receipts of all of them.

        `mapper` runs the encoding of the blocks. `advance` is told of the bytes of each.
        """
        shards: dict[str, Record | None] = {}
        has_ids = self.options.has_chunk_ids  # then no shard can be made without those before it

        def unfinished() -> Iterator[_Batch]:
            for batch in self._batches(unit):
                if batch.shard not in shards:
                    shards[batch.shard] = (
                        None if has_ids else self.folder.finished_shard(batch.shard)
                    )
                advance(sum(piece.block.stored for piece in batch.pieces))
                if shards[batch.shard] is None:
                    yield batch

        def encode(batch: _Batch) -> _Done:
            outcome = encoder(batch.pieces)
            return _Done(batch.shard, [(p.part, p.block.lines) for p in batch.pieces], outcome)

        encoded = mapper(encode, unfinished())
        if has_ids:
            encoded = _with_chunk_ids(encoded, unit)
        for shard, done in groupby(encoded, lambda done: done.shard):
            shards[shard] = self._write(shard, done)
        self.folder.write_receipt(unit.name, {"shards": list(shards)})
        return list(filter(None, shards.values()))

    def _batches(self, unit: Unit) -> Iterator[_Batch]:
        shard_size, size, start = self.options.shard_size, 0, 0
        pieces: list[Piece] = []
        for piece in self._pieces(unit):
            pieces.append(piece)
            size += piece.block.size
            if size - start >= self.options.block_size or size // shard_size > start // shard_size:
                yield _Batch(f"{unit.name}-{start // shard_size:06}", pieces)
                pieces, start = [], size
        if pieces:
            yield _Batch(f"{unit.name}-{start // shard_size:06}", pieces)

    def _pieces(self, unit: Unit) -> Iterator[Piece]:
        for part, (file, span) in enumerate(unit.parts):
            if file.reason:
                continue
            reader = reader_of(file, self.options.field, self.options.keep)
            try:
                with file.named_in_errors():
                    for block in reader.blocks(span, self.options.block_size):
                        yield Piece(part, reader, block)
            except BadRow as row:
                raise Stopped(part, row.line, row.problem, can_skip=False) from None

    def _write(self, shard: str, done: Iterable[_Done]) -> Record:
        counts, lines = Counter(dict.fromkeys(COUNTS, 0)), Counter[int]()
        sizes = Counter[int]()

        def measured(table: pa.Table) -> pa.Table:
            sizes.update(lengths.counted(table))
            return table

        listing = (
            self.folder.writing(bad_rows_of(shard)) if self.options.skip_bad else nullcontext()
        )
        with listing as bad_rows:
            tallied = (self._tally(each, counts, lines, bad_rows) for each in done)
            tables = map(measured, filter(len, tallied))
            if self.megatron_type:
                files = writers.write_megatron(self.folder, shard, tables, self.megatron_type)
            else:
                files = writers.write_parquet(self.folder, shard, tables)
        if not files:
            counts["rows"] = 0
        receipt = {"name": shard, "lines": lines.total(), "parts": list(lines.items()), **counts}
        receipt |= {"files": files, "lengths": lengths.condensed(sizes) if files else []}
        self.folder.write_receipt(shard, receipt)
        return receipt

    def _tally(
        self, done: _Done, counts: Counter[str], lines: Counter[int], bad_rows: BinaryIO | None
    ) -> pa.Table:
        """The block's table, once it is counted and its bad rows are listed or raised."""
        (table, documents, tokens, text_bytes, of_chats), bad, _ = done.outcome
        for part, row in bad:
            if bad_rows is None:
                raise Stopped(part, row.line, row.problem, can_skip=True)
            bad_rows.write(json.dumps([row.line, row.problem, part]).encode() + b"\n")
        if self.options.chunk is not None:
            numbers = pa.array(table["document"].to_numpy() + counts["documents"])
            table = table.set_column(table.schema.get_field_index("document"), "document", numbers)
        for part, count in done.lines:
            lines[part] += count
        counts.update(of_chats, documents=documents, rows=len(table))
        counts.update(tokens=tokens, text_bytes=text_bytes, bad_rows=len(bad))
        return table


def _with_chunk_ids(batches: Iterable[_Done], unit: Unit) -> Iterator[_Done]:
    current, ids = -1, ChunkIds("")
    for done in batches:
        encoded, _, documents = done.outcome
        counts = zip(done.lines, documents, strict=True)
        parts = [part for (part, _), count in counts for _ in range(count)]
        table, column = encoded.table, []
        for row in table.select(["document", CHUNK_ID]).to_pylist():
            if (part := parts[row["document"]]) != current:
                current, ids = part, ChunkIds(unit.parts[part].file.within)
            column.append(ids.next(row[CHUNK_ID]))
        place = table.schema.get_field_index(CHUNK_ID)
        table = table.set_column(place, CHUNK_ID, pa.array(column, pa.string()))
        yield done._replace(outcome=done.outcome._replace(encoded=encoded._replace(table=table)))
