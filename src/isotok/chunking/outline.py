"""What a structure tells the packer: the parts of a text, and how good a cut before each is.

A part starts at the start of a line that is not blank, and ends where the next one starts.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

# The lower its rank, the better a cut. Headings have their level as their rank.
BLOCK, SIBLING, INTRODUCED = 7, 8, 9
NESTED = 10  # is added for each part that the cut is inside of
GLUED = 10_000  # this and more: only if the two sides cannot share a chunk
LONGEST_TITLE = 200  # characters


class Kind(NamedTuple):
    """What becomes of a part that is too large. One without smaller parts is cut as plain text."""

    divide: Callable[[int, int], list[Part]] | None
    gives_way: bool = False  # it is also divided if it fits, but not with the heading above it


Part = tuple[int, int, Kind]  # its start, and the rank of a cut there
LINE = Kind(None)
PROSE = Kind(None, gives_way=True)


class Section(NamedTuple):
    """What a place in the text is under."""

    start: int  # no overlap reaches back past it
    headings: tuple[str, ...]
    table_head: str = ""


class Outline(NamedTuple):
    parts: list[Part]
    section_at: Callable[[int], Section]
    is_prose: bool  # an overlap may start inside a line


class Sections:
    """Those of a text with headings, which are told in the order of the text."""

    def __init__(self) -> None:
        self._starts, self._sections = [0], [Section(0, ())]
        self._open: list[tuple[int, tuple[str, ...]]] = [(0, ())]  # the level and path of each

    def add_heading(self, start: int, level: int, title: str) -> None:
        while self._open[-1][0] >= level:
            self._open.pop()
        path = self._open[-1][1]
        if title:
            path += (title[:LONGEST_TITLE],)
        self._open.append((level, path))
        self._starts.append(start)
        self._sections.append(Section(start, path))

    def add_table(self, head: str, start: int, end: int) -> None:
        """The range is that of the rows below `head`."""
        around = self._sections[-1]
        self._starts += start, end
        self._sections += Section(start, around.headings, head), around

    def at(self, position: int) -> Section:
        return self._sections[bisect_right(self._starts, position) - 1]
