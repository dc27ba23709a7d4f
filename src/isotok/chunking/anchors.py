"""Cuts that stay put when the text is edited.

Where a chunk ends depends on where it starts, so an edit could move every cut after it. An *anchor*
is a cut that is chosen by the text near it alone: no other within reach has a lower rank or, at the
same rank, a lower hash. Chunks end at anchors, and so fall back into step after an edit.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, compress
from re import Match
from zlib import crc32

from isotok.chunking import boundaries

REACH = 1.75  # budgets on each side; less leaves chunks emptier, and more lets an edit go further
LEAST_FILL = 0.1  # of the room; an anchor is passed over rather than end a smaller chunk
BYTES_IN_A_TOKEN = 3.5


def among(
    totals: Sequence[int], ranks: list[int], hash_of: Callable[[int], int], reach: float
) -> Iterator[int]:
    """The indices of the cuts that are anchors. `totals` measures the text up to each cut."""

    def best(first: int, stop: int) -> int:
        """The first of them, if the text repeats itself."""
        near = ranks[first:stop]
        return min(compress(range(first, stop), map(min(near).__eq__, near)), key=hash_of)

    cut = bisect_left(totals, reach)
    while cut < len(totals) and totals[cut] + reach < totals[-1]:
        beyond = bisect_right(totals, totals[cut] + reach, cut)
        if (better := best(cut, beyond)) > cut:
            cut = better
            continue
        if best(bisect_left(totals, totals[cut] - reach, 0, cut), cut + 1) == cut:
            yield cut
        cut = beyond


def hash_of_text(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def in_plain_text(text: str, start: int, stop: int, room: int) -> list[int]:
    """Where chunks should end. Without a count of tokens, the reach is measured in bytes."""
    reach = REACH * room * BYTES_IN_A_TOKEN
    if stop - start < reach / 2:
        return []
    cuts: list[int] = []
    ranks: list[int] = []
    pieces: list[bytes] = []

    def divide(start: int, stop: int, rank: int, first_rank: int) -> None:
        """Lesser cuts are looked for only where better ones are out of reach."""
        starts = [start, *map(Match.end, boundaries.CUT_FINDERS[rank](text, start, stop))]
        ends = [*starts[1:], stop]
        found = [text[a:b].encode("utf-8", "replace") for a, b in zip(starts, ends, strict=True)]
        if rank + 1 == len(boundaries.CUT_FINDERS) or max(map(len, found)) <= 2 * reach:
            cuts.extend(starts)
            ranks.extend([first_rank, *[rank] * (len(starts) - 1)])
            pieces.extend(found)
            return
        for first, end, piece in zip(starts, ends, found, strict=True):
            if len(piece) > 2 * reach:
                divide(first, end, rank + 1, first_rank)
            else:
                cuts.append(first)
                ranks.append(first_rank)
                pieces.append(piece)
            first_rank = rank

    divide(start, stop, 0, 0)
    totals, hashes = [0, *accumulate(map(len, pieces))], list(map(crc32, pieces))
    found = among(totals, ranks, hashes.__getitem__, reach)
    ends = (boundaries.end_for(text, cuts[index], stop) for index in found)
    return sorted({end for end in ends if end and end < stop})
