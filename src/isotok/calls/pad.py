"""`tok.pad`: bring examples that are already encoded to one length."""

from collections.abc import Mapping, Sequence
from typing import Any

from isotok.calls import tensors
from isotok.calls.batch_encoding import BatchEncoding
from isotok.request import Request

_FILLERS = {"token_type_ids": 0, "special_tokens_mask": 1, "attention_mask": 0}


def pad(
    examples: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    main: str,
    request: Request,
    return_tensors: str | None,
) -> BatchEncoding:
    """`main` names the column of ids. Columns that are not the tokenizer's pass unchanged."""
    columns = _columns(examples)
    if main not in columns:
        raise ValueError(f"cannot pad without {main!r}; the keys given are {list(columns)}")
    masked = "attention_mask" in request.columns
    if columns[main] is None or len(columns[main]) == 0:
        return BatchEncoding(columns)

    given_kind = _kind_of(columns[main][0])
    kind = tensors.kind(return_tensors) or given_kind
    square_masks = _take_square_masks(columns)
    for name, column in columns.items():
        if name in (main, *_FILLERS) or (given_kind and not _holds_numpy_scalars(column)):
            columns[name] = tensors.plain(column)
    if isinstance(columns[main][0], list):
        columns = _padded(columns, main, request, masked)
    else:
        batch = _padded({name: [row] for name, row in columns.items()}, main, request, masked)
        columns = {name: rows[0] for name, rows in batch.items()}
    return BatchEncoding(columns | square_masks).convert_to_tensors(kind)


def _columns(examples: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    if isinstance(examples, Mapping):
        return dict(examples)
    names = examples[0] if examples else ()
    return {name: [example[name] for example in examples] for name in names}


def _kind_of(row: Any) -> str | None:
    """Tensors in give tensors out."""
    return {"torch": "pt", "numpy": "np"}.get(type(row).__module__.partition(".")[0])


def _holds_numpy_scalars(column: Any) -> bool:
    """Of all that comes beside tensors of ids, only these keep their type in `transformers`."""
    import numpy as np

    return isinstance(column, list) and all(isinstance(item, np.number) for item in column)


def _take_square_masks(columns: dict[str, Any]) -> dict[str, Any]:
    """Masks with several dimensions, as packed sequences have, are stacked and never padded."""
    masks = columns.get("attention_mask")
    if not (isinstance(masks, list) and masks and getattr(masks[0], "ndim", 0) > 1):
        return {}
    import numpy as np

    stacked = {"attention_mask": np.stack(columns.pop("attention_mask"))}
    return tensors.convert(stacked, _kind_of(masks[0]) or "np")


def _padded(columns: dict[str, Any], main: str, request: Request, masked: bool) -> dict[str, Any]:
    lengths = [len(row) for row in columns[main]]
    for name, column in columns.items():
        if len(column) != len(lengths):
            raise ValueError(f"{name!r} has {len(column)} rows, but {main!r} has {len(lengths)}")
    columns = {name: list(column) for name, column in columns.items()}
    fillers = {main: request.pad_id, **_FILLERS}
    if masked:
        columns.setdefault("attention_mask", [[1] * length for length in lengths])
    else:
        del fillers["attention_mask"]
    if not request.pad:
        return columns
    target = max(lengths) if request.pad_length is None else request.pad_length
    target += -target % request.pad_multiple
    for name in fillers.keys() & columns.keys():
        pads = ([fillers[name]] * (target - length) for length in lengths)
        columns[name] = [
            extra + row if request.pad_left else row + extra
            for row, extra in zip(columns[name], pads, strict=True)
        ]
    return columns
