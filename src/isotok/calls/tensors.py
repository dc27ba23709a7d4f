"""`return_tensors`: columns as NumPy arrays or PyTorch tensors, and back."""

from __future__ import annotations

from isotok.calls import arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any


def kind(return_tensors: str | None) -> str | None:
    chosen: str | None = arguments.choice("return_tensors", return_tensors, (None, "np", "pt"))
    return chosen


def convert(data: Mapping[str, Any], to: str) -> dict[str, Any]:
    converted = {}
    for key, column in data.items():
        try:
            converted[key] = _array(column) if to == "np" else _tensor(column)
        except (ValueError, TypeError, RuntimeError) as error:
            raise ValueError(
                f"cannot make a tensor of {key!r}; if its rows differ in length, "
                "pass padding=True and truncation=True"
            ) from error
    return converted


def giving_torch(encode: Callable[[str], dict[str, Any]]) -> Callable[[str], dict[str, Any]]:
    """`encode` gives arrays."""
    import torch

    def tensors(text: str) -> dict[str, Any]:
        # Unlike `from_numpy`, this follows the default device.
        return {name: torch.as_tensor(array) for name, array in encode(text).items()}

    return tensors


def plain(value: Any) -> Any:
    """Arrays and tensors as lists, also inside lists."""
    if isinstance(value, list | tuple):
        return list(value) if set(map(type, value)) <= {int} else [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _array(column: Any) -> Any:
    """Rows of unequal length give an array of arrays, as in `transformers`."""
    import numpy as np

    if isinstance(column, np.ndarray):
        return column
    first = column[0] if isinstance(column, list | tuple) and column else None
    nested = isinstance(first, list | tuple) or getattr(first, "ndim", 0) > 0
    if nested and len(set(map(len, column))) > 1:
        return np.fromiter(map(_array, column), dtype=object)
    array = np.asarray(column)
    return array if array.size else array.astype(np.int64)


def _tensor(column: Any) -> Any:
    import torch

    if isinstance(column, torch.Tensor):
        return column
    if hasattr(column, "dtype"):
        return torch.as_tensor(column)
    if isinstance(column, list) and column and hasattr(column[0], "__array_interface__"):
        return torch.as_tensor(_array(column))
    if isinstance(column, list) and column and isinstance(column[0], torch.Tensor):
        return torch.stack(column)
    tensor = torch.tensor(column)
    return tensor if tensor.numel() else tensor.long()
