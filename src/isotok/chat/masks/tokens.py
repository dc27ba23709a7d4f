"""From spans of characters to a mask of tokens."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

_Mask = TypeVar("_Mask", list[int], bytearray)


class Span(NamedTuple):
    """What the assistant wrote, and the room around it in which no other message has text."""

    start: int
    end: int
    floor: int = 0
    ceiling: int = sys.maxsize


def unpacked(offsets: bytes) -> tuple[memoryview, memoryview]:
    """The starts and the ends of `PACKED_OFFSETS`."""
    numbers = memoryview(offsets).cast("I")
    return numbers[::2], numbers[1::2]


def mask_of(offsets: bytes, spans: Iterable[Span], text: str, flags: _Mask) -> _Mask:
    """1 for each token that reaches into a span, unless it reaches into another's words too.

    Nor does the prompt's last token count for the spaces after it. A generation block has no floor
    or ceiling, and so has the rule of `transformers`. The mask has the type of `flags`, 0 and 1.
    """
    starts, ends = unpacked(offsets)
    mask, count = flags[:1] * len(ends), len(ends)
    if count and not ends[-1]:  # padding
        count = -(-len(offsets.rstrip(b"\0")) // (2 * ends.itemsize))
    for start, end, floor, ceiling in spans:
        first, stop = bisect_right(ends, start, 0, count), bisect_left(starts, end, 0, count)
        if floor and first < stop and starts[first] < start:
            is_prompt = text[start : ends[first]].isspace()
            first += bool(text[starts[first] : start if is_prompt else floor].strip())
        if first < stop and text[ceiling : ends[stop - 1]].strip():
            stop -= 1
        mask[first:stop] = flags[1:] * (stop - first)
    return mask
