"""Models: they turn one piece of text into ids. No two entries of a `vocab` share an id."""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import add
from typing import TypeAlias

UNK_PENALTY = 10.0  # Unigram scores unk this much below its worst piece
MergeIds: TypeAlias = "tuple[array[int], array[int], array[int]]"


@dataclass(frozen=True)
class Merges:
    """BPE's pairs in rank order, as two columns: 400,000 small tuples are slow to make."""

    left: Sequence[str]
    right: Sequence[str]
    # A reader that has looked the tokens up says so: in which vocabulary, and with what result.
    found_in: Mapping[str, int] | None = field(default=None, repr=False, compare=False)
    found_ids: MergeIds | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class BPE:
    """Merge the pair of lowest rank, again and again. An empty prefix or suffix means none."""

    vocab: Mapping[str, int] = field(repr=False)
    merges: Merges = field(repr=False)
    dropout: float = 0.0
    unk_token: str | None = None
    continuing_subword_prefix: str = ""
    end_of_word_suffix: str = ""
    fuse_unk: bool = False
    byte_fallback: bool = False
    ignore_merges: bool = False

    @cached_property
    def merge_ids(self) -> MergeIds:
        """The left, right and result id of each merge. Raises `KeyError` for an unknown token."""
        left, right = self.merges.left, self.merges.right
        tails = right
        if skip := len(self.continuing_subword_prefix.encode()):
            tails = [token.encode()[skip:].decode() for token in right]
        elif self.merges.found_ids and self.merges.found_in is self.vocab:
            return self.merges.found_ids
        id_of = self.vocab.__getitem__
        return (
            array("I", map(id_of, left)),
            array("I", map(id_of, right)),
            array("I", map(id_of, map(add, left, tails))),
        )


@dataclass(frozen=True)
class WordPiece:
    """Take the longest match, again and again; a failure makes the whole piece one unk."""

    vocab: Mapping[str, int] = field(repr=False)
    unk_token: str
    continuing_subword_prefix: str
    max_input_chars_per_word: int


@dataclass(frozen=True)
class WordLevel:
    """Look the piece up as a whole."""

    vocab: Mapping[str, int] = field(repr=False)
    unk_token: str


@dataclass(frozen=True)
class Unigram:
    """Choose the pieces with the best sum of scores. An id is a position in `pieces`."""

    pieces: Sequence[str] = field(repr=False)
    scores: Sequence[float] = field(repr=False)
    unk_id: int | None = None
    byte_fallback: bool = False
    # The scores as the file spells them: `tokenizers` and Python round the same digits differently.
    literals: Sequence[str] = field(default=(), repr=False, compare=False)

    @cached_property
    def vocab(self) -> Mapping[str, int]:
        """A repeated piece has its last id."""
        return dict(zip(self.pieces, range(len(self.pieces)), strict=True))


Model: TypeAlias = BPE | WordPiece | WordLevel | Unigram


def unk_id(model: Model) -> int | None:
    if isinstance(model, Unigram):
        return model.unk_id
    return None if model.unk_token is None else model.vocab.get(model.unk_token)
