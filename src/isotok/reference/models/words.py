"""WordLevel and WordPiece: a piece that they cannot spell is one unk."""

from collections.abc import Mapping
from random import Random

from isotok.reference.models.base import Entry, byte_length, required_unk
from isotok.spec import models as spec


class WordLevel:
    def __init__(self, model: spec.WordLevel, vocab: Mapping[str, int]) -> None:
        self._model, self._vocab = model, vocab

    def tokenize(self, text: str, random: Random | None = None) -> list[Entry]:
        if text in self._vocab:
            return [Entry(self._vocab[text], text, 0, byte_length(text))]
        return _one_unk(text, self._model.unk_token, self._vocab)


class WordPiece:
    def __init__(self, model: spec.WordPiece, vocab: Mapping[str, int]) -> None:
        self._model, self._vocab = model, vocab
        self._longest = max(map(len, vocab), default=0)

    def tokenize(self, text: str, random: Random | None = None) -> list[Entry]:
        entries = self._greedy(text) if len(text) <= self._model.max_input_chars_per_word else None
        return entries or _one_unk(text, self._model.unk_token, self._vocab)

    def _greedy(self, text: str) -> list[Entry] | None:
        entries = []
        start = offset = 0
        while start < len(text):
            prefix = self._model.continuing_subword_prefix if start else ""
            part = text[start : start + self._longest]
            while part and prefix + part not in self._vocab:
                part = part[:-1]
            if not part:
                return None
            token = prefix + part
            entries.append(Entry(self._vocab[token], token, offset, offset + byte_length(part)))
            start, offset = start + len(part), entries[-1].stop
        return entries


def _one_unk(text: str, unk_token: str, vocab: Mapping[str, int]) -> list[Entry]:
    return [Entry(required_unk(unk_token, vocab), unk_token, 0, byte_length(text))]
