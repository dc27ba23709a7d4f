"""Files with a row on each line. A span has the lines that start in its range of bytes."""

from abc import abstractmethod
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from typing import Any

from isotok.reading.base import LONGEST_ROW, TOO_LONG, BadRow, Block, GoodRow, Reader, Span
from isotok.reading.files import Opened


class LineReader(Reader):
    @abstractmethod
    def parse(self, line: bytes) -> Mapping[str, Any]:
        """Its values, or a ValueError that says what is wrong with it."""

    def spans(self, size: int) -> list[Span]:
        if self.file.codec:  # compressed data can only be read from its start
            return [self.whole_file()]
        end = self.file.size
        return [Span(start, start + size, min(size, end - start)) for start in range(0, end, size)]

    def blocks(self, span: Span, size: int) -> Iterator[Block]:
        with self.file.open() as opened:
            yield from blocks_of_lines(opened, span, size)

    def rows(self, block: Block) -> Iterator[GoodRow | BadRow]:
        for number, line in enumerate(block.data.splitlines(), block.line):
            if line.strip():
                try:
                    yield self.row(number, self.parse(line))
                except ValueError as error:
                    yield BadRow.of(number, error)


class TextLineReader(LineReader):
    """Each line that is not blank is a text."""

    def parse(self, line: bytes) -> dict[str, str]:
        return {self.field: line.decode()}


def blocks_of_lines(opened: Opened, span: Span, block_size: int) -> Iterator[Block]:
    """Every block ends in a line feed, and none has the file's byte order mark."""
    stream = opened.stream
    position, line, stored = span.start, 0, span.start
    if position:
        stream.seek(position - 1)
        position += len(stream.readline(span.stop - position + 1)) - 1
    while data := stream.read(max(0, min(block_size, span.stop - position))):
        if not data.endswith(b"\n"):
            rest = stream.readline(LONGEST_ROW)
            if len(rest) == LONGEST_ROW:
                raise BadRow(line + _count_lines(data), TOO_LONG)
            data += rest
        size, before, stored = len(data), stored, min(opened.stored_so_far(), span.stop)
        data = data if position else data.removeprefix(BOM_UTF8)
        data = data if data.endswith(b"\n") else data + b"\n"
        lines = _count_lines(data)
        yield Block(data, line, lines, size, stored - before)
        position, line = position + size, line + lines


def _count_lines(data: bytes) -> int:
    lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    feeds = len(data) - len(data.replace(b"\n", b""))  # `count` would go byte by byte
    return feeds + lone_returns
