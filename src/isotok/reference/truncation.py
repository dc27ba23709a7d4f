"""Which tokens of one text or a pair go into which row."""

from collections.abc import Sequence
from itertools import product

from isotok.request import Request


def budget(max_length: int, special_count: int) -> int:
    """How many tokens of text fit beside the template's."""
    if max_length < special_count:
        raise ValueError(
            f"max_length={max_length} is less than the {special_count} special tokens that the "
            "template adds"
        )
    return max_length - special_count


def shares(lengths: Sequence[int], room: int, strategy: str) -> list[int]:
    """How many tokens each text may keep, if together they may have `room`."""
    excess = sum(lengths) - room
    if excess <= 0:
        return list(lengths)
    if room == 0:
        return [0] * len(lengths)
    if strategy == "longest_first":
        return [room] if len(lengths) == 1 else _balanced(lengths[0], lengths[1], room)
    side = 0 if strategy == "only_first" else 1
    if side == len(lengths):
        raise ValueError("truncation 'only_second' needs a pair, and the one text is too long")
    if lengths[side] <= excess:
        raise ValueError(
            f"truncation {strategy!r} must remove {excess} tokens, which leaves nothing of a text "
            f"of {lengths[side]}; raise max_length or use 'longest_first'"
        )
    return [length - excess * (index == side) for index, length in enumerate(lengths)]


def _balanced(first: int, second: int, room: int) -> list[int]:
    """The shorter gets at most half; on a tie the second counts as the longer."""
    shorter = min(first, second, room // 2)
    return [room - shorter, shorter] if first > second else [shorter, room - shorter]


def windows(length: int, size: int, request: Request) -> list[slice]:
    """The kept part of a text of `length` tokens, then its overflow windows if they are wanted."""
    if length <= size:
        return [slice(0, length)]
    if request.stride >= size > 0:
        raise ValueError(
            f"stride={request.stride} must be less than the {size} tokens that max_length leaves "
            "for the text"
        )
    if request.overflow and size == 0:
        raise ValueError("max_length leaves no room for a text, so it has no overflow windows")
    step = size - request.stride
    starts = range(0, length - size + step, step) if request.overflow else [0]
    if request.truncate_left:
        return [slice(max(length - start - size, 0), length - start) for start in starts]
    return [slice(start, start + size) for start in starts]


def combinations(counts: Sequence[int], sides: Sequence[int]) -> list[tuple[int, ...]]:
    """For each row, which window of each text it holds. `sides` is their order in the template.

    With A before B: A0B0, then A1B0, A1B1, ..., A2B0, ..., and last A0B1, A0B2, ...
    """
    if any(sides.count(side) > 1 and count > 1 for side, count in enumerate(counts)):
        raise ValueError("overflow windows are not supported with a template that repeats a text")
    choices = [range(count if side in sides else 1) for side, count in enumerate(counts)]
    first, *rest = product(*choices)
    return [first, *sorted(rest, key=lambda row: (row[sides[0]] == 0, row[sides[0]]))]
