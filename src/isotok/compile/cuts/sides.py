"""Follow the characters on each side of a cut through the steps that rewrite them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from isotok.compile.charmap import CharMap
from isotok.compile.tables import Array, distinct, expand, join
from isotok.unicode.charset import CODE_SPACE

PLANE = 0x10000  # cuts are sought only between characters below this
UNKNOWN = CODE_SPACE  # any character, or none at all
SAME, NEVER = -1, -2  # in a map: the character stays as it is, or this case is left out


@dataclass(frozen=True)
class Side:
    """Where the input has a character from `first[i]` up to `stop[i]` next to the cut, a step may
    see `seen[i]` there. The ranges may overlap."""

    first: Array
    stop: Array
    seen: Array

    @staticmethod
    def untouched() -> Side:
        return Side(np.array([0]), np.array([PLANE]), np.array([SAME]))

    def through(self, images: CharMap, unknown: int = UNKNOWN) -> Side:
        """What becomes of each character, or its label."""
        same = self.seen == SAME
        # A range of unchanged characters is cut up along the runs of the map.
        low, high = (np.where(same, end, self.seen) for end in (self.first, self.stop - 1))
        low, high = (np.searchsorted(images.starts, end, "right") for end in (low, high))
        old, run = expand(low - 1, high)
        first, stop, seen, same = self.first[old], self.stop[old], self.seen[old], same[old]
        first = np.where(same, np.maximum(first, images.starts[run]), first)
        stop = np.where(same, np.minimum(stop, np.append(images.starts, CODE_SPACE)[run + 1]), stop)
        image = np.where(seen == UNKNOWN, unknown, images.values[run])
        kept = image != NEVER
        return Side(first[kept], stop[kept], np.where(image == SAME, seen, image)[kept])

    def unknown_where(self, flags: CharMap) -> Side:
        return self.through(CharMap(flags.starts, np.where(flags.values, UNKNOWN, SAME)))

    def through_pairs(self, pairs: list[tuple[int, int]]) -> Side:
        """Only what is the first of a pair, as the second. A first may have several seconds."""
        before, after = np.array(pairs, np.int64).reshape(-1, 2).T
        side = self.through(CharMap.of_dict({char: char for char, _ in pairs}, NEVER), NEVER)
        ours, theirs = join(before, side.seen)
        return Side(side.first[ours], side.stop[ours], after[theirs])

    def tidy(self) -> Side:
        """With one entry for neighbours that are seen alike."""
        opens = np.ones(len(self.first), bool)
        opens[1:] = (self.first[1:] != self.stop[:-1]) | (self.seen[1:] != self.seen[:-1])
        return Side(self.first[opens], self.stop[np.roll(opens, -1)], self.seen[opens])

    def runs(self, starts: Array) -> tuple[Array, Array]:
        """All pairs of an entry and a run that it covers, for runs that begin at `starts`."""
        return expand(np.searchsorted(starts, self.first), np.searchsorted(starts, self.stop))

    def seen_for(self, char: int) -> Array:
        seen = self.seen[(self.first <= char) & (char < self.stop)]
        return np.where(seen == SAME, char, seen)

    def __or__(self, other: Side) -> Side:
        keys = [side.first << 42 | side.stop << 22 | side.seen - SAME for side in (self, other)]
        key = distinct(np.append(*keys))
        return Side(key >> 42, key >> 22 & 0xFFFFF, (key & 0x3FFFFF) + SAME)


def ends(texts: Iterable[str], index: int) -> list[int]:
    return [ord(text[index]) if text else UNKNOWN for text in texts]


def end_of(text: str, index: int) -> int:
    return ends([text], index)[0]


def ends_of(images: dict[int, str], index: int) -> CharMap:
    return CharMap.of_pairs(images, ends(images.values(), index), SAME)
