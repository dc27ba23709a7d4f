"""The tokenizers of `transformers` itself, with isotok doing their encoding and decoding.

A tokenizer stays the object that `transformers` made. Its backend is adopted by
`isotok.tokenizers`, so a call reaches isotok whatever the release and the class do on the way.
`hooks` add two things: `literal=True`, and `shortcuts` past the methods whose code is `known`.

Importing this package changes nothing, and does not import `transformers`.
"""

from typing import TYPE_CHECKING, Any

from isotok.importing import import_lock
from isotok.transformers.loading import AutoTokenizer, patch, patch_if_asked, unpatch

if TYPE_CHECKING:
    from isotok.transformers.wrapped import TransformersTokenizer

__all__ = [
    "AutoTokenizer",
    "TransformersTokenizer",
    "engine_of",
    "patch",
    "patch_if_asked",
    "unpatch",
]


def engine_of(tok: Any) -> str:
    """Either "native" or "transformers". It compiles the tables if it has to."""
    with import_lock:
        from isotok.transformers import hooks

    return hooks.engine_of(tok)


def __getattr__(name: str) -> object:
    if name != "TransformersTokenizer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with import_lock:
        from isotok.transformers.wrapped import TransformersTokenizer

    return TransformersTokenizer
