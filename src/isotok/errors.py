"""Errors that name the place of a fault: in a file, or among a caller's ids or tokens."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from json import JSONDecodeError
    from typing import Any

_PASS_A_COLUMN = 'pass the column that holds the texts, as in table["text"]'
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


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """The warning points to the caller's line, however deep in isotok it arises."""
    import sys
    import warnings

    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "isotok":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def json_fault(error: JSONDecodeError) -> tuple[int, str]:
    """The offset and the cause. Python's own differ between its versions for a trailing comma."""
    text, at = error.doc, error.pos
    if text[at : at + 1] in ("]", "}") and (before := text[:at].rstrip()).endswith(","):
        at = len(before) - 1
    elif not error.msg.startswith("Illegal trailing comma"):
        return at, error.msg.removesuffix(" at")
    return at, "a comma after the last item"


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


def check_ids(values: Iterable[Any], place: str = "") -> list[int]:
    return [checked_id(value, f"{place}item {index}: ") for index, value in enumerate(values)]


def listed_ids(given: Any) -> list[int]:
    """One id or many, in any container."""
    ids = given.tolist() if hasattr(given, "tolist") else given
    is_many = hasattr(ids, "__iter__") and not isinstance(ids, str | bytes | dict)
    return check_ids(ids) if is_many else [checked_id(ids)]


def refuse_table(value: Any, advice: str = _PASS_A_COLUMN) -> None:
    """Going through a mapping or a table would give its keys or columns, not its texts."""
    is_mapping = hasattr(value, "keys") and getattr(value, "ndim", 2) != 1  # a Series has keys too
    if is_mapping or hasattr(value, "columns") or hasattr(value, "column_names"):
        raise TypeError(f"expected a list of texts; found {type(value).__name__}: {advice}")


def checked_tokens(values: Iterable[Any]) -> list[str]:
    tokens = list(values)
    for index, token in enumerate(tokens):
        if not isinstance(token, str):
            raise TypeError(f"item {index}: expected a token string, not {type(token).__name__}")
    return tokens
