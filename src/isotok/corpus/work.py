"""One unit of work, as a thread or a Ray task does it."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from isotok.corpus import writers
from isotok.corpus.encoder import Encoder
from isotok.corpus.folder import Folder, Record, bad_rows_of
from isotok.corpus.options import Options
from isotok.corpus.rows import Outcome, encode_block
from isotok.reading.base import BadRow, Block, Reader, Span
from isotok.reading.files import File
from isotok.reading.readers import reader_of

COUNTS = ("documents", "rows", "tokens", "text_bytes", "bad_rows")

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # such as `map`


class Unit(NamedTuple):
    name: str
    file: File
    span: Span


class SkippableRow(BadRow):
    """One that stopped the run only for want of --skip-bad."""


class _Done(NamedTuple):
    shard: str
    block: Block
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Job:
    folder: Folder
    options: Options
    schema: pa.Schema
    megatron_type: str | None

    def work(
        self,
        unit: Unit,
        encoder: Encoder,
        mapper: Mapper = map,
        advance: Callable[[int], object] = lambda stored: None,
    ) -> list[Record]:
        """Write the shards that `unit` still lacks, and give the receipts of all of them.

        `mapper` runs the encoding of the blocks. `advance` is told of the bytes of each.
        """
        reader = reader_of(unit.file, self.options.field, self.options.keep)
        shards: dict[str, Record | None] = {}

        def unfinished() -> Iterator[tuple[str, Block]]:
            for shard, block in self._blocks(reader, unit):
                if shard not in shards:
                    shards[shard] = self.folder.finished_shard(shard)
                advance(block.stored)
                if shards[shard] is None:
                    yield shard, block

        def encode(task: tuple[str, Block]) -> _Done:
            shard, block = task
            outcome = encode_block(reader, block, self.schema, encoder)
            return _Done(shard, block._replace(data=None), outcome)

        for shard, done in groupby(mapper(encode, unfinished()), lambda done: done.shard):
            shards[shard] = self._write(shard, done)
        self.folder.write_receipt(unit.name, {"shards": list(shards)})
        return list(filter(None, shards.values()))

    def _blocks(self, reader: Reader, unit: Unit) -> Iterator[tuple[str, Block]]:
        """Each block, after the name of its shard."""
        size = 0
        with unit.file.named_in_errors():
            for block in reader.blocks(unit.span, self.options.block_size):
                yield f"{unit.name}-{size // self.options.shard_size:06}", block
                size += block.size

    def _write(self, shard: str, done: Iterable[_Done]) -> Record:
        counts = Counter(dict.fromkeys(("lines", *COUNTS), 0))
        listing = (
            self.folder.writing(bad_rows_of(shard)) if self.options.skip_bad else nullcontext()
        )
        with listing as bad_rows:
            tallied = (self._tally(each, counts, bad_rows) for each in done)
            tables: Iterator[pa.Table] = filter(len, tallied)
            if self.megatron_type:
                names = writers.write_megatron(self.folder, shard, tables, self.megatron_type)
            else:
                names = writers.write_parquet(self.folder, shard, tables)
        if not names:
            counts["rows"] = 0
        receipt = {"name": shard, **counts, "files": [self.folder.describe(name) for name in names]}
        self.folder.write_receipt(shard, receipt)
        return receipt

    def _tally(self, done: _Done, counts: Counter[str], bad_rows: BinaryIO | None) -> pa.Table:
        """The block's table, once it is counted and its bad rows are listed or raised."""
        (table, documents, tokens, text_bytes), bad = done.outcome
        for row in bad:
            if bad_rows is None:
                raise SkippableRow(row.line, row.problem)
            bad_rows.write(json.dumps([row.line, row.problem]).encode() + b"\n")
        if self.options.chunk is not None:
            numbers = pc.add(table["document"], counts["documents"])
            table = table.set_column(table.schema.get_field_index("document"), "document", numbers)
        counts.update(lines=done.block.lines, documents=documents, rows=len(table))
        counts.update(tokens=tokens, text_bytes=text_bytes, bad_rows=len(bad))
        return table
