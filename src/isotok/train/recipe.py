"""What to train: the pipeline around the merges, and which merges may be made."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any

from isotok import limits
from isotok.errors import SpecError
from isotok.formats import dlib
from isotok.loading.rules import load
from isotok.loading.save import source_of
from isotok.source import Source
from isotok.spec import Spec, decoders, pre_tokenizers
from isotok.spec.added_tokens import AddedToken, numbered
from isotok.spec.byte_pairs import NO_SPLIT, Pair, model_of_pairs, passes_for_bytes
from isotok.spec.models import BPE, Merges
from isotok.spec.patterns import Pattern
from isotok.spec.patterns.parser import PatternError
from isotok.spec.problems import past_limit, shown
from isotok.tokenizer import Tokenizer, runtime_of
from isotok.train import borrowing
from isotok.train.split import DEFAULT_SPLIT
from isotok.unicode.byte_symbols import SYMBOLS

# The weight of a pair's count, by the length of the token it gives. There is no longer token.
_EVEN = bytes([1]) * (limits.TOKEN_CHARACTERS + 1)
_DLIB = bytes([4, 4, 4, 4, 4, 7, 7, 7, 7])  # 7 / 4 = 1.75


@dataclass(frozen=True)
class Recipe:
    """`outline` is the tokenizer without merges. If its model lists special tokens after the
    bytes, they keep those ids; the others move up behind the merges."""

    outline: Spec
    config: Mapping[str, Any] = field(default_factory=dict)
    weights: bytes = _EVEN
    literal: bool = False  # a special token in the training text is text like any other

    @property
    def cutter(self) -> Spec:
        """The pipeline that cuts the training text into words."""
        return replace(self.outline, added_tokens=()) if self.literal else self.outline

    @cached_property
    def reserved(self) -> frozenset[str]:
        """What no merge may spell: a vocabulary cannot have two ids for one string."""
        return frozenset(token.content for token in self.outline.added_tokens)

    def final_id(self, trained: int) -> int:
        """Trainers number the merges from 256 on."""
        return trained if trained < 256 else trained - 256 + len(self.outline.model.vocab)

    def source(self, pairs: Iterable[Pair]) -> Source:
        final = ((self.final_id(left), self.final_id(right)) for left, right in pairs)
        model = model_of_pairs(final, list(self.outline.model.vocab)[256:])
        added = numbered(self.outline.added_tokens, model)
        ids = {token.content: token.id for token in added}
        processor = borrowing.with_ids(self.outline.post_processor, ids)
        spec = replace(self.outline, model=model, added_tokens=added, post_processor=processor)
        specials = [token for token in ids if token not in self.config.values()]
        return source_of(spec, {**self.config, "extra_special_tokens": specials})

    def source_like(self, path: PathLike[str], most: int) -> Source:
        """With the merges of this tokenizer.json, if `most` steps of training can give them."""
        try:
            model = load(Source.file(path)).spec.model
        except (OSError, SpecError):
            return self.source([])
        merges = model.merges if isinstance(model, BPE) else Merges([], [])
        ids = {symbol: byte for byte, symbol in enumerate(SYMBOLS)}
        pairs: list[Pair] = []
        for left, right in zip(merges.left, merges.right, strict=True):
            is_new = left + right not in ids and left + right not in self.reserved
            if len(pairs) >= most or not (is_new and left in ids and right in ids):
                return self.source([])
            pairs.append((ids[left], ids[right]))
            ids[left + right] = len(ids)
        return self.source(pairs)


def choose(
    split: str | None,
    special_tokens: Iterable[str],
    like: Tokenizer | str | PathLike[str] | None,
    preset: str | None,
) -> Recipe:
    specials = _specials(special_tokens)
    if preset is not None:
        if preset != "dlib":
            raise ValueError(f"preset is {shown(preset)}; the only one is 'dlib'")
        if split not in (DEFAULT_SPLIT, None) or specials or like is not None:
            raise ValueError(
                "a preset fixes the pipeline: leave out split, special tokens and like"
            )
        return Recipe(dlib.spec_of(dlib.SPECIAL_TOKENS, []), weights=_DLIB, literal=True)

    config: dict[str, Any] = {}
    if like is None:
        outline = Spec(model_of_pairs([]), (), None, _splitter(split), None, decoders.ByteLevel())
    elif split == DEFAULT_SPLIT:
        outline, config = borrowing.outline_of(_source_of(like))
    else:
        raise ValueError("like takes the model's own split: leave out split")
    borrowed = {token.content for token in outline.added_tokens}
    tokens = [*outline.added_tokens, *(t for t in specials if t.content not in borrowed)]
    for token in tokens:
        _check_special(token.content)
    return Recipe(replace(outline, added_tokens=numbered(tokens, outline.model)), config)


def _source_of(like: Tokenizer | str | PathLike[str]) -> Source:
    if isinstance(like, Tokenizer):
        return runtime_of(like).source
    return Source.file(like) if os.path.isfile(like) else Source.pretrained(like)


def _splitter(split: str | None) -> pre_tokenizers.PreTokenizer:
    if split is None:
        return NO_SPLIT
    if not isinstance(split, str):
        raise TypeError(f"split is {shown(split)}; it must be a pattern as a str, or None")
    if len(split) > limits.PATTERN_CHARACTERS:
        raise ValueError(
            f"split: {past_limit(len(split), 'characters', limits.PATTERN_CHARACTERS)}"
        )
    pattern = Pattern(split, is_regex=True)
    try:
        _ = pattern.tree
    except PatternError as error:
        raise ValueError(f"cannot split with the pattern {shown(split)}: {error}") from None
    return pre_tokenizers.Sequence((pre_tokenizers.Split(pattern, "Isolated"), NO_SPLIT))


def _specials(given: Iterable[str]) -> Sequence[AddedToken]:
    if isinstance(given, str | set | frozenset):
        raise TypeError("special_tokens must be a list of strings, in the order of their ids")
    listed = list(given)
    for token in listed:
        if not isinstance(token, str):
            raise TypeError(f"a special token is a str, not {token!r}")
    return [AddedToken(0, token, special=True) for token in listed]


def _check_special(token: str) -> None:
    if not 0 < len(token) <= limits.TOKEN_CHARACTERS:
        raise ValueError(
            f"a special token must have 1 to {limits.TOKEN_CHARACTERS:,} characters: {shown(token)}"
        )
    if passes_for_bytes(token):
        raise ValueError(
            f"{shown(token)} cannot be a special token: a byte-level vocabulary reads it as plain "
            "bytes; use two or more printable ASCII characters"
        )
