"""NFD, NFKD, NFC and NFKC, as edits (Unicode Standard Annex 15)."""

from itertools import groupby

from isotok.reference.pieces import Edit
from isotok.unicode import combining_classes, compositions, decompositions

# Hangul syllables are numbered by their leading, vowel and (optional) trailing jamo.
_SYLLABLES = range(0xAC00, 0xD7A4)
_LEADS = range(0x1100, 0x1113)
_VOWELS = range(0x1161, 0x1176)
_TAILS = range(0x11A7, 0x11C3)  # the first stands for none


def decompose(text: str, compatibility: bool) -> list[Edit]:
    """Expand each character, then sort each run of marks by combining class."""
    table, classes = decompositions(compatibility), combining_classes()
    expanded: list[Edit] = []
    for char in text:
        code = ord(char)
        parts = _jamo(code) if code in _SYLLABLES else table.get(code, char)
        expanded += [(part, int(index == 0)) for index, part in enumerate(parts)]

    def class_of(edit: Edit) -> int:
        return classes.get(ord(edit[0]), 0)

    runs = groupby(expanded, key=lambda edit: class_of(edit) > 0)
    return [edit for _, run in runs for edit in sorted(run, key=class_of)]


def compose(decomposed: list[Edit]) -> list[Edit]:
    """Join each character to the last starter, unless one of no lower class stands between."""
    classes = combining_classes()
    edits: list[Edit] = []
    starter, last_class = None, -1
    for char, used in decomposed:
        char_class = classes.get(ord(char), 0)
        if starter is not None and last_class < char_class:
            base, base_used = edits[starter]
            if composite := _composite(ord(base), ord(char)):
                edits[starter] = chr(composite), base_used + used
                continue
        if char_class == 0:
            starter, last_class = len(edits), -1
        else:
            last_class = char_class
        edits.append((char, used))
    return edits


def _jamo(syllable: int) -> str:
    rest, tail = divmod(syllable - _SYLLABLES.start, len(_TAILS))
    lead, vowel = divmod(rest, len(_VOWELS))
    return chr(_LEADS[lead]) + chr(_VOWELS[vowel]) + (chr(_TAILS[tail]) if tail else "")


def _composite(first: int, second: int) -> int | None:
    if first in _LEADS and second in _VOWELS:
        return _SYLLABLES[
            (_LEADS.index(first) * len(_VOWELS) + _VOWELS.index(second)) * len(_TAILS)
        ]
    if first in _SYLLABLES[:: len(_TAILS)] and second in _TAILS[1:]:
        return first + _TAILS.index(second)
    return compositions().get((first, second))
