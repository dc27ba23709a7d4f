"""What every input module does, and the batching that those with padded rows share."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from isotok.embedding.batch import Batch, Samples
from isotok.tokenizer import Tokenizer

BATCH_TOKENS = 8192


@dataclass(frozen=True, kw_only=True)
class Module(ABC):
    tokenizer: Tokenizer | None
    max_length: int | None

    takes_pairs: ClassVar[bool] = False

    @abstractmethod
    def batch(self, samples: Samples) -> Batch:
        """All but `indices` is filled in."""

    @abstractmethod
    def batches(self, samples: Samples, max_tokens: int | None) -> Iterator[Batch]:
        """A text that alone is over a stated `max_tokens` raises before the first batch."""

    def with_limit(self, max_length: int) -> Self:
        return replace(self, max_length=max_length)

    def with_widths(self, widths: tuple[int, ...]) -> Self:
        raise ValueError("this model takes no padded rows, so it has no sequence_length")

    def reframed_rows(self, samples: Samples) -> list[list[int]] | None:
        """The uncut ids of each text, unless they are `tokenizer.encode(prompt + text)`."""
        return None


@dataclass(frozen=True, kw_only=True)
class Padded(Module):
    widths: tuple[int, ...] = ()  # those that a batch may have, ascending; any, if empty

    @abstractmethod
    def sizes(self, samples: Samples) -> list[int]:
        """How wide each text would be in a batch of its own."""

    @abstractmethod
    def arrays(self, samples: Samples) -> Batch:
        """As wide as the library makes them."""

    def padding(self, samples: Samples) -> tuple[int, bool]:
        """The id to pad with, and whether it goes on the left."""
        return 0, False

    def with_widths(self, widths: tuple[int, ...]) -> Self:
        fits = self.max_length is not None and self.max_length <= widths[-1]
        return replace(self if fits else self.with_limit(widths[-1]), widths=widths)

    def batch(self, samples: Samples) -> Batch:
        batch = self.arrays(samples)
        width = batch["input_ids"].shape[1]
        if missing := self._allowed(width) - width:
            pad_id, on_left = self.padding(samples)
            sides = (0, 0), (missing, 0) if on_left else (0, missing)
            for name, array in batch.items():
                if array.ndim == 2:
                    filler = pad_id if name == "input_ids" else 0
                    batch[name] = np.pad(array, sides, constant_values=filler)
            if batch.query_expansion_positions is not None:
                batch.query_expansion_positions = np.pad(batch.query_expansion_positions, sides)
        return batch

    def batches(self, samples: Samples, max_tokens: int | None) -> Iterator[Batch]:
        sizes = self.sizes(samples)
        order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
        if order:
            refuse_oversize(order[0], self._allowed(sizes[order[0]]), max_tokens)
        budget = BATCH_TOKENS if max_tokens is None else max_tokens
        return self._in_order(samples, sizes, order, budget)

    def _in_order(
        self, samples: Samples, sizes: list[int], order: list[int], budget: int
    ) -> Iterator[Batch]:
        done = 0
        while done < len(order):
            width = max(self._allowed(sizes[order[done]]), 1)
            indices = order[done : done + max(budget // width, 1)]
            batch = self.batch(samples.picked(indices))
            batch.indices = indices
            yield batch
            done += len(indices)

    def _allowed(self, width: int) -> int:
        if not self.widths:
            return width
        if width > self.widths[-1]:
            raise ValueError(
                f"sequence_length allows {self.widths[-1]} ids, but this model pads to {width}"
            )
        return self.widths[bisect_left(self.widths, width)]


def refuse_oversize(index: int, size: int, max_tokens: int | None) -> None:
    if max_tokens is not None and size > max_tokens:
        raise ValueError(
            f"max_tokens is {max_tokens}, but text {index} alone takes {size}; "
            "raise it, or load the model with a smaller max_length"
        )
