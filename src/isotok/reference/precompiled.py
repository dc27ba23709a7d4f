"""SentencePiece's character map, as `tokenizers` applies it and as `sentencepiece` does."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from struct import unpack_from

from isotok.reference.matching import matcher
from isotok.reference.pieces import Edit, Piece, Span
from isotok.spec.patterns.builtin import grapheme_cluster
from isotok.spec.sentencepiece import LongestRule

_WHOLE_CLUSTER_BELOW = 6  # bytes


def apply_charsmap(charsmap: bytes, piece: Piece) -> Piece:
    """Cluster by cluster. Outputs pair with inputs by position; a deletion at the start is lost."""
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


def apply_longest_rules(step: LongestRule, piece: Piece) -> Piece:
    """A replacement has the span of its whole key."""
    text, start = piece.text, 0
    parts, spans = [step.prefix if text else ""], piece.spans[:1] * len(step.prefix)
    while start < len(text):
        kept = max((len(each) for each in step.kept if text.startswith(each, start)), default=0)
        rules = [] if kept else list(_rules_at(step.precompiled_charsmap, text, start))
        if rules:
            stop, new = rules[-1]
            spans += [(piece.spans[start][0], piece.spans[stop - 1][1])] * len(new)
        else:
            stop = start + (kept or 1)
            new = text[start:stop]
            spans += piece.spans[start:stop]
        parts.append(new)
        start = stop
    return Piece("".join(parts), spans, piece.origin)


@lru_cache(maxsize=4096)
def lookup(charsmap: bytes, text: str) -> str | None:
    """The replacement of the shortest key that `text` starts with."""
    return next((new for _, new in _rules_at(charsmap, text, 0, in_parts=True)), None)


def _rules_at(
    charsmap: bytes, text: str, start: int, in_parts: bool = False
) -> Iterator[tuple[int, str]]:
    """The end and replacement of each key at `start`; `in_parts` lets one end inside a character.

    The map is a byte count, a darts-clone double array of that size, and the replacements.
    """

    def unit_at(index: int) -> int:
        return int(unpack_from("<I", charsmap, 4 + 4 * index)[0])

    def children(unit: int) -> int:
        return (unit >> 10) << (8 if unit & 0x200 else 0)

    def replacement(node: int) -> str:
        first = 4 + int.from_bytes(charsmap[:4], "little") + (unit_at(node) & 0x7FFF_FFFF)
        return charsmap[first : charsmap.index(b"\0", first)].decode()

    node = children(unit_at(0))
    for position in range(start, len(text)):
        data = text[position].encode()
        for length, byte in enumerate(data, start=1):
            unit = unit_at(node ^ byte)
            if not byte or unit & 0x8000_00FF != byte:
                return
            node ^= byte ^ children(unit)
            if unit & 0x100 and (in_parts or length == len(data)):
                yield position + 1, replacement(node)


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
