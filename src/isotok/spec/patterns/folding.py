"""Spell out `(?i)` as Oniguruma does, with full case folding: `ss` and `ß` match each other."""

from collections.abc import Iterable
from functools import cache

from isotok.spec.patterns.tree import Alternation, Chars, Concat, Node
from isotok.unicode.charset import CharSet
from isotok.unicode.regex_classes import folds, unfolds


def _fold(char: str) -> str:
    return folds().get(ord(char), char)


def _any_case(folded: str) -> Chars:
    return Chars(CharSet.of(folded + unfolds().get(folded, "")))


def _letter_by_letter(folded: str) -> Node:
    return Concat(tuple(map(_any_case, folded)))


def folded_units(text: str) -> list[str]:
    """`text` folded and cut, from the left, into the longest units that one character can match.

    Oniguruma tries no other cut: `sss` matches `ßs` but not `sß`.
    """
    units = []
    start = 0
    while start < len(text):
        for length in 3, 2, 1:
            chars = text[start : start + length]
            unit = "".join(map(_fold, chars))
            if length == 1 or (len(unit) == length == len(chars) and unit in unfolds()):
                break
        units.append(unit)
        start += length
    return units


def folds_across(texts: Iterable[str]) -> bool:
    """Whether one character could match the end of one text and the start of the next."""
    before = "  "
    for text in texts:
        seams = before[-1] + text[0], before[-1] + text[:2], before + text[0]
        if any(len(folded_units(seam)) == 1 for seam in seams):
            return True
        before = (before + text)[-2:]
    return False


def caseless_unit(unit: str) -> Node:
    if len(unit) == 1:
        return _any_case(unit)
    return Alternation((Chars(CharSet.of(unfolds()[unit])), _letter_by_letter(unit)))


@cache
def _cased() -> CharSet:
    return CharSet.of(
        "".join([*map(chr, folds()), *(text for text in unfolds() if len(text) == 1)])
    )


def caseless_class(members: CharSet, negated: bool) -> Node:
    """A class that is not negated also matches the longer texts that its members fold to."""
    folded = {_fold(chr(code_point)) for code_point in members & _cased()}
    longer = sorted((text for text in folded if len(text) > 1), key=lambda text: (len(text), text))
    members |= CharSet.of(
        "".join([*folded.difference(longer), *map(unfolds().__getitem__, folded)])
    )
    if negated or not longer:
        return Chars(~members if negated else members)
    return Alternation((Chars(members), *map(_letter_by_letter, longer)))
