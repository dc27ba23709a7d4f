"""Give values the type of their column, if none of them has to change for that."""

from typing import Any

import pyarrow as pa

from isotok.reading.parquet import holds_text

MISFIT = pa.ArrowException, OverflowError, ValueError, TypeError


def fields_of(type: pa.DataType) -> list[pa.Field]:
    return [type.field(index) for index in range(type.num_fields)]


def fitted(values: list[Any] | pa.ChunkedArray, type: pa.DataType) -> pa.Array:
    """`values` as an array of `type`. Raises one of MISFIT if any of them would change."""
    if isinstance(values, pa.ChunkedArray):
        if _casts_exactly(values.type, type):
            # A copy, as the check of a slice would cover the values of other rows too.
            array = pa.concat_arrays([pa.nulls(0, values.type), *values.chunks]).cast(type)
            array.validate(full=True)  # Parquet's reader does not check that strings are UTF-8
            return array
        values = values.to_pylist()
    array = pa.array(values, type)
    if not _survived(values, array.to_pylist()):
        raise ValueError("a value would change")
    return array


def _casts_exactly(found: pa.DataType, wanted: pa.DataType) -> bool:
    """Or else fails. Otherwise Arrow makes 7 of "007", rounds floats and drops an object's keys."""
    if found in (wanted, pa.null()):
        return True
    pairs = list(zip(fields_of(found), fields_of(wanted), strict=False))
    if not all(_casts_exactly(a.type, b.type) for a, b in pairs):
        return False
    if pa.types.is_struct(found) and pa.types.is_struct(wanted):
        return len(found) == len(wanted) and all(a.name == b.name for a, b in pairs)
    if pa.types.is_timestamp(found) and pa.types.is_timestamp(wanted):
        return bool(found.tz == wanted.tz)
    kinds = holds_text, pa.types.is_integer, pa.types.is_map, _is_list
    return any(kind(found) and kind(wanted) for kind in kinds)


def _is_list(type: pa.DataType) -> bool:
    is_any = isinstance(type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_any and not pa.types.is_map(type)


def _survived(value: Any, stored: Any) -> bool:
    """Arrow drops unknown keys, cuts off fractions and makes 1.0 of `true` without a word."""
    if isinstance(value, dict):
        return isinstance(stored, dict) and all(
            _survived(v, stored.get(k)) for k, v in value.items()
        )
    if isinstance(value, list):
        return isinstance(stored, list) and all(map(_survived, value, stored))
    if isinstance(value, bool) != isinstance(stored, bool):
        return False
    return bool(value == stored or (value != value and stored != stored))  # NaN
