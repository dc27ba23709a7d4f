"""Errors that name the place of a fault: in a file, or among a caller's ids or tokens."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_IGNORED_LABEL = -100  # what training code puts in place of an id that takes no loss


class SpecError(ValueError):
    """`file` is refused because of the value at `pointer` (RFC 6901; empty for the whole file).

    `problem` gives the value found and what is supported.
    """

    def __init__(self, file: str, pointer: str, problem: str) -> None:
        super().__init__(file, pointer, problem)  # keeps the error picklable
        self.file, self.pointer, self.problem = file, pointer, problem

    def __str__(self) -> str:
        # A pointer is made of the file's keys, which may hold control characters.
        pointer = self.pointer if self.pointer.isprintable() else repr(self.pointer)
        return ": ".join(part for part in (self.file, pointer, self.problem) if part)


def checked_id(value: Any, place: str = "") -> int:
    try:
        number: int = value.__index__()
    except (AttributeError, TypeError):
        raise TypeError(f"{place}expected a token id, not {type(value).__name__}") from None
    if not 0 <= number < 1 << 32:
        hint = "; put pad_token_id in place of ignored labels" if number == _IGNORED_LABEL else ""
        shown = number if number.bit_length() < 256 else "a huge number"
        raise OverflowError(
            f"{place}{shown} is not a token id: ids are unsigned 32-bit integers{hint}"
        ) from None
    return number


def check_ids(values: Iterable[Any], place: str = "") -> None:
    for index, value in enumerate(values):
        checked_id(value, f"{place}item {index}: ")


def checked_tokens(values: Iterable[Any]) -> list[str]:
    tokens = list(values)
    for index, token in enumerate(tokens):
        if not isinstance(token, str):
            raise TypeError(f"item {index}: expected a token string, not {type(token).__name__}")
    return tokens
