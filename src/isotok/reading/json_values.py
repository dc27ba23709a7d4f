"""Stream JSON whose rows are not lines: one array, or indented objects one after another."""

import codecs
import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, BinaryIO, NamedTuple

from isotok.errors import json_fault
from isotok.reading.base import LONGEST_ROW, TOO_LONG, BadRow

TOO_DEEP = "the JSON is nested too deeply"
_READ_BYTES = 2**16
_SPACE = re.compile(r"[ \t\r\n]*")
_MARGIN = 16  # nearer to the end of what is read, a number or an escape may be cut off


def _number(spelling: str) -> float | Decimal:
    """`1e400` is not infinity."""
    try:
        return value if math.isfinite(value := float(spelling)) else Decimal(spelling)
    except InvalidOperation:
        raise ValueError("a number has too large an exponent") from None


DECODER = json.JSONDecoder(parse_float=_number)


class Item(NamedTuple):
    value: Any
    data: bytes  # as it stands in the file
    line: int
    last_line: int


def items(stream: BinaryIO) -> Iterator[Item]:
    text = _Text(stream)
    if not text.take("["):
        while text.peek():
            yield text.item()
        return
    is_closed = text.take("]")
    while not is_closed:
        yield text.item()
        if not (is_closed := text.take("]")) and not text.take(","):
            problem = "expected a comma or ]" if text.peek() else "the array is not closed"
            raise BadRow(text.line, f"invalid JSON: {problem}")
        if not is_closed and text.peek() == "]":
            raise BadRow(text.line, "invalid JSON: a comma after the last item")
    if text.peek():
        raise BadRow(text.line, "invalid JSON: more follows the end of the array")


class _Text:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
        self._buffer, self._at, self.line = "", 0, 0

    def _read_more(self) -> bool:
        """As much again, so that a long item is not parsed too often."""
        rest = self._buffer[self._at :]
        if len(rest) >= LONGEST_ROW:
            raise BadRow(self.line, TOO_LONG)
        data = self._stream.read(max(_READ_BYTES, len(rest)))
        self._buffer, self._at = rest + self._decoder.decode(data, final=not data), 0
        return len(self._buffer) > len(rest) or bool(data)

    def _pass(self, length: int) -> str:
        passed = self._buffer[self._at : self._at + length]
        self._at += length
        self.line += passed.count("\n") or passed.count("\r")
        return passed

    def peek(self) -> str:
        """The next character that is no space, or none at the end."""
        while True:
            space: Any = _SPACE.match(self._buffer, self._at)
            if space.end() < len(self._buffer) or not self._read_more():
                self._pass(len(space[0]))
                return self._buffer[self._at : self._at + 1]

    def take(self, character: str) -> bool:
        return self.peek() == character and bool(self._pass(1))

    def item(self) -> Item:
        self.peek()
        line = self.line
        value, length = self._value()
        return Item(value, self._pass(length).encode(errors="surrogateescape"), line, self.line)

    def _value(self) -> tuple[Any, int]:
        while True:
            start, sure = self._at, len(self._buffer) - _MARGIN
            try:
                value, end = DECODER.raw_decode(self._buffer, start)
                if end < sure or not self._read_more():
                    return value, end - start
            except json.JSONDecodeError as error:
                may_be_cut = error.pos >= sure or error.msg.startswith("Unterminated")
                if not (may_be_cut and self._read_more()):
                    at, cause = json_fault(error)
                    self._pass(at - start)
                    raise BadRow(self.line, f"invalid JSON: {cause}") from None
            except RecursionError:
                raise BadRow(self.line, TOO_DEEP) from None
