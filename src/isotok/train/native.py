"""Training in the kernel. Text is handed over in batches, and only its distinct words are kept."""

from collections.abc import Iterable, Iterator

import numpy as np

from isotok._kernel import Trainer
from isotok.compile import compile_words
from isotok.compile.tables import Strings, Table, code_points
from isotok.reading.rounds import in_rounds
from isotok.train.recipe import Recipe
from isotok.train.texts import Blocks, Text
from isotok.unicode.byte_symbols import SYMBOLS, from_symbols

_BATCH_CHARACTERS, _BATCH_TEXTS = 2**21, 2**14
_MERGES_AT_A_TIME = 32


def merges(recipe: Recipe, texts: Iterable[Text], threads: int) -> Iterator[tuple[int, int, int]]:
    """As `textbook.merges`. Raises `LeftToPython`, if at all, before it reads any text."""
    return _merges(Trainer(_tables(recipe), threads), texts)


def _tables(recipe: Recipe) -> Table:
    stages, in_symbols = compile_words(recipe.cutter)
    byte_of = np.zeros(ord(max(SYMBOLS)) + 1, np.uint8)
    byte_of[code_points(SYMBOLS)] = np.arange(256)
    reserved = [token for token in recipe.reserved if from_symbols(token) is not None]
    return {
        **stages,
        "bytes": byte_of if in_symbols else b"",
        "weights": recipe.weights,
        "reserved": Strings.of(reserved).as_bytes()[0].table(),
    }


def _merges(trainer: Trainer, texts: Iterable[Text]) -> Iterator[tuple[int, int, int]]:
    _count(trainer, texts)
    while made := trainer.merge(_MERGES_AT_A_TIME):
        yield from made


def _count(trainer: Trainer, texts: Iterable[Text]) -> None:
    batch: list[str | bytes] = []
    first = size = 0
    for number, text in enumerate(texts):
        if not isinstance(text, Blocks):
            batch.append(text)
            size += len(text) if isinstance(text, str | bytes) else 0  # the kernel names others
            if size < _BATCH_CHARACTERS and len(batch) < _BATCH_TEXTS:
                continue
        trainer.count(tuple(batch), first)
        batch, first, size = [], number + 1, 0
        if isinstance(text, Blocks):
            _count_blocks(trainer, text.blocks, number)
    trainer.count(tuple(batch), first)


def _count_blocks(trainer: Trainer, blocks: Iterable[str], number: int) -> None:
    in_rounds(blocks, lambda text, start, ends: trainer.count_block(text, number, start, ends))
