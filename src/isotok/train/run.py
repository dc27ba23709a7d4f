"""Choose the trainer, run it and say how far it is."""

import operator
import sys
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from tqdm import tqdm

from isotok import limits
from isotok.importing import import_lock
from isotok.runtime import engines
from isotok.runtime.engines import CHOICES
from isotok.spec.byte_pairs import Pair
from isotok.tokenizer import Tokenizer, from_source
from isotok.train.recipe import Recipe
from isotok.train.texts import Blocks, Text


def run(
    recipe: Recipe,
    texts: Iterable[Text],
    vocab_size: int,
    progress: bool,
    verbose: bool,
    engine: str,
    threads: int | None,
) -> Tokenizer:
    wanted = _merges_wanted(recipe, vocab_size)
    # Whatever is wrong with the pipeline or the options shows now, not after all the work.
    from_source(recipe.source([]), "python" if engine in CHOICES else engine, threads)
    texts = _reading(texts) if progress else texts
    pairs = _pairs(recipe, _merges(recipe, texts, engine, threads), wanted, progress, verbose)
    return from_source(recipe.source(pairs), engine, threads)


def _merges_wanted(recipe: Recipe, vocab_size: int) -> int:
    most = limits.VOCABULARY - len(recipe.outline.added_tokens)
    if not hasattr(vocab_size, "__index__"):
        raise TypeError(f"vocab_size is {vocab_size!r}; it must be an integer")
    if not 256 <= vocab_size <= most:
        raise ValueError(
            f"vocab_size is {vocab_size:,}; it must be at least 256, for the bytes, and at most "
            f"{most:,}"
        )
    return operator.index(vocab_size) - 256


def _merges(
    recipe: Recipe, texts: Iterable[Text], engine: str, threads: int | None
) -> Iterator[tuple[int, int, int]]:
    if engine != "python" and engines.has_kernel(required=engine == "native"):
        with import_lock:
            from isotok.compile import LeftToPython
            from isotok.train import native

        try:
            return native.merges(recipe, texts, threads or engines.usable_cores())
        except LeftToPython as reason:
            warnings.warn(f"training runs in Python, slowly: {reason}", stacklevel=4)
    with import_lock:
        from isotok.train import textbook

    return textbook.merges(recipe, texts)


def _pairs(
    recipe: Recipe,
    merges: Iterator[tuple[int, int, int]],
    wanted: int,
    progress: bool,
    verbose: bool,
) -> list[Pair]:
    made = islice(_listing(recipe, merges, wanted) if verbose else merges, wanted)
    first = list(islice(made, 1))  # this reads the texts, under a bar of their own
    rest = _bar(made, desc="merging", total=wanted, initial=len(first)) if progress else made
    return [(left, right) for left, right, _ in (*first, *rest)]


def _listing(
    recipe: Recipe, merges: Iterable[tuple[int, int, int]], wanted: int
) -> Iterator[tuple[int, int, int]]:
    tokens = [bytes([byte]) for byte in range(256)]
    for number, (left, right, count) in enumerate(merges, start=1):
        ids = [recipe.final_id(id) for id in (left, right, len(tokens))]
        tokens.append(tokens[left] + tokens[right])
        merge = f"({ids[0]}, {ids[1]}) -> {ids[2]} {tokens[-1]!r}"
        tqdm.write(f"merge {number}/{wanted}: {merge}, count {count}", file=sys.stderr)
        yield left, right, count


def _reading(texts: Iterable[Text]) -> Iterator[Text]:
    with _bar(desc="reading", unit=" characters", unit_scale=True) as bar:

        def seen(text: Any) -> Any:
            bar.update(len(text) if isinstance(text, str | bytes) else 0)
            return text

        for text in texts:
            yield Blocks(map(seen, text.blocks)) if isinstance(text, Blocks) else seen(text)


def _bar(items: Any = None, **options: Any) -> Any:
    """A log file gets far fewer updates than a terminal."""
    return tqdm(items, mininterval=0.1 if sys.stderr.isatty() else 10, **options)
