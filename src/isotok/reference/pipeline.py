"""From one text to its tokens: added tokens, normalizer, pre-tokenizer, model, offsets."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from random import Random
from typing import NamedTuple

from isotok.reference import models
from isotok.reference.added_tokens import Finder, spellings
from isotok.reference.models.base import Entry, Model, byte_length
from isotok.reference.normalizers import normalize
from isotok.reference.pieces import Piece, Span
from isotok.reference.pre_tokenizers import pre_tokenize
from isotok.request import LITERAL, MATCH
from isotok.spec import Spec
from isotok.spec.models import unk_id

_LONGEST_REMEMBERED = 32  # characters; longer pieces seldom come again


class Token(NamedTuple):
    id: int
    string: str
    span: Span
    word: int | None


class Pipeline:
    """Each stage is a method from pieces to pieces, so that it can be run and shown alone."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.spellings = spellings(spec)
        self._finders = {
            flag: Finder({text: t for text, t in self.spellings if t.normalized == flag})
            for flag in (False, True)
        }
        self._remembered = lru_cache(maxsize=1 << 14)(_tokenize)

    def tokenize(
        self,
        text: str,
        specials: int = MATCH,
        trusted: Sequence[Span] = (),
        random: Random | None = None,
    ) -> list[Token]:
        return self.run_model(text, self.pieces(text, specials, trusted), specials, random)

    def pieces(self, text: str, specials: int = MATCH, trusted: Sequence[Span] = ()) -> list[Piece]:
        """All stages before the model."""
        pieces = self.find_added([Piece.of(text)], False, specials, trusted)
        pieces = self.find_added(self.normalize(pieces), True, specials, trusted)
        return self.pre_tokenize(pieces)

    def passes_over_special(self, text: str, trusted: Sequence[Span]) -> bool:
        """Whether the text spells a special token outside the `trusted` ranges."""
        return self.pieces(text, LITERAL, trusted) != self.pieces(text)

    def find_added(
        self,
        pieces: Iterable[Piece],
        normalized: bool,
        specials: int = MATCH,
        trusted: Sequence[Span] = (),
    ) -> list[Piece]:
        """Set apart the added tokens whose flag is `normalized`."""

        def allows_special(span: Span) -> bool:
            return specials == MATCH or (specials == LITERAL and _is_inside(span, trusted))

        split = self._finders[normalized].split
        return [
            part
            for piece in pieces
            for part in (split(piece, allows_special) if piece.added_id is None else [piece])
        ]

    def normalize(self, pieces: Iterable[Piece]) -> list[Piece]:
        step = self.spec.normalizer
        return [normalize(step, piece) if piece.added_id is None else piece for piece in pieces]

    def pre_tokenize(self, pieces: Iterable[Piece]) -> list[Piece]:
        step = self.spec.pre_tokenizer
        return [
            part
            for piece in pieces
            for part in (pre_tokenize(step, piece) if piece.added_id is None else [piece])
        ]

    def run_model(
        self,
        text: str,
        pieces: Iterable[Piece],
        specials: int = MATCH,
        random: Random | None = None,
    ) -> list[Token]:
        """`text` is the input that the pieces came from."""
        model = self.literal_model if specials == LITERAL else self.model
        byte_starts = list(accumulate(map(byte_length, text), initial=0))
        tokens: list[Token] = []
        for word, piece in enumerate(pieces):
            if piece.added_id is not None:
                entries = [Entry(piece.added_id, piece.text, 0, byte_length(piece.text))]
            elif random or len(piece.text) > _LONGEST_REMEMBERED:
                entries = model.tokenize(piece.text, random)
            else:
                entries = self._remembered(model, piece.text)
            tokens += _located(entries, piece, word, byte_starts)
        return tokens

    @cached_property
    def model(self) -> Model:
        return models.build(self.spec.model)

    @cached_property
    def literal_model(self) -> Model:
        """The model without the entries that have special ids, other than its own unk."""
        model = self.spec.model
        special = {token.id for token in self.spec.added_tokens if token.special}
        hidden = special.intersection(model.vocab.values()) - {unk_id(model)}
        return models.build(model, hidden) if hidden else self.model


def _tokenize(model: Model, text: str) -> list[Entry]:
    return model.tokenize(text)


def _is_inside(span: Span, ranges: Sequence[Span]) -> bool:
    index = bisect_right(ranges, span[0], key=lambda other: other[0])
    return index > 0 and span[1] <= ranges[index - 1][1]


def _located(
    entries: list[Entry], piece: Piece, word: int, byte_starts: list[int]
) -> Iterator[Token]:
    """A token runs from the start of its first byte's span to the end of its last byte's."""
    spans = [
        span for char, span in zip(piece.text, piece.spans, strict=True) for _ in char.encode()
    ]
    for id, string, start, stop in entries:
        if stop <= len(spans):
            yield Token(id, string, (spans[start][0], spans[stop - 1][1]), word)
        else:
            yield Token(id, string, _stray_span(start, stop, byte_starts), word)


def _stray_span(start: int, stop: int, byte_starts: list[int]) -> Span:
    """BPE's offsets overrun the piece when a prefix or suffix is spelled in fallback bytes.

    `tokenizers` then reads them as bytes of the whole input.
    """
    size = byte_starts[-1]
    if start >= size:
        return start, stop
    first = bisect_right(byte_starts, start) - 1
    return first, bisect_right(byte_starts, stop) - 1 if stop <= size else first + 2
