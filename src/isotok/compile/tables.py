"""The shapes of data that the kernel reads; src/kernel/base has the other half of each.

A table is a dictionary of integers, strings, arrays, tables and lists of tables.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from isotok import _kernel
from isotok.unicode.byte_symbols import SYMBOLS

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Table: TypeAlias = dict[str, Any]
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

NO_ID = 0xFFFFFF
_MULTIPLIER = 0x9E3779B97F4A7C15  # any odd number that mixes well; the table carries it


class LeftToPython(Exception):
    """The kernel cannot run this exactly. The message says what and why."""


def u32(values: ArrayLike) -> Array:
    return np.ascontiguousarray(values, np.uint32)


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32"), np.uint32)[1:]  # less the byte order mark


def distinct(values: Array) -> Array:
    """Sorted, and faster than `np.unique`."""
    return _without_repeats(np.sort(values))


def union(parts: Sequence[ArrayLike]) -> Array:
    """As `distinct`, for parts that mostly ascend: a stable sort only has to merge those."""
    return _without_repeats(np.sort(np.concatenate(parts), kind="stable"))


def _without_repeats(values: Array) -> Array:
    return np.asarray(values[np.append(True, values[1:] != values[:-1])[: len(values)]])


def expand(first: Array, stop: Array) -> tuple[Array, Array]:
    """All pairs `(i, j)` with `first[i] <= j < stop[i]`."""
    rows = np.repeat(np.arange(len(first)), stop - first)
    return rows, np.arange(len(rows)) + (stop - np.cumsum(stop - first))[rows]


def join(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """All pairs `(i, j)` with `wanted[i] == keys[j]`."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    asked, found = expand(np.searchsorted(keys, wanted), np.searchsorted(keys, wanted, "right"))
    return asked, order[found]


def hash_filter(keys: Array, bits_per_key: int) -> Table:
    """The kernel's `Filter`, with between half and all of that many bits for each key."""
    hashes = distinct(keys.astype(np.uint64) * np.uint64(_MULTIPLIER))
    width = max((len(hashes) * bits_per_key).bit_length() - 1, 12)
    bits = np.zeros(1 << width, bool)
    bits[hashes >> np.uint64(64 - width)] = True
    return {"bits": np.packbits(bits, bitorder="little"), "multiplier": _MULTIPLIER}


def any_by_group(members: Array, rows: Array) -> Array:
    """The product of two Boolean matrices, the first of them sparse."""
    groups, chosen = np.nonzero(members)
    packed = np.packbits(rows, axis=1)
    result = np.zeros((len(members), packed.shape[1]), np.uint8)
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    result[groups[starts]] = np.bitwise_or.reduceat(packed[chosen], starts)
    return np.unpackbits(result, axis=1, count=rows.shape[1]).view(bool)


@dataclass(frozen=True)
class Strings:
    """Numbered byte strings, end to end. `data` has 16 spare bytes after the last."""

    data: Array
    bounds: Array

    @staticmethod
    def of_buffers(data: bytes, bounds: ArrayLike) -> Strings:
        return Strings(np.frombuffer(data + bytes(16), np.uint8), u32(bounds))

    @staticmethod
    def of(texts: Sequence[str]) -> Strings:
        data, lengths = "".join(texts).encode(), np.fromiter(map(len, texts), np.int64, len(texts))
        starts = np.flatnonzero(np.frombuffer(data + b"\0", np.uint8) & 0xC0 != 0x80)
        return Strings.of_buffers(data, starts[_bounds(lengths)])

    def as_bytes(self) -> tuple[Strings, Array]:
        """The bytes that byte-level tokens stand for, and the numbers of those that are not in
        symbols. These stand for their own UTF-8."""
        byte_of = np.full(0x201, -1, np.int16)
        byte_of[code_points(SYMBOLS)] = np.arange(256)
        text = code_points(self.data[: self.bounds[-1]].tobytes().decode())
        found, bounds = byte_of.take(text, mode="clip"), self.character_bounds()
        foreign = distinct(np.searchsorted(bounds, np.flatnonzero(found < 0), "right") - 1)
        spelled, parts, done = found.astype(np.uint8).tobytes(), list[bytes](), 0
        sizes = np.diff(bounds)
        sizes[foreign] = self.sizes[foreign]
        for number in foreign.tolist():
            parts += spelled[done : bounds[number]], self[number]
            done = bounds[number + 1]
        return Strings.of_buffers(b"".join([*parts, spelled[done:]]), _bounds(sizes)), foreign

    def after(self, prefix: bytes) -> Strings:
        """What follows `prefix` in each; nothing in those that start otherwise."""
        starts, stops = self.bounds[:-1], self.bounds[1:]
        longer = self.sizes > len(prefix)
        heads = self.data[starts[longer] + np.arange(len(prefix))[:, None]]
        longer[longer] = (heads == np.frombuffer(prefix, np.uint8)[:, None]).all(axis=0)
        return self._ranges(np.where(longer, starts + len(prefix), stops), stops)

    def reordered(self, order: Array) -> Strings:
        return self._ranges(self.bounds[order], self.bounds[order + 1])

    def _ranges(self, starts: Array, stops: Array) -> Strings:
        _, places = expand(starts.astype(int), stops.astype(int))
        return Strings.of_buffers(self.data[places].tobytes(), _bounds(stops - starts))

    def character_bounds(self) -> Array:
        """Like `bounds`, but counted in characters."""
        continuations = np.flatnonzero(self.data & 0xC0 == 0x80)
        return np.asarray(self.bounds - np.searchsorted(continuations, self.bounds))

    def __getitem__(self, number: int) -> bytes:
        return self.data[self.bounds[number] : self.bounds[number + 1]].tobytes()

    @property
    def sizes(self) -> Array:
        return np.diff(self.bounds)

    def character_at(self, places: Array) -> tuple[Array, Array]:
        """The code point and byte length of the characters that start at `places` in `data`."""
        lead = self.data[places].astype(np.int64)
        size = 1 + (lead >= 0xC0).astype(int) + (lead >= 0xE0) + (lead >= 0xF0)
        value = np.where(size == 1, lead, lead & 0x7F >> size)
        for index in (1, 2, 3):
            value = np.where(index < size, value << 6 | self.data[places + index] & 0x3F, value)
        return value, size

    def table(self) -> Table:
        return {"bytes": self.data, "bounds": self.bounds}

    def trie(self, chosen: ArrayLike) -> Table:
        """From each of the `chosen` strings, which must differ, to its number."""
        return {"nodes": _kernel.build_trie(self.table(), u32(chosen))}

    def lexicon(self, chosen: ArrayLike) -> Table:
        """Like `trie`, but for whole words only."""
        longest = int(self.sizes[u32(chosen)].max(initial=0))
        built = _kernel.build_lexicon(self.table(), u32(chosen))
        return {**built, "words": self.table(), "longest": longest}


def _bounds(sizes: Array) -> Array:
    return np.cumsum(np.append(0, sizes))
