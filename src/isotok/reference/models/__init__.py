"""Models: each turns one piece of text into tokens, in time n log n at worst."""

from collections.abc import Set
from typing import assert_never

from isotok.reference.models.base import Model
from isotok.reference.models.bpe import BPE
from isotok.reference.models.unigram import Unigram
from isotok.reference.models.words import WordLevel, WordPiece
from isotok.spec import models as spec


def build(model: spec.Model, hidden: Set[int] = frozenset()) -> Model:
    """The model, acting as if its entries with `hidden` ids were absent."""
    vocab = {token: id for token, id in model.vocab.items() if id not in hidden}
    match model:
        case spec.BPE():
            return BPE(model, vocab)
        case spec.Unigram():
            return Unigram(model, vocab)
        case spec.WordPiece():
            return WordPiece(model, vocab)
        case spec.WordLevel():
            return WordLevel(model, vocab)
        case _:
            assert_never(model)
