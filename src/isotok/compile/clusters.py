"""The step for the Precompiled normalizer, with the keys of its map that can ever be looked up."""

from functools import cache

import numpy as np

from isotok.compile.charmap import CharMap
from isotok.compile.dfa import DEAD, Dfa
from isotok.compile.tables import Array, LeftToPython, Strings, Table, join
from isotok.spec.patterns.builtin import grapheme_cluster

_LONGEST_KEY = 5  # bytes: longer clusters go character by character
_MOST_PATHS = 2**17
_ALONE, _IS_KEY = 1, 2


@cache
def cluster_dfa() -> Dfa:
    return Dfa.of(grapheme_cluster())


class Clusters:
    def __init__(self, charsmap: bytes) -> None:
        try:
            self.images = {key.decode(): image.decode() for key, image in _entries(charsmap)}
        except UnicodeDecodeError:
            raise LeftToPython(
                "the Precompiled map has a key that is part of a character"
            ) from None

    def table(self) -> Table:
        dfa = cluster_dfa()
        is_key = CharMap.of_chars(ord(key) for key in self.images if len(key) == 1)
        flags = dfa.class_of.then(_loners() * _ALONE) | is_key.then([0, _IS_KEY])
        return {
            "kind": "clusters",
            "cluster": dfa.table(),
            "flags": flags.table(np.uint8),
            "keys": Strings.of(list(self.images)).trie(np.arange(len(self.images))),
            "images": Strings.of(list(self.images.values())).table(),
        }


@cache
def _loners() -> Array:
    """Many classes, no two of which make a cluster."""
    dfa = cluster_dfa()
    joined = dfa.next[dfa.next[dfa.starts[-1], :-1], :-1] != DEAD
    chosen = np.zeros(len(joined), bool)
    for number in np.argsort(-np.bincount(dfa.class_of.values, dfa.class_of.lengths)):
        chosen[number] = True
        chosen[number] = not joined[np.ix_(chosen, chosen)].any()
    return chosen


def _entries(charsmap: bytes) -> list[tuple[bytes, bytes]]:
    """Walk the double array breadth first. The shortest key wins, so a path ends at its first."""
    size = int.from_bytes(charsmap[:4], "little")
    units = np.frombuffer(charsmap, "<u4", size // 4, 4).astype(np.int64)
    images = charsmap[4 + size :] + b"\0"
    places, labels = np.arange(len(units)), units & 0x8000_00FF
    parents = np.where((labels > 0) & (labels < 256), places ^ labels, -1)
    children = places ^ units >> 10 << (units >> 6 & 8)

    entries, nodes, keys = [], children[:1], np.zeros(1, np.int64)
    for length in range(1, _LONGEST_KEY + 1):
        if len(nodes) > _MOST_PATHS:
            raise LeftToPython("the Precompiled map has too many short keys")
        paths, found = join(parents, nodes)
        keys, ends = keys[paths] << 8 | labels[found], units[found] & 0x100 != 0
        starts = units[children[found[ends]]] & 0x7FFF_FFFF
        for key, start in zip(keys[ends].tolist(), starts.tolist(), strict=True):
            entries.append((key.to_bytes(length), images[start : images.index(0, start)]))
        nodes, keys = children[found[~ends]], keys[~ends]
    return entries
