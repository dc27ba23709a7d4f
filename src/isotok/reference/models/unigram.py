"""Unigram: the path of pieces with the best sum of scores."""

from array import array
from collections.abc import Iterator, Mapping
from itertools import groupby
from random import Random
from typing import NamedTuple

from isotok.reference.models.base import Entry, byte_length, byte_tokens
from isotok.spec import models as spec
from isotok.spec.sentencepiece import LARGEST_SUM, Unigram32


def single(number: float) -> float:
    """Rounded to 32 bits."""
    return array("f", [number])[0]


class _Step(NamedTuple):
    """The last piece of the best path to a position, and that path's score."""

    score: float
    start: int
    id: int


class Unigram:
    def __init__(self, model: spec.Unigram, vocab: Mapping[str, int]) -> None:
        self._model, self._vocab, self._all_tokens = model, vocab, vocab
        self._has_float_sums = isinstance(model, Unigram32)
        self._rounded = single if self._has_float_sums else float
        if isinstance(model, Unigram32):
            self._vocab = {token: id for token, id in vocab.items() if id not in model.reserved}
        self._longest = max(map(len, vocab), default=0)
        self._unk_score = self._rounded(min(model.scores, default=0.0) - spec.UNK_PENALTY)

    def tokenize(self, text: str, random: Random | None = None) -> list[Entry]:
        entries: list[Entry] = []
        start = 0
        for part in self._fused(self.best_path(text)):
            stop = start + byte_length(part)
            entries += [Entry(id, token, start, stop) for id, token in self._spell(part)]
            start = stop
        return entries

    def best_path(self, text: str) -> list[tuple[str, int]]:
        """Viterbi. Only a strictly greater sum replaces a path, so the longest last piece wins."""
        best = {0: _Step(0.0, 0, 0)}
        for start in range(len(text)):
            if self._has_float_sums and abs(so_far := best[start].score) > LARGEST_SUM:
                for stop in best.keys() & range(start, start + self._longest + 1):
                    best[stop] = best[stop]._replace(score=single(best[stop].score - so_far))
            for stop, id in self._edges(text, start):
                score = self._unk_score if id is None else self._model.scores[id]
                total = self._rounded(score + best[start].score)
                if stop not in best or total > best[stop].score:
                    best[stop] = _Step(total, start, self._unk_id() if id is None else id)
        path, stop = [], len(text)
        while stop:
            path.append((text[best[stop].start : stop], best[stop].id))
            stop = best[stop].start
        return path[::-1]

    def _edges(self, text: str, start: int) -> Iterator[tuple[int, int | None]]:
        """The end and id of each piece at `start`; None stands for an unknown character."""
        yield start + 1, self._vocab.get(text[start])
        for stop in range(start + 2, min(start + self._longest, len(text)) + 1):
            if (id := self._vocab.get(text[start:stop])) is not None:
                yield stop, id

    def _fused(self, path: list[tuple[str, int]]) -> Iterator[str]:
        for is_unk, steps in groupby(path, key=lambda step: step[1] == self._model.unk_id):
            parts = [part for part, _ in steps]
            yield from ["".join(parts)] if is_unk else parts

    def _spell(self, part: str) -> list[tuple[int, str]]:
        if part in self._vocab:
            return [(self._vocab[part], part)]
        if self._model.byte_fallback and (tokens := byte_tokens(part, self._all_tokens)):
            return [(self._all_tokens[token], token) for token in tokens]
        return [(self._unk_id(), part)]

    def _unk_id(self) -> int:
        if self._model.unk_id is None:
            raise ValueError("the text needs an unk token, but the model has no unk_id")
        return self._model.unk_id
