"""BPE: start from characters, then merge the pair of lowest rank, the leftmost on a tie."""

from collections.abc import Callable, Iterator, Mapping
from heapq import heappop, heappush
from random import Random
from typing import NamedTuple

from isotok.reference.models.base import Entry, byte_length, byte_tokens, required_unk
from isotok.spec import models as spec


class Symbol(NamedTuple):
    id: int
    length: int  # in bytes


class Merge(NamedTuple):
    """What an observer is told. `position` is that of `left` among the start symbols."""

    rank: int
    position: int
    left: str
    right: str
    result: str


class BPE:
    def __init__(self, model: spec.BPE, vocab: Mapping[str, int]) -> None:
        self._model, self._vocab = model, vocab
        self.strings = {id: token for token, id in vocab.items()}
        self._merges = {  # a repeated pair keeps its last rank
            (left, right): (rank, result)
            for rank, (left, right, result) in enumerate(zip(*model.merge_ids, strict=True))
            if result in self.strings
        }

    def tokenize(
        self,
        text: str,
        random: Random | None = None,
        observe: Callable[[Merge], object] | None = None,
    ) -> list[Entry]:
        """Offsets are running sums, so they drift after a dropped or overlong symbol."""
        if self._model.ignore_merges and not self._model.dropout and text in self._vocab:
            return [Entry(self._vocab[text], text, 0, byte_length(text))]
        entries, start = [], 0
        for id, length in self._merged(list(self.start_symbols(text)), random, observe):
            entries.append(Entry(id, self.strings[id], start, start + length))
            start += length
        return entries

    def start_symbols(self, text: str) -> Iterator[Symbol]:
        """An unk is held back until the next known character, so fallback bytes overtake it."""
        model, vocab = self._model, self._vocab
        held = None
        for index, char in enumerate(text):
            prefix = model.continuing_subword_prefix if index else ""
            suffix = model.end_of_word_suffix if index == len(text) - 1 else ""
            token, length = prefix + char + suffix, byte_length(char)
            if token in vocab:
                if held:
                    yield held
                held = None
                yield Symbol(vocab[token], length)
            elif model.byte_fallback and (tokens := byte_tokens(token, vocab)):
                yield from (Symbol(vocab[byte], 1) for byte in tokens)
            elif model.unk_token is not None:
                if held and model.fuse_unk:
                    length += held.length
                elif held:
                    yield held
                held = Symbol(required_unk(model.unk_token, vocab), length)
        if held:
            yield held

    def _merged(
        self,
        start: list[Symbol],
        random: Random | None,
        observe: Callable[[Merge], object] | None,
    ) -> list[Symbol]:
        """The symbols form a linked list, and a heap holds the merges that were once possible."""
        symbols = dict(enumerate(start))
        before, after = list(range(-1, len(start))), list(range(1, len(start) + 1))
        queue: list[tuple[int, int, int]] = []

        def merge_at(position: int) -> tuple[int, int] | None:
            if position not in symbols or after[position] not in symbols:
                return None
            return self._merges.get((symbols[position].id, symbols[after[position]].id))

        def offer(position: int) -> None:
            if merge := merge_at(position):
                heappush(queue, (merge[0], position, merge[1]))

        for position in symbols:
            offer(position)
        for rank, position, result in _survivors(queue, self._model.dropout, random):
            merge = merge_at(position)
            if not merge or merge[1] != result:
                continue
            left, right = symbols[position], symbols.pop(after[position])
            symbols[position] = Symbol(result, left.length + right.length)
            after[position] = after[after[position]]
            before[after[position]] = position
            offer(before[position])
            offer(position)
            if observe:
                names = self.strings
                observe(Merge(rank, position, names[left.id], names[right.id], names[result]))
        return list(symbols.values())


def _survivors(
    queue: list[tuple[int, int, int]], dropout: float, random: Random | None
) -> Iterator[tuple[int, int, int]]:
    """Empty the heap in order. What dropout skips gets another chance after the next survivor."""
    skipped = []
    while queue:
        top = heappop(queue)
        if random and random.random() < dropout:
            skipped.append(top)
            continue
        while skipped:
            heappush(queue, skipped.pop())
        yield top
