"""Plain text: each line that is not empty is a document."""

import pyarrow as pa
import pyarrow.compute as pc

from isotok.corpus.readers.base import Block
from isotok.corpus.readers.lines import LineReader


class TextReader(LineReader):
    def types(self) -> dict[str, pa.DataType]:
        return {}

    def table(self, block: Block, schema: pa.Schema) -> pa.Table:
        whole = pa.array([block.data.replace(b"\r\n", b"\n")], pa.binary())
        lines = pc.split_pattern(whole, "\n").flatten()
        texts = lines.filter(pc.binary_length(lines).cast(pa.bool_())).cast(pa.string())
        others = [pa.nulls(len(texts), type) for type in schema.types[1:]]
        return pa.table([texts, *others], schema=schema)

    def parse(self, record: bytes) -> dict[str, str]:
        return {self.options.field: record.decode()}
