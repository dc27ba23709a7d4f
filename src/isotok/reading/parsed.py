"""Blocks for a file in which only parsing shows where a row ends."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from isotok.reading.base import BadRow, Block, GoodRow


class Parsed(NamedTuple):
    """A stretch of the file, and its row if it has one."""

    row: GoodRow | BadRow | None
    lines: int
    size: int


def blocks_of_rows(
    stretches: Iterable[Parsed], block_size: int, stored_so_far: Callable[[], int]
) -> Iterator[Block]:
    rows: list[GoodRow | BadRow] = []
    line = lines = size = stored = 0
    for stretch in stretches:
        if size >= block_size:
            before, stored = stored, stored_so_far()
            yield Block(rows, line, lines, size, stored - before)
            rows, line, lines, size = [], line + lines, 0, 0
        if stretch.row is not None:
            rows.append(stretch.row)
        lines, size = lines + stretch.lines, size + stretch.size
    if size:
        yield Block(rows, line, lines, size, stored_so_far() - stored)
