"""The shapes of data that the kernel reads; src/kernel/base has the other half of each.

A table is a dictionary of integers, strings, arrays, tables and lists of tables.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from isotok import _kernel
from isotok.frozen import frozen
from isotok.unicode.byte_symbols import SYMBOLS, to_symbols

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


@frozen
class Strings:
    """Numbered byte strings, end to end. `data` has 16 spare bytes after the last."""

    data: Array
    bounds: Array

    @staticmethod
    def of_buffers(data: bytes, bounds: ArrayLike) -> Strings:
        return Strings(np.frombuffer(data + bytes(16), np.uint8), u32(bounds))

    @staticmethod
    def of(texts: Sequence[str]) -> Strings:
        data = "".join(texts).encode()
        starts = np.flatnonzero(np.frombuffer(data + b"\0", np.uint8) & 0xC0 != 0x80)
        return Strings.of_buffers(data, starts[_bounds(texts)])

    @staticmethod
    def of_symbols(texts: Sequence[str]) -> tuple[Strings, Array]:
        """The bytes that byte-level tokens stand for, and the numbers of those that are not in
        symbols at all. These give their own UTF-8."""
        byte_of = np.full(0x201, -1, np.int16)
        byte_of[code_points(SYMBOLS)] = np.arange(256)
        found, bounds = byte_of.take(code_points("".join(texts)), mode="clip"), _bounds(texts)
        foreign = distinct(np.searchsorted(bounds, np.flatnonzero(found < 0), "right") - 1)
        if not len(foreign):
            return Strings.of_buffers(found.astype(np.uint8).tobytes(), bounds), foreign
        respelled = list(texts)
        for number in foreign.tolist():
            respelled[number] = to_symbols(texts[number].encode())
        return Strings.of_symbols(respelled)[0], foreign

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


def _bounds(texts: Sequence[str]) -> Array:
    return np.cumsum(np.append(0, np.fromiter(map(len, texts), np.int64, len(texts))))
