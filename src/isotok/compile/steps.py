"""The kernel's few generic steps. `lowering` spells every component of the format in them.

Each has a twin of the same name in src/kernel/steps, which reads its `table()`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeAlias

import numpy as np

from isotok import unicode
from isotok.compile.clusters import Clusters
from isotok.compile.dfa import Dfa
from isotok.compile.tables import Array, Strings, Table, char_table, kinds_table, members, u32
from isotok.reference.matching import matcher
from isotok.spec.added_tokens import AddedToken
from isotok.spec.patterns.tree import Node
from isotok.unicode.byte_symbols import SYMBOLS
from isotok.unicode.charset import CODE_SPACE, CharSet

START, END, TEXT_START = 1, 2, 4  # the kernel's `Edge`
SYLLABLES = slice(0xAC00, 0xD7A4)
JAMO_LEADS, JAMO_VOWELS, JAMO_TAILS = (
    slice(0x1100, 0x1113),
    slice(0x1161, 0x1176),
    slice(0x11A8, 0x11C3),
)


@dataclass(frozen=True)
class AddedTokens:
    tokens: Mapping[str, AddedToken]  # by the string that is sought

    def table(self) -> Table:
        keys = Strings.of(list(self.tokens))
        first_bytes = np.zeros(256, bool)
        first_bytes[keys.data[keys.bounds[:-1]]] = True
        entries = [
            t.id | t.single_word << 24 | t.lstrip << 25 | t.rstrip << 26 | t.special << 27
            for t in self.tokens.values()
        ]
        return {
            "kind": "added_tokens",
            "entries": u32(entries),
            "trie": keys.trie(np.arange(len(entries))),
            "first_bytes": np.packbits(first_bytes.reshape(2, 8, 16), 1, "little").tobytes(),
            "kinds": kinds_table(),
            "longest": int(keys.sizes.max()),
        }


class Rewrite:
    """Replaces characters one by one. Of several rules for a character, the last one counts."""

    KEEP, SET_APART, FIRST_IMAGE = range(3)

    def __init__(self) -> None:
        self.actions = np.zeros(CODE_SPACE, np.uint32)
        self.images: list[str] = []

    def replacing(self, chars: CharSet, image: str) -> Rewrite:
        self.actions[members(chars)] = self.FIRST_IMAGE + len(self.images)
        self.images.append(image)
        return self

    def mapping(self, images: Mapping[int, str]) -> Rewrite:
        self.actions[list(images)] = self.FIRST_IMAGE + len(self.images) + np.arange(len(images))
        self.images += images.values()
        return self

    def setting_apart(self, chars: CharSet) -> Rewrite:
        """Put a space on each side."""
        self.actions[members(chars)] = self.SET_APART
        return self

    def table(self) -> Table:
        actions = self.actions.copy()
        if actions[32] >= self.FIRST_IMAGE and self.images[actions[32] - self.FIRST_IMAGE] == " ":
            actions[32] = self.KEEP  # most chunks hold a space, and need no copy for it
        images = Strings.of(self.images).table()
        return {"kind": "rewrite", "actions": char_table(actions), "images": images}


@dataclass(frozen=True)
class NormalForm:
    compatibility: bool
    composes: bool

    @property
    def decompositions(self) -> dict[int, str]:
        return unicode.decompositions(self.compatibility)

    @cached_property
    def combining_class(self) -> Array:
        classes = np.zeros(CODE_SPACE, np.uint32)
        classes[list(unicode.combining_classes())] = list(unicode.combining_classes().values())
        return classes

    @cached_property
    def combines_backward(self) -> Array:
        flags = np.zeros(CODE_SPACE, bool)
        if self.composes:
            flags[[second for _, second in unicode.compositions()]] = True
            flags[JAMO_VOWELS] = flags[JAMO_TAILS] = True
        return flags

    @cached_property
    def may_change(self) -> Array:
        """Unicode's quick check: where this is false and the marks are in order, text stays."""
        flags = self.combines_backward.copy()
        flags[SYLLABLES] = not self.composes
        flags[list(self.decompositions)] = True
        if self.composes:
            canonical = unicode.decompositions(False)
            composites = unicode.compositions().values()
            flags[[c for c in composites if self.decompositions[c] == canonical[c]]] = False
        return flags

    def table(self) -> Table:
        facts = self.combining_class | u32(self.may_change) << 8
        facts[list(self.decompositions)] |= u32(1 + np.arange(len(self.decompositions))) << 9
        pairs = sorted(unicode.compositions().items()) if self.composes else []
        return {
            "kind": "normal_form",
            "facts": char_table(facts),
            "decompositions": Strings.of(["", *self.decompositions.values()]).table(),
            "pairs": np.array([first << 32 | second for (first, second), _ in pairs], np.uint64),
            "composites": u32([composite for _, composite in pairs]),
            "composes": self.composes,
        }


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
    AddedTokens | Rewrite | NormalForm | Clusters | SpellBytes | Prepend | Strip | Replace | Split
)
