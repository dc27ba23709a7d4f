"""BPE training as it is usually told: count all pairs, merge the best one, and start again.

It is the oracle for the kernel's trainer, and it runs where there is no kernel.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from isotok.reference.engine import checked_text, naming_text
from isotok.reference.pipeline import Pipeline
from isotok.spec.byte_pairs import Pair
from isotok.train.recipe import Recipe
from isotok.train.texts import Blocks, Text
from isotok.unicode.byte_symbols import SYMBOLS


def merges(recipe: Recipe, texts: Iterable[Text]) -> Iterator[tuple[int, int, int]]:
    """The left id, the right id and the count of each merge, until no pair is left."""
    words = _count_words(Pipeline(recipe.cutter), texts)
    tokens, weights, reserved = list(SYMBOLS), recipe.weights, recipe.reserved
    while True:
        counts, scores = _count_pairs(words), {}
        for (left, right), count in counts.items():
            token = tokens[left] + tokens[right]
            if len(token) < len(weights) and token not in reserved:
                scores[left, right] = count * weights[len(token)]
        if not scores:
            return
        left, right = best = min(scores, key=lambda pair: (-scores[pair], pair))
        yield left, right, counts[best]
        words = {_merged(word, best, len(tokens)): count for word, count in words.items()}
        tokens.append(tokens[left] + tokens[right])


def _count_words(pipeline: Pipeline, texts: Iterable[Text]) -> Mapping[tuple[int, ...], int]:
    words: Counter[str] = Counter()
    for number, text in enumerate(texts):
        whole = "".join(text.blocks) if isinstance(text, Blocks) else text
        with naming_text(number):
            pieces = pipeline.pieces(checked_text(whole))
        words.update(piece.text for piece in pieces if piece.added_id is None)
    return {tuple(map(SYMBOLS.index, word)): count for word, count in words.items()}


def _count_pairs(words: Mapping[tuple[int, ...], int]) -> Counter[Pair]:
    """Overlapping occurrences count: "aaa" has the pair "aa" twice."""
    counts: Counter[Pair] = Counter()
    for word, count in words.items():
        for pair in pairwise(word):
            counts[pair] += count
    return counts


def _merged(word: Sequence[int], pair: Pair, token: int) -> tuple[int, ...]:
    """From left to right: "aaa" becomes "aa", "a"."""
    result: list[int] = []
    for id in word:
        if result and (result[-1], id) == pair:
            result[-1] = token
        else:
            result.append(id)
    return tuple(result)
