"""The nulls in a column of Arrow, pandas or Polars. None of those is imported for it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def set_aside(texts: Any) -> tuple[Any, list[bool] | None]:
    """The texts without their nulls and, if there were any, whether each was one."""
    if type(texts) is list or hasattr(texts, "columns"):
        return texts, None
    if hasattr(texts, "drop_null") and texts.null_count:  # Arrow
        if str(texts.type).endswith("_view"):  # Arrow cannot pick from those
            texts = texts.cast("large_binary")
        return texts.drop_null() or [], texts.is_null().to_pylist()
    if hasattr(texts, "drop_nulls") and texts.null_count():  # Polars
        return texts.drop_nulls(), texts.is_null().to_list()
    if hasattr(texts, "dropna") and (nulls := texts.isna()).any():  # pandas
        return texts.dropna(), nulls.tolist()
    return texts, None


def put_back(counts: list[int], nulls: list[bool]) -> list[int | None]:
    remaining = iter(counts)
    return [None if is_null else next(remaining) for is_null in nulls]
