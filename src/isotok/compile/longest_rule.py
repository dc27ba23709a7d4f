"""The step for SentencePiece's way with a character map, whose trie is nearly the kernel's own."""

from dataclasses import dataclass

import numpy as np

from isotok.compile.tables import NO_ID, Strings, Table, distinct, u32
from isotok.spec import sentencepiece

_BLOCK = 256


@dataclass(frozen=True)
class LongestRule:
    node: sentencepiece.LongestRule

    def table(self) -> Table:
        """`spec.charsmap` describes the map. Its units move up a block, as base 0 is a leaf."""
        charsmap, kept = self.node.precompiled_charsmap, self.node.kept
        size = int.from_bytes(charsmap[:4], "little")
        units = np.frombuffer(charsmap, "<u4", size // 4, 4).astype(np.int64)
        bases = np.arange(len(units)) ^ units >> 10 << (units >> 6 & 8)
        entered = np.flatnonzero((units >> 31 == 0) & (units & 0xFF != 0))
        ends = entered[units[entered] & 0x100 != 0]
        starts = units[bases[ends]] & 0x7FFF_FFFF
        numbered, images = distinct(starts), charsmap[4 + size :]

        values = np.full(len(units), NO_ID)
        values[ends] = np.searchsorted(numbered, starts)
        nodes = np.tile([0, NO_ID], (_BLOCK + len(units) + -len(units) % _BLOCK, 1))
        nodes[0, 0] = bases[0] + _BLOCK
        nodes[entered + _BLOCK, 0] = bases[entered] + _BLOCK
        nodes[entered + _BLOCK, 1] = values[entered] | (units[entered] & 0xFF) << 24
        texts = [images[start : images.index(0, start)].decode() for start in numbered.tolist()]
        return {
            "kind": "longest_rule",
            "prefix": self.node.prefix,
            "keys": {"nodes": u32(nodes.ravel())},
            "images": Strings.of(texts).table(),
            "kept": Strings.of(kept).trie(np.arange(len(kept))),
        }
