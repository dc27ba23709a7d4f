"""Follow the characters on each side of a cut through the steps that rewrite them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from isotok.compile.tables import Array, join
from isotok.unicode.charset import CODE_SPACE

PLANE = 0x10000  # cuts are sought only between characters below this
UNKNOWN = CODE_SPACE  # any character, or none at all


@dataclass(frozen=True)
class Side:
    """Where the input has `raw[i]` next to the cut, a step may see `seen[i]` there."""

    raw: Array
    seen: Array

    @staticmethod
    def untouched() -> Side:
        return Side(np.arange(PLANE), np.arange(PLANE))

    def look_up(self, by_character: Array, if_unknown: int) -> Array:
        found = by_character.take(self.seen, mode="clip").astype(np.int64)
        return np.where(self.seen == UNKNOWN, if_unknown, found)

    def becoming(self, seen: Array) -> Side:
        return Side(self.raw, seen)

    def mapped(self, images: dict[int, int]) -> Side:
        table = np.arange(CODE_SPACE + 1, dtype=np.int32)
        table[list(images)] = list(images.values())
        return self.becoming(table[self.seen].astype(np.int64))

    def unknown_where(self, by_character: Array) -> Side:
        return self.becoming(np.where(self.look_up(by_character, True), UNKNOWN, self.seen))

    def through(self, pairs: list[tuple[int, int]]) -> Side:
        """Only what is the first of a pair, as the second."""
        before, after = np.array(pairs, np.int64).reshape(-1, 2).T
        ours, theirs = join(before, self.seen)
        return Side(self.raw[ours], after[theirs])

    def replaced(self, surely: Array, maybe: Array, by: int) -> Side:
        """Both arrays go by character."""
        kept, new = self.look_up(surely, False) == 0, self.raw[self.look_up(maybe, False) != 0]
        return Side(self.raw[kept], self.seen[kept]) | Side(new, np.full(len(new), by))

    def __or__(self, other: Side) -> Side:
        pairs = np.sort(np.append(self.raw << 21 | self.seen, other.raw << 21 | other.seen))
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        return Side(pairs >> 21, pairs & (1 << 21) - 1)


def end_of(text: str, index: int) -> int:
    return ord(text[index]) if text else UNKNOWN
