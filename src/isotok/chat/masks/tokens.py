"""From spans of characters to a mask of tokens."""

from __future__ import annotations

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Span(NamedTuple):
    """What the assistant wrote, and the room around it in which no other message has text."""

    start: int
    end: int
    floor: int = 0
    ceiling: int = sys.maxsize


def mask_of(offsets: NDArray[np.int64], spans: Iterable[Span], text: str) -> bytearray:
    """1 for each token that reaches into a span, unless it reaches into another's words too."""
    mask = bytearray(count := len(offsets))
    if not count:
        return mask
    starts, ends = offsets[:, 0].data, offsets[:, 1].data
    if not ends[-1]:  # padding
        count = int(offsets[:, 1].nonzero()[0].max(initial=-1)) + 1
    for start, end, floor, ceiling in spans:
        first, stop = bisect_right(ends, start, 0, count), bisect_left(starts, end, 0, count)
        if first < stop and text[starts[first] : floor].strip():
            first += 1
        if first < stop and text[ceiling : ends[stop - 1]].strip():
            stop -= 1
        mask[first:stop] = b"\1" * (stop - first)
    return mask
