"""The step for the four Unicode normal forms."""

from __future__ import annotations

from functools import cache, cached_property

import numpy as np

from isotok import unicode
from isotok.compile.charmap import CharMap
from isotok.compile.tables import Strings, Table, u32
from isotok.unicode.charset import CharSet

SYLLABLES = CharMap.of_set(CharSet((0xAC00, 0xD7A4)))
LEADING_JAMO = CharMap.of_set(CharSet((0x1100, 0x1113)))
_LATER_JAMO = CharMap.of_set(CharSet((0x1161, 0x1176, 0x11A8, 0x11C3)))


class NormalForm:
    def __init__(self, compatibility: bool, composes: bool) -> None:
        self.composes = composes
        self.decompositions = unicode.decompositions(compatibility)
        self.compositions = unicode.compositions() if composes else {}
        self.combining_class = CharMap.of_dict(unicode.combining_classes())
        self.combines_backward = CharMap.of_chars(second for _, second in self.compositions)
        if composes:
            self.combines_backward |= _LATER_JAMO

    @cached_property
    def may_change(self) -> CharMap:
        """Unicode's quick check: where this is 0 and the marks are in order, text stays."""
        canonical = unicode.decompositions(False)
        restored = {c for c in self.compositions.values() if self.decompositions[c] == canonical[c]}
        decomposed = CharMap.of_chars(self.decompositions.keys() - restored)
        return decomposed | (self.combines_backward if self.composes else SYLLABLES)

    def table(self) -> Table:
        return self._table

    @cached_property
    def _table(self) -> Table:
        from_one = np.arange(len(self.decompositions)) + 1
        numbers = CharMap.of_pairs(self.decompositions, from_one << 9)
        facts = self.combining_class | self.may_change.then([0, 1 << 8]) | numbers
        pairs = sorted(self.compositions.items())
        return {
            "kind": "normal_form",
            "facts": facts.table(np.uint32),
            "decompositions": Strings.of(["", *self.decompositions.values()]).table(),
            "pairs": np.array([first << 32 | second for (first, second), _ in pairs], np.uint64),
            "composites": u32([composite for _, composite in pairs]),
            "composes": self.composes,
        }


normal_form = cache(NormalForm)
