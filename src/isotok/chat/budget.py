"""The time and the room that one rendering may take. Both grow with the size of its input."""

import math
import re
import time
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

SECONDS = 2.0  # of processor time
CHARACTERS = 1 << 24
_INTEGER_BITS = 1 << 16

# Filters and methods that write as much as a number among their arguments says.
_WIDENING = {
    "batch",
    "center",
    "expandtabs",
    "indent",
    "ljust",
    "generate_lorem_ipsum",
    "rjust",
    "slice",
    "zfill",
}
_GROWING = {*_WIDENING, "**", "*", "join", "replace", "%", "format"}
_SIZED = (str, list, tuple)
_FORMAT_WIDTH = re.compile(r"(?:%[-+ #]*|\{[^{}:]*:[^{}\d]*)\.?(\d{1,20})")


class TemplateLimitError(TemplateError, ValueError):
    """A chat template ran for too long or wrote too much."""


class Budget:
    """Most renderings stay within the fixed part, so the input is measured only past that."""

    def __init__(self, data: Any) -> None:
        self._data, self._is_measured = data, False
        self._seconds, self._characters = SECONDS, CHARACTERS
        self._start = time.thread_time()
        self._next_look = time.monotonic() + self._seconds

    def check_time(self) -> None:
        # Processor time is slow to read, but it cannot pass faster than the clock.
        if time.monotonic() < self._next_look:
            return
        self._allow_for_input()
        left = self._start + self._seconds - time.thread_time()
        if left < 0:
            raise TemplateLimitError(
                f"the chat template was stopped after {self._seconds:.0f} s; does it loop for ever?"
            )
        self._next_look = time.monotonic() + left

    def check_size(self, size: float) -> None:
        if size <= self._characters:
            return
        self._allow_for_input()
        if size > self._characters:
            raise TemplateLimitError(
                f"the chat template was stopped for writing over {self._characters} characters"
            )

    def check_result(self, result: Any) -> None:
        self.check_time()
        if isinstance(result, _SIZED):
            self.check_size(len(result))
        elif isinstance(result, int):
            _check_bits(result.bit_length())

    def check_operation(self, name: str, operands: Sequence[Any]) -> None:
        """Refuse beforehand what would fill the memory in a single step."""
        if name not in _GROWING:
            return
        numbers = [abs(each) for each in operands if isinstance(each, int)]
        sized = [each for each in operands if isinstance(each, _SIZED)]
        if name == "**" and len(numbers) == 2:
            _check_bits((numbers[0].bit_length() - 1) * numbers[1])
        elif name == "*" and numbers and sized:
            self.check_size(numbers[0] * max(len(sized[0]), _measure(sized[0])[1]))
        elif name in _WIDENING:
            self.check_size(max(numbers, default=0))
        elif name == "join":
            self.check_size(math.prod(map(len, sized)))
        elif name == "replace" and len(sized) == 3 and isinstance(sized[1], str):
            self.check_size(sized[0].count(sized[1]) * len(sized[2]))
        elif name in ("%", "format") and operands and isinstance(operands[0], str):
            self.check_size(sum(map(int, _FORMAT_WIDTH.findall(operands[0]))))

    def _allow_for_input(self) -> None:
        if not self._is_measured:
            values, characters = _measure(self._data)
            self._seconds += values / 1e3 + characters / 1e6
            self._characters += 16 * (values + characters)
            self._is_measured = True


def _check_bits(bits: int) -> None:
    if bits > _INTEGER_BITS:
        raise TemplateLimitError("the chat template was stopped for computing a huge number")


def _measure(data: Any) -> tuple[int, int]:
    """How many values and how many characters `data` holds."""
    values, characters, waiting = 0, 0, [data]
    while waiting:
        value = waiting.pop()
        values += 1
        if isinstance(value, str):
            characters += len(value)
        elif isinstance(value, dict):
            waiting.extend(value.values())
        elif isinstance(value, list | tuple):
            waiting.extend(value)
    return values, characters
