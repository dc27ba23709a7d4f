"""Runs a real `tokenizers.Tokenizer`, here called a *backend*, on isotok.

The backend stays the truth. Once adopted, it holds a `mirror`: an engine that is built from its
`parts`, and built again when `watching` has seen a change. Its public `methods` turn their
`arguments` into a Request, and give `encodings` that stand in for those of the library.

Importing this package changes nothing, and does not import `tokenizers`.
"""

from typing import Any

from isotok.importing import import_lock
from isotok.standin.patch import Patch, Undo
from isotok.tokenizers.mirror import mirror_of
from isotok.tokenizers.releases import is_obstructed

__all__ = ["engine_of", "patch", "unpatch"]


def patch() -> None:
    """From now on, isotok runs each `tokenizers.Tokenizer` that is made in this process."""
    _PATCH.on()


def unpatch() -> None:
    """Tokenizers that are made from now on are left alone. Earlier ones stay on isotok."""
    _PATCH.off()


def engine_of(backend: Any) -> str:
    """Either "native" or "tokenizers". It compiles the tables if it has to."""
    mirror = mirror_of(backend)
    return "native" if mirror and mirror.started(backend) else "tokenizers"


def _apply() -> Undo:
    if is_obstructed():
        return lambda: None
    with import_lock:
        from isotok.tokenizers import hooks

    return hooks.adopt_new_backends()


_PATCH = Patch("tokenizers", _apply)
