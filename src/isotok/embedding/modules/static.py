"""`StaticEmbedding`, which model2vec saves too: all ids in a row, and where each text starts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isotok.embedding.batch import Batch, Samples
from isotok.embedding.modules.base import BATCH_TOKENS, Module, refuse_oversize
from isotok.tokenizer import Tokenizer


@dataclass(frozen=True)
class _Encoded:
    ids: NDArray[np.uint32]
    bounds: NDArray[np.int64]  # one more than there are texts
    is_cut: NDArray[np.bool_]

    def batch(self, start: int, end: int) -> Batch:
        first, last = self.bounds[start], self.bounds[end]
        ids = self.ids[first:last].astype(np.int64)
        batch = Batch(input_ids=ids, offsets=self.bounds[start:end] - first)
        batch.indices = list(range(start, end))
        batch.truncated = int(np.count_nonzero(self.is_cut[start:end]))
        return batch

    def batches(self, budget: int) -> Iterator[Batch]:
        start = 0
        while start < len(self.is_cut):
            fitting = np.searchsorted(self.bounds, int(self.bounds[start]) + budget, "right") - 1
            end = max(int(fitting), start + 1)
            yield self.batch(start, end)
            start = end


@dataclass(frozen=True, kw_only=True)
class Static(Module):
    tokenizer: Tokenizer  # it has no template

    def batch(self, samples: Samples) -> Batch:
        return self._encode(samples).batch(0, len(samples.texts))

    def batches(self, samples: Samples, max_tokens: int | None) -> Iterator[Batch]:
        """Nothing is padded, so the texts stay in their order."""
        encoded = self._encode(samples)
        if samples.texts:
            sizes = np.diff(encoded.bounds)
            refuse_oversize(int(sizes.argmax()), int(sizes.max()), max_tokens)
        return encoded.batches(BATCH_TOKENS if max_tokens is None else min(max_tokens, 2**62))

    def _encode(self, samples: Samples) -> _Encoded:
        ids, bounds = self.tokenizer.encode_flat(samples.prompted(), literal=samples.literal)
        sizes = np.diff(bounds)
        limit = len(ids) if self.max_length is None else min(self.max_length, len(ids))
        kept = np.minimum(sizes, limit)
        is_cut = kept < sizes
        if is_cut.any():
            starts = bounds[1:] - kept if self.tokenizer.truncation_side == "left" else bounds[:-1]
            bounds = np.concatenate(([0], kept.cumsum()))
            ids = ids[np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], kept)]
        return _Encoded(ids, bounds, is_cut)
