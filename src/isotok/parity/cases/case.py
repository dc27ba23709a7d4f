"""An input, and ways to keep the number of inputs small."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from isotok.unicode.charset import CODE_SPACE, CharSet

T = TypeVar("T")

SURROGATES = CharSet((0xD800, 0xE000))


class Case(NamedTuple):
    feature: str
    text: str


def tagged(feature: str, texts: Iterable[str]) -> Iterator[Case]:
    return (Case(feature, text) for text in texts)


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most `most` items, evenly spaced, from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[index * (len(items) - 1) // max(most - 1, 1)] for index in range(most)]


def packed(texts: Sequence[str], most: int) -> Iterator[str]:
    """All of `texts`, joined by spaces into at most `most`. Shrinking takes them apart again."""
    size = -(-len(texts) // most) or 1
    return (" ".join(texts[start : start + size]) for start in range(0, len(texts), size))


def edges(sets: Iterable[CharSet]) -> list[str]:
    """The characters on both sides of every place where membership in one of `sets` changes."""
    codes = {code for members in sets for edge in members.edges for code in (edge - 1, edge)}
    return [
        chr(code) for code in sorted(codes) if 0 <= code < CODE_SPACE and code not in SURROGATES
    ]


def class_probes(chars: Sequence[str], most: int) -> Iterator[str]:
    """Each character among neighbours whose tokens tell a letter from a digit, mark or space."""
    return packed([f"a{char}a {char}'s{char}123" for char in chars], most)
