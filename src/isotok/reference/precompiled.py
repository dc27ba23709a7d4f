"""SentencePiece's character map, applied as `tokenizers` applies it: cluster by cluster."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from struct import unpack_from

from isotok.reference.matching import matcher
from isotok.reference.pieces import Edit, Piece, Span
from isotok.spec.patterns.builtin import grapheme_cluster

_WHOLE_CLUSTER_BELOW = 6  # bytes


def apply_charsmap(charsmap: bytes, piece: Piece) -> Piece:
    """Outputs pair with inputs by position. A deletion at the very start is not recorded."""
    parts = list(_parts(charsmap, piece.text))
    if all(new is None for _, new in parts):
        return piece
    edits: list[Edit] = []
    for old, new in parts:
        new = old if new is None else new
        edits += [(char, int(index < len(old))) for index, char in enumerate(new)]
        if len(new) < len(old) and edits:
            edits[-1] = edits[-1][0], edits[-1][1] + len(old) - len(new)
    return piece.rewritten(edits)


@lru_cache(maxsize=4096)
def lookup(charsmap: bytes, text: str) -> str | None:
    """The replacement of the shortest key that `text` starts with.

    The map is a byte count, a darts-clone double array of that size, and the replacements.
    """

    def unit_at(index: int) -> int:
        return int(unpack_from("<I", charsmap, 4 + 4 * index)[0])

    def children(unit: int) -> int:
        return (unit >> 10) << (8 if unit & 0x200 else 0)

    node = children(unit_at(0))
    for byte in text.encode().partition(b"\0")[0]:
        unit = unit_at(node ^ byte)
        if unit & 0x8000_00FF != byte:
            return None
        node ^= byte ^ children(unit)
        if unit & 0x100:
            start = 4 + int.from_bytes(charsmap[:4], "little") + (unit_at(node) & 0x7FFF_FFFF)
            stop = charsmap.find(b"\0", start)
            return charsmap[start : stop if stop >= 0 else None].decode()
    return None


def _parts(charsmap: bytes, text: str) -> Iterator[tuple[str, str | None]]:
    """Each short cluster that has a replacement, and the characters of the others, with theirs."""
    for start, stop in cluster_finder()(text):
        cluster = text[start:stop]
        short = len(cluster.encode()) < _WHOLE_CLUSTER_BELOW
        if short and (new := lookup(charsmap, cluster)) is not None:
            yield cluster, new
        else:
            yield from ((char, lookup(charsmap, char)) for char in cluster)


@cache
def cluster_finder() -> Callable[[str], list[Span]]:
    return matcher(grapheme_cluster())
