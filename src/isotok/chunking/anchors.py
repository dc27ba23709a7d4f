"""Cuts that stay put when the text is edited.

Where a chunk ends depends on where it starts, so an edit could move every cut after it. An *anchor*
is a cut that is chosen by the text near it alone: no other within reach has a lower rank or, at the
same rank, a lower hash. Chunks end at anchors, and so fall back into step after an edit.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, compress
from typing import NamedTuple
from zlib import crc32

from isotok.chunking import boundaries

REACH = 1.75  # budgets on each side; less leaves chunks emptier, and more lets an edit go further
LEAST_FILL = 0.1  # of the room; an anchor is passed over rather than end a smaller chunk
BYTES_IN_A_TOKEN = 3.5
_HASHED = 80  # characters after a cut
_KIND = 2**28  # more than the size of a piece


def among(
    totals: Sequence[int], ranks: list[int], hash_of: Callable[[int], int], reach: float
) -> Iterator[int]:
    """The indices of the cuts that are anchors. `totals` measures the text up to each cut."""

    def best(first: int, stop: int) -> int:
        """The first of them, if the text repeats itself."""
        near = ranks[first:stop]
        if near.count(lowest := min(near)) == 1:
            return first + near.index(lowest)
        return min(compress(range(first, stop), map(lowest.__eq__, near)), key=hash_of)

    cut = bisect_left(totals, reach)
    while cut < len(totals) and totals[cut] + reach < totals[-1]:
        beyond = bisect_right(totals, totals[cut] + reach, cut)
        if (better := best(cut, beyond)) > cut:
            cut = better
            continue
        if best(bisect_left(totals, totals[cut] - reach, 0, cut), cut + 1) == cut:
            yield cut
        cut = beyond


def hash_at(text: str, cut: int) -> int:
    return crc32(text[cut : cut + _HASHED].encode())


def in_plain_text(text: str, start: int, stop: int, room: int) -> list[int]:
    """Where chunks should end. Without a count of tokens, the reach is measured in bytes."""
    reach = REACH * room * BYTES_IN_A_TOKEN
    if stop - start < 2 * reach and len(text[start:stop].encode()) < 2 * reach:
        return []
    cuts, sizes, ranks = _pieces(text, start, stop, 0, 2 * reach)
    found = among([*accumulate(sizes)], ranks, lambda index: hash_at(text, cuts[index]), reach)
    ends = (boundaries.end_for(text, cuts[index], stop) for index in found)
    return sorted({end for end in ends if end and end < stop})


class _Pieces(NamedTuple):
    ends: list[int]
    sizes: list[int]  # in bytes
    ranks: list[int]  # of a cut after each


def _pieces(text: str, start: int, stop: int, kind: int, longest: float) -> _Pieces:
    """Lesser kinds of cut are looked for only in a piece that is too long.

    Within a kind, the cut after the longer piece is the better one, so few cuts need a hash.
    """
    parts = boundaries.SPLITTERS[kind](text[start:stop])
    starts = [*accumulate(map(len, parts), initial=start)][::2]
    sizes, worst = [*map(len, map(str.encode, parts[::2]))], kind * _KIND
    pieces = _Pieces([*starts[1:], stop], sizes, [worst - size for size in sizes])
    if kind + 1 == len(boundaries.SPLITTERS) or max(sizes) <= longest:
        return pieces
    ends, sizes, ranks = finer = _Pieces([], [], [])
    for first, end, size, rank in zip(starts, *pieces, strict=True):
        if size > longest:
            inner = _pieces(text, first, end, kind + 1, longest)
            ends += inner.ends[:-1]
            sizes += inner.sizes[:-1]
            ranks += inner.ranks[:-1]
            size = inner.sizes[-1]
        ends.append(end)
        sizes.append(size)
        ranks.append(rank)
    return finer
