"""Unicode data exactly as each stage of `tokenizers` has it.

scripts/probe_unicode.py writes the tables. Nothing here asks `unicodedata`, `regex` or the methods
of `str`, whose Unicode versions match no stage. The results are shared: do not change them.
"""

from functools import cache

from isotok.unicode.byte_symbols import to_symbols
from isotok.unicode.charset import CharSet
from isotok.unicode.storage import mapping, parse_charset, parse_text, rows


@cache
def charset_named(name: str) -> CharSet:
    """A set that a normalizer or pre-tokenizer uses: one of the keys in tables/stages.txt."""
    return parse_charset(rows("stages")[name])


@cache
def blanks() -> CharSet:
    """What `trim_offsets` takes off the ends of a token."""
    return charset_named("whitespace") | CharSet.of(to_symbols(b" "))


@cache
def lowercase() -> dict[int, str]:
    return mapping("lowercase")


@cache
def decompositions(compatibility: bool) -> dict[int, str]:
    """Full decompositions. Hangul syllables are left to arithmetic."""
    return mapping("canonical") | (mapping("compatibility") if compatibility else {})


@cache
def combining_classes() -> dict[int, int]:
    """The classes other than 0, of the characters that can occur in decomposed text."""
    classes = rows("combining").items()
    return {mark: int(number) for number, marks in classes for mark in parse_charset(marks)}


@cache
def compositions() -> dict[tuple[int, int], int]:
    """The pairs that NFC joins. Hangul syllables are left to arithmetic."""
    pairs = ((parse_text(pair), joined) for pair, joined in rows("compositions").items())
    return {(ord(pair[0]), ord(pair[1])): int(joined, 16) for pair, joined in pairs}


@cache
def scripts() -> list[CharSet]:
    """The disjoint sets that UnicodeScripts tells apart. Other characters join the piece before."""
    return [parse_charset(members) for members in rows("scripts").values()]
