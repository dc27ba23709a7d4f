"""A vocabulary and merges as the kernel has read them: in arrays, with no object for each entry.

Compiling takes the arrays as they are. Python's strings are made only if something goes through
the entries, as they would cost a first load more than all the reading does.
"""

from __future__ import annotations

from array import array
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isotok._kernel import TokenIndex


class PackedVocab(Mapping[str, int]):
    """Entry `n` has the id `ids[n]`, and its UTF-8 lies in `data` from `bounds[n]` to the next."""

    def __init__(self, index: TokenIndex, data: bytes, bounds: bytes, ids: bytes) -> None:
        self.data, self.bounds, self.ids = data, array("I", bounds), array("I", ids)
        self._index = index

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, token: str) -> int:
        if isinstance(token, str):
            number = self._index.find(token.encode(errors="surrogatepass"))
            if number is not None:
                return self.ids[number]
        raise KeyError(token)

    def __iter__(self) -> Iterator[str]:
        return iter(self.unpacked)

    def items(self) -> ItemsView[str, int]:
        return self.unpacked.items()

    def values(self) -> ValuesView[int]:
        return self.unpacked.values()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.unpacked,)

    @cached_property
    def unpacked(self) -> dict[str, int]:
        tokens = [self.data[start:stop].decode() for start, stop in pairwise(self.bounds)]
        return dict(zip(tokens, self.ids, strict=True))


class PackedTokens(Sequence[str]):
    """The tokens that have `ids`. It equals a list of them."""

    def __init__(self, vocab: Mapping[str, int], ids: Sequence[int]) -> None:
        self._vocab, self._ids = vocab, ids

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, place: Any) -> Any:
        return self._unpacked[place]

    def __iter__(self) -> Iterator[str]:
        return iter(self._unpacked)

    def __eq__(self, other: object) -> bool:
        return self._unpacked == other

    @cached_property
    def _unpacked(self) -> list[str]:
        by_id = dict(zip(self._vocab.values(), self._vocab, strict=True))
        return [by_id[id] for id in self._ids]
