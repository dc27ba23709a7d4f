"""The syntax tree of a regular expression, free of any dialect.

The parser spells out case folding, anchors and possessive quantifiers in these few nodes, so the
translation to `regex` and the DFA compiler cannot disagree about them.
"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import TypeAlias

from isotok.unicode.charset import CharSet


@dataclass(frozen=True)
class Chars:
    """One character out of `members`."""

    members: CharSet


@dataclass(frozen=True)
class Concat:
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Alternation:
    """The first option that lets the whole pattern match."""

    options: tuple[Node, ...]


@dataclass(frozen=True)
class Repeat:
    item: Node
    least: int
    most: int | None
    greedy: bool = True


@dataclass(frozen=True)
class Atomic:
    """`item`'s first match, never given back."""

    item: Node


@dataclass(frozen=True)
class Look:
    item: Node
    ahead: bool
    negated: bool


@dataclass(frozen=True)
class Group:
    """A capture, counted from 1."""

    item: Node
    number: int


@dataclass(frozen=True)
class Backreference:
    number: int


@dataclass(frozen=True)
class SearchStart:
    """Holds where the last match ended, and at first where the text starts."""


Node: TypeAlias = (
    Chars | Concat | Alternation | Repeat | Atomic | Look | Group | Backreference | SearchStart
)


def literal(text: str) -> Node:
    return Concat(tuple(Chars(CharSet.of(char)) for char in text))


def can_be_empty(node: Node, filled_groups: Container[int] = ()) -> bool:
    """False only if every match takes a character, as the `filled_groups` are known to."""
    match node:
        case Chars():
            return False
        case Concat(items):
            return all(can_be_empty(item, filled_groups) for item in items)
        case Alternation(options):
            return any(can_be_empty(option, filled_groups) for option in options)
        case Repeat(item, least):
            return least == 0 or can_be_empty(item, filled_groups)
        case Atomic(item) | Group(item):
            return can_be_empty(item, filled_groups)
        case Look() | SearchStart():
            return True
        case Backreference(number):
            return number not in filled_groups
