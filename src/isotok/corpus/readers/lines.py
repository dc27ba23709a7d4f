"""Read a file in blocks of whole lines. A unit has the lines that start in its range of bytes."""

import io
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator

import pyarrow as pa

from isotok.corpus.readers.base import BadRow, Block, Reader, Span

LONGEST_ROW = 256 * 2**20
TOO_LONG = f"the row is longer than {LONGEST_ROW >> 20} MiB"


def require_utf8(block: Block) -> None:
    """Arrow's readers do not check all of a row, such as the columns that are left out."""
    pa.array([block.data], pa.binary()).cast(pa.string())


class LineReader(Reader):
    def spans(self) -> list[Span]:
        if self.file.codec:  # compressed data can only be read from its start
            return [self.whole_file()]
        size, step = self.file.size, self.options.shard_size
        return [
            Span(start, start + step, min(step, size - start)) for start in range(0, size, step)
        ]

    def whole_file(self) -> Span:
        return Span(0, sys.maxsize, self.file.size)

    def blocks(self, span: Span) -> Iterator[Block]:
        return self.lines_of(span, self.options.block_size)

    def lines_of(self, span: Span, block_size: int) -> Iterator[Block]:
        """Every block ends in a line feed, and none has the file's byte order mark."""
        codec = self.file.codec
        with self.file.filesystem.open_input_file(self.file.path) as raw:
            stream = io.BufferedReader(pa.CompressedInputStream(raw, codec) if codec else raw)
            position, line, stored = span.start, 0, span.start
            if position:
                stream.seek(position - 1)
                position += len(stream.readline(span.stop - position + 1)) - 1
            while data := stream.read(max(0, min(block_size, span.stop - position))):
                if not data.endswith(b"\n"):
                    rest = stream.readline(LONGEST_ROW)
                    if len(rest) == LONGEST_ROW:
                        raise BadRow(line + data.count(b"\n"), TOO_LONG, can_skip=False)
                    data += rest
                size, before, stored = len(data), stored, min(raw.tell(), span.stop)
                data = data if position else data.removeprefix(BOM_UTF8)
                data = data if data.endswith(b"\n") else data + b"\n"
                lines = data.count(b"\n")
                yield Block(data, line, lines, size, stored - before)
                position, line = position + size, line + lines

    def records(self, block: Block) -> Iterator[tuple[int, bytes]]:
        for line, record in enumerate(block.data.split(b"\n"), block.line):
            if record.strip():
                yield line, record.removesuffix(b"\r")
