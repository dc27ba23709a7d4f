"""Inputs made of the vocabulary. A wrong cut shows only where an entry lies across it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain, zip_longest
from random import Random

from isotok.parity.cases.case import Case, packed, spread, tagged
from isotok.parity.subject import Subject
from isotok.unicode import charset_named, lowercase

_MOST_STUDIED = 60_000
_RUN = re.compile(r"(.)\1{3,}", re.DOTALL)
_GLUE = ("", "", "", "", " ", " ", "  ", "\n", "\r\n", "\t", "'", ".", "1", "\u0301", "\0", "😀")


def entry_texts(subject: Subject) -> dict[str, str]:
    """The text of each entry that has one, in the order of ids."""
    vocab = subject.spec.model.vocab
    texts = ((token, subject.text_of(token)) for token in sorted(vocab, key=vocab.__getitem__))
    return {token: text for token, text in texts if text}


def cases(subject: Subject, entries: dict[str, str]) -> Iterator[Case]:
    texts = list(entries.values())
    varied = _of_every_shape(texts, 600)
    yield from tagged("vocabulary/entry", varied)
    yield from tagged("vocabulary/entry", sorted(texts, key=len)[-3:])
    yield from tagged("vocabulary/in-context", (f"a{text}a {text}{text}" for text in varied[:300]))
    yield from tagged("vocabulary/sample", packed(spread(texts, 1600), 200))
    added = [token.content for token in spread(subject.spec.added_tokens, 8)]
    yield from tagged("vocabulary/mixed", _mixed([*texts[:1000], *varied, *added * 4] or [""], 500))


def _of_every_shape(texts: list[str], most: int) -> list[str]:
    """One entry for each sequence of character classes, the shortest first; then a second..."""
    by_shape = defaultdict(list)
    for text in spread(texts, _MOST_STUDIED):
        by_shape[_RUN.sub(r"\1\1\1\1", "".join(map(_class_of, text)))].append(text)
    groups = [by_shape[shape][:most] for shape in sorted(by_shape, key=len)]
    rounds = chain.from_iterable(zip_longest(*groups[:most]))
    return [text for text in rounds if text is not None][:most]


@cache
def _class_of(char: str) -> str:
    code = ord(char)
    if char in " \n\r'":
        return char
    if code in lowercase():
        return "A"
    for name, sign in (("whitespace", "\t"), ("numeric", "1"), ("marks", "^"), ("word", "a")):
        if code in charset_named(name):
            return sign
    return "."


def _mixed(parts: list[str], count: int) -> Iterator[str]:
    draw = Random(0).random  # the one method whose sequence no version of Python changes
    for index in range(count):
        yield "".join(
            parts[int(draw() * len(parts))] + _GLUE[int(draw() * len(_GLUE))]
            for _ in range(2 + index % 4)
        )
