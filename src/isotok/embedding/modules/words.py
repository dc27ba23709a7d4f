"""`WordEmbeddings` (GloVe and its kind) and `BoW`, which look whole words up in a list."""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isotok.embedding.batch import Batch, Samples
from isotok.embedding.modules.base import BATCH_TOKENS, Module, Padded


class WordList:
    """The library's `WhitespaceTokenizer`. Stop words and unknown words give no id."""

    def __init__(self, words: Sequence[str], stop_words: Sequence[str], lowers: bool) -> None:
        self._ids: dict[str, int | None] = {word: index for index, word in enumerate(words)}
        self._ids |= dict.fromkeys(stop_words)
        self._lowers = lowers

    def encode(self, text: str) -> list[int]:
        ids = map(self._id, (text.lower() if self._lowers else text).split())
        return [word_id for word_id in ids if word_id is not None]

    def _id(self, word: str) -> int | None:
        if word in self._ids:
            return self._ids[word]
        bare = word.strip(string.punctuation)
        return self._ids[bare] if bare in self._ids else self._ids.get(bare.lower())


@dataclass(frozen=True, kw_only=True)
class WordEmbeddings(Padded):
    words: WordList | None = None  # in place of a tokenizer

    def sizes(self, samples: Samples) -> list[int]:
        return [max(len(row[: self.max_length]), 1) for row in self._rows(samples)]

    def arrays(self, samples: Samples) -> Batch:
        whole = self._rows(samples)
        rows = [row[: self.max_length] for row in whole]
        lengths = np.array(list(map(len, rows)), np.int64)
        mask = np.arange(lengths.max(initial=1)) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = [word_id for row in rows for word_id in row]
        batch = Batch(input_ids=ids, attention_mask=mask.astype(np.int64), sentence_lengths=lengths)
        batch.truncated = int(np.count_nonzero(lengths < list(map(len, whole))))
        return batch

    def _rows(self, samples: Samples) -> list[list[int]]:
        if self.tokenizer:
            encode, literal = self.tokenizer.encode, samples.literal
            return [encode(text, literal=literal) for text in samples.prompted()]
        assert self.words
        return list(map(self.words.encode, samples.prompted()))


@dataclass(frozen=True, kw_only=True)
class BagOfWords(Module):
    """Its array is the embedding already: a weight for each word of the list."""

    words: WordList
    weights: NDArray[np.float32]
    counts_repeats: bool

    def batch(self, samples: Samples) -> Batch:
        vectors = np.zeros((len(samples.texts), len(self.weights)), np.float32)
        batch = Batch(sentence_embedding=vectors)
        for vector, text in zip(vectors, samples.prompted(), strict=True):
            whole = self.words.encode(text)
            ids = whole[: self.max_length]
            batch.truncated += len(ids) < len(whole)
            ids = ids if self.counts_repeats else list(set(ids))
            np.add.at(vector, ids, self.weights[ids])
        return batch

    def batches(self, samples: Samples, max_tokens: int | None) -> Iterator[Batch]:
        budget = BATCH_TOKENS if max_tokens is None else max_tokens
        count, step = len(samples.texts), max(budget // max(len(self.weights), 1), 1)
        for start in range(0, count, step):
            indices = list(range(start, min(start + step, count)))
            batch = self.batch(samples.picked(indices))
            batch.indices = indices
            yield batch
