"""Anchors and the escapes for line breaks, spelled in the nodes of the tree."""

from functools import cache

from isotok.spec.patterns.classes import shorthand
from isotok.spec.patterns.tree import Alternation, Atomic, Chars, Concat, Look, Node, literal
from isotok.unicode.charset import EVERYTHING, CharSet

ANY = Chars(EVERYTHING)
NOT_NEWLINE = Chars(~CharSet.of("\n"))
LINE_BREAK = Atomic(Alternation((literal("\r\n"), Chars(CharSet.of("\n\v\f\r\x85\u2028\u2029")))))

ANCHORS = ("^", "$", r"\A", r"\z", r"\Z", r"\b", r"\B")


def _after(item: Node, holds: bool) -> Node:
    return Look(item, ahead=False, negated=not holds)


def _before(item: Node, holds: bool) -> Node:
    return Look(item, ahead=True, negated=not holds)


@cache
def anchor(source: str) -> Node:
    """One of `ANCHORS`, for a text that is not empty: the reference never searches an empty one."""
    match source:
        case "^":  # no line starts after a final LF
            return Concat((_after(NOT_NEWLINE, False), _before(ANY, True)))
        case "$":
            return _before(NOT_NEWLINE, False)
        case r"\A":
            return _after(ANY, False)
        case r"\z":
            return _before(ANY, False)
        case r"\Z":
            return Concat((anchor("$"), _before(Concat((ANY, ANY)), False)))
    word, boundary = Chars(shorthand("w")), source == r"\b"
    sides = (True, not boundary), (False, boundary)
    return Alternation(
        tuple(Concat((_after(word, left), _before(word, right))) for left, right in sides)
    )
