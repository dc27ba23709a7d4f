"""Bound how many characters a pipeline can make of one, before any text runs through it.

Forty steps that each replace "a" with "aa" fit in a small file, and fill any memory. The bound may
be too high, never too low. It goes backwards through the steps and keeps, for each character, the
most that the steps after it make of it. So a long list of replacements that do not feed one
another, which is what real files have, counts as its largest member.
"""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from isotok import limits
from isotok.spec import decoders, normalizers, pre_tokenizers
from isotok.spec.charsmap import longest_replacement
from isotok.spec.patterns import Pattern, tree
from isotok.spec.problems import below
from isotok.unicode.charset import CODE_SPACE

_CHAINS = (("normalizer", "pre_tokenizer"), ("decoder",))
_SEQUENCES = (normalizers.Sequence, pre_tokenizers.Sequence, decoders.Sequence)
_LONGEST_DECOMPOSITION = 18  # of U+FDFA
# Several of these in a row never give more than the full decomposition.
_FORMS = {
    normalizers.NFC: 3,
    normalizers.NFD: 4,
    normalizers.NFKC: _LONGEST_DECOMPOSITION,
    normalizers.NFKD: _LONGEST_DECOMPOSITION,
    normalizers.Lowercase: 2,
    normalizers.StripAccents: 1,
    normalizers.Strip: 1,
}
_FACTORS = {
    normalizers.BertNormalizer: 4,
    normalizers.ByteLevel: 4,
    pre_tokenizers.ByteLevel: 5,  # four bytes and a prefix space
    pre_tokenizers.Metaspace: 2,
    # These put a space before a token or, given an empty marker, around each character.
    decoders.WordPiece: 2,
    decoders.BPEDecoder: 3,
    decoders.CTC: 3,
}


def growth_faults(stages: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """For encoding and for decoding, the last step from which on text can grow past the limit."""
    for roles in _CHAINS:
        growth = Growth()
        steps = [step for role in roles for step in _steps(stages.get(role), f"/{role}")]
        for pointer, step in reversed(steps):
            growth.put_first(step)
            if growth.most > limits.GROWTH:
                found = f"from this step on, one character may grow to {growth.most:,.0f}"
                yield pointer, f"{found}; at most {limits.GROWTH:,} are supported"
                break


class Growth:
    """The bound for a list of steps that is built from its end."""

    def __init__(self) -> None:
        self.most = 1.0  # for any character
        self._usual = 1.0  # for those that have no higher bound of their own
        self._own = np.zeros(CODE_SPACE)
        self._after_forms = 1.0

    def put_first(self, step: object) -> None:
        if factor := _FORMS.get(type(step)):
            ceiling = self._after_forms * _LONGEST_DECOMPOSITION
            self._usual = self.most = min(self.most * factor, ceiling)
            return
        match step:
            case normalizers.Replace(pattern, content) | decoders.Replace(pattern, content):
                self._replace(pattern, self._of_text(content))
            case normalizers.Prepend(prefix):
                self._usual = self.most = self.most + self._of_text(prefix)
            case normalizers.Precompiled(charsmap):
                self._usual = self.most = self.most * max(longest_replacement(charsmap), 1)
            case _:
                self._usual = self.most = self.most * _FACTORS.get(type(step), 1)
        self._after_forms = self.most

    def _of_text(self, text: str) -> float:
        codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
        return float(np.maximum(self._own[codes], self._usual).sum())

    def _replace(self, pattern: Pattern, content: float) -> None:
        if tree.can_be_empty(pattern.tree):  # it may match on both sides of a character
            self._usual = self.most = self.most + 2 * content
            return
        share = content if pattern.is_regex else content / len(pattern.source)
        self.most = max(self.most, share)
        if share > self._usual:
            for start, stop in set(_ranges_taken(pattern.tree)):
                own = self._own[start:stop]
                np.maximum(own, share, out=own)


def _ranges_taken(node: tree.Node) -> Iterator[tuple[int, int]]:
    """The characters that a match can hold. A backreference repeats what a group has taken."""
    match node:
        case tree.Chars(members):
            yield from members.ranges()
        case tree.Concat(inner) | tree.Alternation(inner):
            for item in inner:
                yield from _ranges_taken(item)
        case tree.Repeat(item) | tree.Atomic(item) | tree.Group(item):
            yield from _ranges_taken(item)


def _steps(stage: Any, pointer: str) -> Iterator[tuple[str, object]]:
    if isinstance(stage, _SEQUENCES):
        [members] = fields(stage)
        for index, member in enumerate(getattr(stage, members.name)):
            yield from _steps(member, below(pointer, members.name, index))
    elif stage is not None:
        yield pointer, stage
