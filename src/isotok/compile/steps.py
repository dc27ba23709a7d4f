"""The kernel's few generic steps. `lowering` spells every component of the format in them.

Each has a twin of the same name in src/kernel/steps, which reads its `table()`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeAlias

import numpy as np

from isotok.compile.charmap import CharMap, kinds_table
from isotok.compile.clusters import Clusters
from isotok.compile.dfa import Dfa
from isotok.compile.longest_rule import LongestRule
from isotok.compile.normal_form import NormalForm
from isotok.compile.tables import Strings, Table
from isotok.reference.matching import matcher
from isotok.spec.patterns.tree import Node
from isotok.unicode.byte_symbols import SYMBOLS
from isotok.unicode.charset import CharSet

START, END, TEXT_START = 1, 2, 4  # the kernel's `Edge`


@dataclass(frozen=True)
class Rewrite:
    """Replaces characters one by one. Of several rules for a character, the last one counts."""

    KEEP, SET_APART, FIRST_IMAGE = range(3)

    actions: CharMap = field(default_factory=lambda: CharMap.of_dict({}))
    images: tuple[str, ...] = ()

    def replacing(self, chars: CharSet, image: str) -> Rewrite:
        if image == " ":
            chars -= CharSet.of(" ")  # most chunks hold a space, and need no copy for it
        return self._with(CharMap.of_set(chars).then([0, self._next_action]), [image])

    def mapping(self, images: Mapping[int, str]) -> Rewrite:
        actions = CharMap.of_pairs(images, self._next_action + np.arange(len(images)))
        return self._with(actions, images.values())

    def setting_apart(self, chars: CharSet) -> Rewrite:
        """Put a space on each side."""
        return self._with(CharMap.of_set(chars).then([0, self.SET_APART]), [])

    @property
    def _next_action(self) -> int:
        return self.FIRST_IMAGE + len(self.images)

    def _with(self, actions: CharMap, images: Iterable[str]) -> Rewrite:
        return Rewrite(self.actions.overlaid(actions), (*self.images, *images))

    def table(self) -> Table:
        images = Strings.of(self.images).table()
        return {"kind": "rewrite", "actions": self.actions.table(np.uint32), "images": images}


@dataclass(frozen=True)
class SpellBytes:
    def table(self) -> Table:
        return {"kind": "spell_bytes", "symbols": Strings.of(SYMBOLS).table()}


@dataclass(frozen=True)
class Prepend:
    prefix: str
    unless_present: bool = False
    only_first: bool = False  # only to a piece that began the whole text

    def table(self) -> Table:
        return {"kind": "prepend", **vars(self)}


@dataclass(frozen=True)
class Strip:
    sides: int  # START, END or both

    def table(self) -> Table:
        return {"kind": "strip", "sides": self.sides, "kinds": kinds_table()}


@dataclass(frozen=True)
class Matcher:
    """A pattern and its DFA. Without one, the kernel calls back into Python for the matches."""

    pattern: Node
    dfa: Dfa | None

    def table(self) -> Table:
        return self.dfa.table() if self.dfa else {"matches": _byte_matches(self.pattern)}


def _byte_matches(pattern: Node) -> Callable[[str], Sequence[int]]:
    find = matcher(pattern)

    def matches(text: str) -> Sequence[int]:
        bounds, place, size = [], 0, 0
        for bound in chain.from_iterable(find(text)):
            place, size = bound, size + len(text[place:bound].encode())
            bounds.append(size)
        return bounds

    return matches


@dataclass(frozen=True)
class Replace:
    matcher: Matcher
    content: str

    def table(self) -> Table:
        return {"kind": "replace", "pattern": self.matcher.table(), "content": self.content}


@dataclass(frozen=True)
class Split:
    """The text is a row of segments, each a match (True) or a gap (False)."""

    matcher: Matcher
    joins: frozenset[tuple[bool, bool]] = frozenset()  # neighbours that stay one piece
    drops: bool | None = None  # the segments that are removed

    def table(self) -> Table:
        return {
            "kind": "split",
            "pattern": self.matcher.table(),
            "joins": sum(1 << 2 * left + right for left, right in self.joins),
            "drops": 0 if self.drops is None else 1 << self.drops,
        }


Step: TypeAlias = (
    Rewrite | NormalForm | Clusters | LongestRule | SpellBytes | Prepend | Strip | Replace | Split
)
