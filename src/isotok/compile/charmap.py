"""A number for every code point, held as runs: most of the code space is all alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from isotok.compile.tables import Array, Table, distinct, union
from isotok.unicode import charset_named
from isotok.unicode.charset import CODE_SPACE, CharSet

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

WHITESPACE, WORD = 1, 2  # the bits of `kinds`
_BLOCK = 128


@dataclass(frozen=True)
class CharMap:
    """`values[i]` holds from `starts[i]` up to the next start. The first start is 0."""

    starts: Array
    values: Array

    @staticmethod
    def of_set(chars: CharSet) -> CharMap:
        """1 for the members, and 0 for the rest."""
        return CharMap._tidy(np.array([0, *chars.edges]), np.arange(len(chars.edges) + 1) % 2)

    @staticmethod
    def of_chars(chars: Iterable[int]) -> CharMap:
        return CharMap.of_pairs(chars, 1)

    @staticmethod
    def of_dict(values: Mapping[int, int], default: int = 0) -> CharMap:
        return CharMap.of_pairs(values, np.fromiter(values.values(), np.int64), default)

    @staticmethod
    def of_pairs(keys: Iterable[int], values: ArrayLike, default: int = 0) -> CharMap:
        chars = np.fromiter(keys, np.int64)
        starts = union([[0], chars, chars + 1])
        result = np.full(len(starts), default)
        result[np.searchsorted(starts, chars)] = values
        return CharMap._tidy(starts, result)

    @staticmethod
    def of_array(values: Array) -> CharMap:
        """0 past its end."""
        return CharMap._tidy(np.arange(len(values) + 1), np.append(values, 0))

    @staticmethod
    def combined(function: Callable[..., ArrayLike], *maps: CharMap) -> CharMap:
        """`function` gets an array of values from each map."""
        starts = union([each.starts for each in maps])
        return CharMap._tidy(starts, np.asarray(function(*(each[starts] for each in maps))))

    @staticmethod
    def _tidy(starts: Array, values: Array) -> CharMap:
        real = starts < np.append(starts[1:], CODE_SPACE)
        starts, values = starts[real], values[real].astype(np.int64)
        changes = np.append(True, values[1:] != values[:-1])
        return CharMap(starts[changes], values[changes])

    def __getitem__(self, chars: ArrayLike) -> Array:
        return np.asarray(self.values[np.searchsorted(self.starts, chars, "right") - 1])

    def __or__(self, other: CharMap) -> CharMap:
        return CharMap.combined(np.bitwise_or, self, other)

    def then(self, by_value: ArrayLike) -> CharMap:
        """Each value looked up in an array."""
        return CharMap._tidy(self.starts, np.asarray(by_value)[self.values])

    def overlaid(self, other: CharMap) -> CharMap:
        """The values of `other` where they are not 0."""
        return CharMap.combined(lambda under, over: np.where(over, over, under), self, other)

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts, append=CODE_SPACE)

    def below(self, stop: int) -> Array:
        """The value of each code point up to `stop`."""
        return np.repeat(self.values, np.diff(np.minimum(self.starts, stop), append=stop))

    def table(self, dtype: DTypeLike) -> Table:
        """The kernel's `CharTable`: blocks with one value all through are shared."""
        own = distinct(self.starts[(self.starts % _BLOCK != 0) | (self.starts == 0)] // _BLOCK)
        shared = np.diff(-(-self.starts // _BLOCK), append=CODE_SPACE // _BLOCK)
        constants = distinct(self.values[shared > 0])
        blocks = np.repeat(len(own) + np.searchsorted(constants, self.values), shared)
        blocks[own] = np.arange(len(own))
        places = np.searchsorted(own, self.starts // _BLOCK) * _BLOCK + self.starts % _BLOCK
        lengths = np.diff(places, append=len(own) * _BLOCK)  # of each run, within the own blocks
        values = np.repeat(self.values, lengths), np.repeat(constants, _BLOCK)
        return {"blocks": blocks.astype(np.uint16), "values": np.append(*values).astype(dtype)}


@cache
def named(charset: str) -> CharMap:
    return CharMap.of_set(charset_named(charset))


@cache
def kinds() -> CharMap:
    return named("whitespace").then([0, WHITESPACE]) | named("word").then([0, WORD])


@cache
def kinds_table() -> Table:
    return kinds().table(np.uint8)
