"""Plain text: each line that is not blank is a document."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from isotok.corpus.readers.base import Block
from isotok.corpus.readers.lines import LineReader


class TextReader(LineReader):
    def types(self) -> dict[str, pa.DataType]:
        return {}

    def table(self, block: Block, schema: pa.Schema) -> pa.Table:
        whole = pa.array([block.data.replace(b"\r", b"\n")], pa.binary())
        lines = pc.split_pattern(whole, "\n").flatten().cast(pa.string())
        texts = lines.filter(pc.not_equal(pc.ascii_ltrim_whitespace(lines), ""))
        others = [pa.nulls(len(texts), type) for type in schema.types[1:]]
        return pa.table([texts, *others], schema=schema)

    def records(self, block: Block) -> Iterator[tuple[int, bytes]]:
        for line, record in super().records(block):
            yield from ((line, text) for text in record.split(b"\r") if text.strip())

    def parse(self, record: bytes) -> dict[str, str]:
        return {self.options.field: record.decode()}
