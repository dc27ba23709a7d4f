"""Inputs for added tokens: every token once, and each set of flags with every kind of neighbour."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from isotok.parity.cases.case import Case, packed, spread, tagged
from isotok.parity.subject import Subject
from isotok.source.plain import FLAGS
from isotok.spec.added_tokens import AddedToken

_NEIGHBOURS = ("a", " ", "  ", "a ", " a", "\n", "\t", "\xa0", "\u3000", "\x1c", "\u200b")
_WORD_EDGES = ("1", "_", ".", "é", "灯", "\u0301", "²", "\u200d", "😀", "𐐀")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def cases(subject: Subject) -> Iterator[Case]:
    by_flags = defaultdict(list)
    for token in subject.spec.added_tokens:
        by_flags["+".join(flag for flag in FLAGS if getattr(token, flag)) or "plain"].append(token)
    for flags, tokens in by_flags.items():
        for token in spread(tokens, 3):
            yield from tagged(f"added-token/{flags}", _with_neighbours(token.content))
            yield from tagged("added-token/near-miss", _near_misses(token.content))
    contents = [token.content for token in subject.spec.added_tokens]
    yield from tagged("added-token/each", packed([f"{c} a{c}b {c}" for c in contents], 500))
    kinds = [tokens[0].content for tokens in by_flags.values()]
    together = (a + gap + b for a in kinds for b in kinds for gap in ("", " ", "  ", "a"))
    yield from tagged("added-token/adjacent", together)
    yield from tagged("added-token/overlap", spread([*_overlaps(subject.spec.added_tokens)], 60))
    spellings = [text for text, token in subject.pipeline.spellings if text != token.content]
    yield from tagged("added-token/as-normalized", spread(spellings, 20))


def _with_neighbours(content: str) -> Iterator[str]:
    yield from (content, f"a{content}a", f"a {content} a", f"a  {content}  a")
    for neighbour in (*_NEIGHBOURS, *_WORD_EDGES):
        yield from (neighbour + content, content + neighbour)


def _near_misses(content: str) -> list[str]:
    """Texts that are the token only to a normalizer, or not at all."""
    return [
        content[:-1],
        content[1:],
        content[0] + content,
        content.encode().swapcase().decode(),
        content.translate(_FULL_WIDTH),
        content[0] + "\u200b" + content[1:],
    ]


def _overlaps(tokens: Sequence[AddedToken]) -> Iterator[str]:
    """Where one token starts another, the longer wins."""
    for short, long in pairwise(sorted(token.content for token in tokens)):
        if long.startswith(short):
            yield from (long, long + short, short + long)
