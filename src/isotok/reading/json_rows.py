"""JSON objects as rows: one on each line, or the items of an array."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any, BinaryIO

from isotok.errors import json_fault
from isotok.reading.base import BadRow, Block, GoodRow, Span
from isotok.reading.files import HEAD_BYTES
from isotok.reading.json_values import DECODER, TOO_DEEP, Item, items
from isotok.reading.lines import LineReader, blocks_of_lines
from isotok.reading.parsed import Parsed, blocks_of_rows

try:
    from isotok._kernel import read_json_lines
except ImportError:

    def read_json_lines(lines: bytes, field: bytes, /) -> list[bytes] | None:
        return None


_INDENTED_OBJECT = rb'\{[ \t]*[\r\n]\s*"'
_ARRAY_OF_OBJECTS = rb"\[\s*(?:[{\]]|\Z)"
_A_LINE_AMONG_OTHERS = rb"\[[^\r\n]*\][ \t]*[\r\n]\s*[\[{]"


class JsonReader(LineReader):
    def is_by_line(self, head: bytes) -> bool:
        array = rb"\[" if self.file.suffix == ".json" else _ARRAY_OF_OBJECTS
        spread = rb"\s*(?:%b|(?!%b)%b)" % (_INDENTED_OBJECT, _A_LINE_AMONG_OTHERS, array)
        return not re.match(spread, head[:HEAD_BYTES].removeprefix(BOM_UTF8))

    def spans(self, size: int) -> list[Span]:
        return super().spans(size) if self.is_by_line(self.file.head()) else [self.whole_file()]

    def blocks(self, span: Span, size: int) -> Iterator[Block]:
        with self.file.open() as opened:
            if span.start or self.is_by_line(opened.stream.peek()):
                yield from blocks_of_lines(opened, span, size)
            else:
                yield from blocks_of_rows(self._parsed(opened.stream), size, opened.stored_so_far)

    def rows(self, block: Block) -> Iterator[GoodRow | BadRow]:
        yield from super().rows(block) if isinstance(block.data, bytes) else block.data

    def texts_at_once(self, block: Block) -> list[bytes] | None:
        if not isinstance(block.data, bytes):
            return None
        return read_json_lines(block.data, self.field.encode(errors="surrogatepass"))

    def parse(self, line: bytes) -> dict[str, Any]:
        try:
            row = DECODER.decode(line.decode("utf-8-sig"))  # joined files have marks in the middle
        except json.JSONDecodeError as error:
            at, cause = json_fault(error)
            problem = f"invalid JSON at column {at + 1}: {cause}"
            raise ValueError(f"{problem}; each line must be one JSON object") from None
        except RecursionError:
            raise ValueError(TOO_DEEP) from None
        if not isinstance(row, dict):
            raise ValueError("each line must be one JSON object, and this is another value")
        return row

    def _parsed(self, stream: BinaryIO) -> Iterator[Parsed]:
        line = 0
        for number, item in enumerate(items(stream), start=1):
            if isinstance(row := self._row_of(item), BadRow):  # all may be on one line
                row = BadRow(row.line, f"item {number:,}: {row.problem}")
            yield Parsed(row, item.last_line - line, len(item.data))
            line = item.last_line

    def _row_of(self, item: Item) -> GoodRow | BadRow:
        try:
            item.data.decode()
        except UnicodeDecodeError as error:
            return BadRow.of(item.line, error)
        if not isinstance(item.value, dict):
            return BadRow(item.line, "each item must be a JSON object, and this is another value")
        return self.row(item.line, item.value)
