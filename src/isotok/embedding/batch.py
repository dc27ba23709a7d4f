"""What goes into a model's input module, and what comes out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isotok.errors import refuse_table

Texts: TypeAlias = str | Iterable[str | Sequence[str]]


class Batch(dict[str, NDArray[Any]]):
    """The model's inputs by name, and nothing else, so that a runtime takes it as it is."""

    indices: list[int]  # each row's place among the texts that were given
    truncated: int = 0  # how many rows were cut
    prompt_length: int = 0  # the ids that start each row, for a model that pools without its prompt
    query_expansion_positions: NDArray[np.bool_] | None = None  # where a query was filled up


@dataclass(frozen=True)
class Samples:
    """The texts of one call, with its arguments."""

    texts: list[str]
    seconds: list[str | None] | None = None  # of pairs; None if there are no pairs
    prompt: str = ""
    task: str | None = None
    literal: bool = False
    strip: bool = False

    def prompted(self) -> list[str]:
        texts = [self.prompt + text for text in self.texts] if self.prompt else self.texts
        return [text.strip() for text in texts] if self.strip else texts

    def picked(self, indices: Sequence[int]) -> Self:
        seconds = self.seconds and [self.seconds[index] for index in indices]
        has_pairs = seconds and seconds.count(None) < len(seconds)
        texts = [self.texts[index] for index in indices]
        return replace(self, texts=texts, seconds=seconds if has_pairs else None)

    def with_texts(self, texts: Texts) -> Self:
        refuse_table(texts)
        if isinstance(texts, bytes):
            raise TypeError(f"expected a str or a list of texts; found {type(texts).__name__}")
        items: list[Any] = [texts] if isinstance(texts, str) else list(texts)
        if all(issubclass(kind, str) for kind in set(map(type, items))):
            return replace(self, texts=items, seconds=None)
        pairs = [_as_pair(index, item) for index, item in enumerate(items)]
        seconds = [second.strip() if second and self.strip else second for _, second in pairs]
        return replace(self, texts=[first for first, _ in pairs], seconds=seconds)


def _as_pair(index: int, item: Any) -> tuple[str, str | None]:
    if isinstance(item, str):
        return item, None
    is_sequence = isinstance(item, list | tuple | np.ndarray)
    if is_sequence and len(item) == 2 and all(isinstance(side, str) for side in item):
        return item[0], item[1]
    raise TypeError(f"text {index}: expected a str or a pair of them; found {type(item).__name__}")
