"""Carries `literal=True` through the code of `transformers`, which does not know it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from isotok.request import Trusted

NEEDS_ISOTOK = "literal=True needs isotok, but the library runs this call"


@dataclass
class LiteralCall:
    """For chats, `trusted` gets the texts and gives the ranges that their template has written.

    `special` are then the ids of more added tokens that no message may give.
    """

    trusted: Callable[[Sequence[Any]], Trusted] | None = None
    special: frozenset[int] = frozenset()
    is_served: bool = False


current: ContextVar[LiteralCall | None] = ContextVar("literal", default=None)


@contextmanager
def literally(call: LiteralCall) -> Iterator[None]:
    """An adopted backend encodes literally in here, or raises. So does this, if none was asked."""
    outer = current.set(call)
    try:
        yield
    finally:
        current.reset(outer)
    if not call.is_served:
        raise ValueError(NEEDS_ISOTOK)
