"""What BPE's merges can do across the boundary between two characters.

A token that spans a boundary goes back to a merge whose halves meet exactly there. So if no merge
has halves that end and start with these two characters, or with parts of them, nothing crosses it.
"""

import numpy as np

from isotok.compile.tables import Array, Strings, Table, distinct, hash_filter

_SPLITS_NEXT, _SPLITS_PREVIOUS = 1 << 42, 2 << 42
_BITS_PER_KEY = 24


class Joints:
    """`left` and `right` list the pairs of whole characters that some merge puts side by side."""

    def __init__(self, words: Strings, left_ids: Array, right_ids: Array) -> None:
        data, bounds = words.data.astype(np.int64), words.bounds.astype(np.int64)
        continues = data & 0xC0 == 0x80
        at_boundary = ~continues[bounds[right_ids]]
        left_ids, right_ids = left_ids[at_boundary], right_ids[at_boundary]
        left_start, left_end = bounds[left_ids], bounds[left_ids + 1]
        right_start, right_size = bounds[right_ids], words.sizes[right_ids]

        last_lead = left_end - 1
        for _ in range(3):
            last_lead -= continues[last_lead] & (last_lead > left_start)
        left, _ = words.character_at(last_lead)
        right, size = words.character_at(right_start)
        part_of_left, part_of_right = continues[last_lead], right_size < size
        whole = ~part_of_left & ~part_of_right
        self.left, self.right = left[whole], right[whole]

        # A part is known by the three bytes around the boundary. One that lies outside the merge's
        # halves can be anything.
        around = data[left_end - 1] | data[right_start] << 8
        ahead = np.where(right_size > 1, data[right_start + 1], -1)[part_of_right]
        behind = np.where(left_end - left_start > 1, data[left_end - 2], -1)[part_of_left]
        self._ahead = _with_third_byte(around[part_of_right], ahead, 16)
        self._behind = _with_third_byte(around[part_of_left] << 8, behind, 0)

    def table(self) -> Table:
        keys = [
            self.left << 21 | self.right,
            _SPLITS_NEXT | self._ahead,
            _SPLITS_PREVIOUS | self._behind,
        ]
        return hash_filter(np.concatenate(keys), _BITS_PER_KEY)

    def takes_part_of_next(self) -> Array:
        """For characters of three bytes: by the left one's last 6 bits and the right one's first
        10."""
        last, lead, middle = _bytes_of(self._ahead, lead_at=1)
        found = np.zeros((1 << 6, 1 << 10), bool)
        found[last, lead << 6 | middle] = True
        return found

    def takes_part_of_previous(self) -> Array:
        """Likewise, by the left one's last 12 bits and the right one's first 4."""
        middle, last, lead = _bytes_of(self._behind, lead_at=2)
        found = np.zeros((1 << 12, 1 << 4), bool)
        found[middle << 6 | last, lead] = True
        return found


def _bytes_of(keys: Array, lead_at: int) -> Array:
    """The payload of each byte, for the keys that fit between two characters of three bytes."""
    found = keys >> np.array([[0], [8], [16]]) & 0xFF
    found -= np.where(np.arange(3) == lead_at, 0xE0, 0x80)[:, None]
    return np.asarray(found[:, ((found >= 0) & (found < 64)).all(axis=0) & (found[lead_at] < 16)])


def _with_third_byte(two: Array, third: Array, shift: int) -> Array:
    unknown = distinct(two[third < 0])[:, None] | np.arange(0x80, 0x100) << shift
    return np.append((two | third << shift)[third >= 0], unknown)
