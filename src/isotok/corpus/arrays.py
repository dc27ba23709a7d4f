"""Arrow's arrays from and to plain buffers.

`pa.array` and `to_numpy` import pandas where it is installed, which takes as long as encoding tens
of megabytes. So does the import of `pyarrow.compute`, which is behind most methods of an array.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def strings(texts: Sequence[bytes]) -> pa.Array:
    """Whether they are UTF-8 is not checked."""
    bounds = _offsets(np.cumsum([0, *map(len, texts)]))
    buffers = [None, bounds, pa.py_buffer(b"".join(texts))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def number_lists(numbers: NDArray[Any], bounds: NDArray[np.int64], type: pa.DataType) -> pa.Array:
    """The items of `numbers` have the size of `type`."""
    values = pa.Array.from_buffers(type, len(numbers), [None, pa.py_buffer(numbers)])
    buffers = [None, _offsets(bounds)]
    return pa.Array.from_buffers(pa.list_(type), len(bounds) - 1, buffers, children=[values])


def numbers_in(lists: pa.Array) -> NDArray[np.int32]:
    """A view of all items of some lists of 32-bit integers."""
    start, stop = _bounds_in(lists)[[0, -1]].tolist()
    values = lists.values[start:stop]
    return np.frombuffer(values.buffers()[1] or b"", np.int32, len(values), 4 * values.offset)


def lengths_in(column: pa.Array | pa.ChunkedArray) -> NDArray[np.int32]:
    """Of lists, or of strings in bytes."""
    parts = (np.diff(_bounds_in(chunk)) for chunk in getattr(column, "chunks", [column]))
    return np.concatenate([np.empty(0, np.int32), *parts])


def _bounds_in(array: pa.Array) -> NDArray[np.int32]:
    if not len(array):  # it need have no buffers
        return np.zeros(1, np.int32)
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)


def _offsets(bounds: NDArray[np.int64]) -> pa.Buffer:
    if bounds[-1] >= 2**31:
        raise ValueError("too much for one array of Arrow")
    return pa.py_buffer(bounds.astype(np.int32))
