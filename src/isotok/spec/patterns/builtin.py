"""Patterns that the format itself fixes."""

from functools import cache

from isotok.spec.patterns import Pattern
from isotok.spec.patterns.tree import Alternation, Chars, Concat, Node, Repeat, literal
from isotok.unicode.charset import CharSet
from isotok.unicode.storage import parse_charset, rows

BYTE_LEVEL = Pattern(
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+", is_regex=True
)

_HANGUL_SYLLABLES = CharSet((0xAC00, 0xD7A4))
_REGIONAL_INDICATORS = CharSet((0x1F1E6, 0x1F200))


def _sequence(*items: Node) -> Node:
    return Concat(items)


def _either(*options: Node) -> Node:
    return Alternation(options)


def _some(item: Node, least: int = 0) -> Node:
    return Repeat(item, least, None)


@cache
def grapheme_cluster() -> Node:
    """One extended grapheme cluster (Unicode's annex 29), with the classes Precompiled uses."""
    kind = {name: Chars(parse_charset(members)) for name, members in rows("graphemes").items()}
    lvt = Chars(_HANGUL_SYLLABLES - kind["lv"].members)
    vowels = _either(_sequence(_either(kind["v"], kind["lv"]), _some(kind["v"])), lvt)
    hangul = _either(
        _sequence(_some(kind["l"]), vowels, _some(kind["t"])),
        _some(kind["l"], 1),
        _some(kind["t"], 1),
    )
    flag = Repeat(Chars(_REGIONAL_INDICATORS), 2, 2)
    joined_picture = _sequence(_some(kind["extend"]), literal("\u200d"), kind["pictographic"])
    joined_consonant = _sequence(
        _some(kind["conjunct_extend"]),
        kind["linker"],
        _some(Chars(kind["conjunct_extend"].members | kind["linker"].members)),
        kind["consonant"],
    )
    core = _either(
        hangul,
        flag,
        _sequence(kind["pictographic"], _some(joined_picture)),
        _sequence(kind["consonant"], _some(joined_consonant)),
        Chars(~kind["control"].members),
    )
    return _either(
        literal("\r\n"),
        kind["control"],
        _sequence(_some(kind["prepend"]), core, _some(kind["attached"])),
    )
