"""Sets of code points."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

CODE_SPACE = 0x110000


@dataclass(frozen=True)
class CharSet:
    """An inversion list: membership flips at each of the ascending `edges`, starting outside."""

    edges: tuple[int, ...] = ()

    @staticmethod
    def of(chars: str) -> CharSet:
        return CharSet.of_ranges((ord(char), ord(char) + 1) for char in chars)

    @staticmethod
    def of_ranges(ranges: Iterable[tuple[int, int]]) -> CharSet:
        """The union of half-open ranges, in any order."""
        edges: list[int] = []
        for start, stop in sorted(ranges):
            if edges and start <= edges[-1]:
                edges[-1] = max(edges[-1], stop)
            elif start < stop:
                edges += start, stop
        return CharSet(tuple(edges))

    def ranges(self) -> Iterator[tuple[int, int]]:
        return zip(self.edges[::2], self.edges[1::2], strict=True)

    def __iter__(self) -> Iterator[int]:
        for start, stop in self.ranges():
            yield from range(start, stop)

    def __len__(self) -> int:
        return sum(self.edges[1::2]) - sum(self.edges[::2])

    def __contains__(self, code_point: int) -> bool:
        return bisect_right(self.edges, code_point) % 2 == 1

    def __invert__(self) -> CharSet:
        return CharSet(tuple(sorted({0, CODE_SPACE}.symmetric_difference(self.edges))))

    def __or__(self, other: CharSet) -> CharSet:
        return CharSet.of_ranges([*self.ranges(), *other.ranges()])

    def __and__(self, other: CharSet) -> CharSet:
        return ~(~self | ~other)

    def __sub__(self, other: CharSet) -> CharSet:
        return ~(~self | other)


EVERYTHING = ~CharSet()
