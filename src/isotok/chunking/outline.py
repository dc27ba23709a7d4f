"""What a structure tells the packer: the parts of a text, and how good a cut before each is.

A part starts at the start of a line that is not blank, and ends where the next one starts.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

# The lower its rank, the better a cut. Headings have their level as their rank.
BLOCK, SIBLING, INTRODUCED = 7, 8, 9
NESTED = 10  # is added for each part that the cut is inside of
GLUED = 10_000  # this and more: only if the two sides cannot share a chunk


class Kind(NamedTuple):
    """What becomes of a part that is too large. One without smaller parts is cut as plain text."""

    divide: Callable[[int, int], list[Part]] | None
    gives_way: bool = False  # it is also divided if it fits, but not with the heading above it


Part = tuple[int, int, Kind]  # its start, and the rank of a cut there
LINE = Kind(None)


class Outline(NamedTuple):
    parts: list[Part]
    sections: dict[int, tuple[str, ...]]  # the headings by where they start to hold, from 0 on
    is_prose: bool  # an overlap may start inside a line
