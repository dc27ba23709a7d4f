"""The spread of the rows' lengths, from counts that stay small however many rows there are."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from isotok.corpus import writers
from isotok.corpus.arrays import lengths_in
from isotok.corpus.folder import Folder, Record
from isotok.corpus.options import IDS

_PERCENTILES = {"min": 0, "median": 50, "p90": 90, "p99": 99, "max": 100}
_DIGITS = 3


def counted(table: pa.Table) -> Counter[int]:
    """How many rows have each length."""
    return _counted([lengths_in(table[IDS])])


def _counted(parts: Iterable[NDArray[np.int32]]) -> Counter[int]:
    counts = Counter[int]()
    for part in parts:
        lengths, rows = np.unique(part, return_counts=True)
        counts.update(dict(zip(lengths.tolist(), rows.tolist(), strict=True)))
    return counts


def condensed(counts: Counter[int]) -> list[tuple[int, int]]:
    """Lengths that agree in their first digits count as the longest of them, but for the least."""
    lengths = sorted(counts)
    longest = {_class_of(length): length for length in lengths}
    merged = Counter({length: counts[length] for length in lengths[:1]})
    for length in lengths[1:]:
        merged[longest[_class_of(length)]] += counts[length]
    return list(merged.items())


def _class_of(length: int) -> tuple[int, str]:
    return len(digits := str(length)), digits[:_DIGITS]


def spread(folder: Folder, receipts: Iterable[Record]) -> dict[str, int] | None:
    """None if there are no rows."""
    counts = Counter[int]()
    for receipt in receipts:
        counts.update(dict(receipt["lengths"]) if "lengths" in receipt else _read(folder, receipt))
    if not counts:
        return None
    lengths = sorted(counts)
    rows = np.cumsum([counts[length] for length in lengths])
    return {
        name: lengths[np.searchsorted(100 * rows, percent * rows[-1])]
        for name, percent in _PERCENTILES.items()
    }


def _read(folder: Folder, receipt: Record) -> Counter[int]:
    """For a shard of an earlier release, which did not note them."""
    if not receipt["files"]:
        return Counter()
    path = folder.path / receipt["files"][-1]["name"]
    if path.suffix == ".idx":
        counts = _counted([writers.megatron_lengths(path)])
    else:
        with pq.ParquetFile(path) as file:
            batches = file.iter_batches(1024, columns=[IDS])
            counts = _counted(lengths_in(batch[IDS]) for batch in batches)
    receipt = receipt | {"lengths": condensed(counts)}
    folder.write_receipt(receipt["name"], receipt)
    return Counter(dict(receipt["lengths"]))
