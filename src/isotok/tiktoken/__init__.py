"""Run the encodings of `tiktoken` on isotok. Nothing here imports it before the program does."""

from typing import Any

from isotok.importing import import_lock
from isotok.standin.patch import Patch, Undo

__all__ = ["engine_of", "patch", "unpatch"]


def patch() -> None:
    """From now on, each encoding that tiktoken makes or hands out runs on isotok."""
    _PATCH.on()


def unpatch() -> None:
    """Put tiktoken back as it was. The encodings that run on isotok keep doing so."""
    _PATCH.off()


def engine_of(encoding: Any) -> str:
    """What runs this encoding: "native" or "tiktoken". It compiles the tables if it has to."""
    with import_lock:
        from isotok.tiktoken.hooks import runs_on_isotok

    return "native" if runs_on_isotok(encoding) else "tiktoken"


def _apply() -> Undo:
    with import_lock:
        from isotok.tiktoken.adoption import adopt_all

    return adopt_all()


_PATCH = Patch("tiktoken", _apply)
