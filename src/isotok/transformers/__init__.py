"""The tokenizers of `transformers` itself, with isotok doing their encoding and decoding.

A tokenizer stays the object that `transformers` made, and its backend stays the truth. It only
gets a mark (`marks`), for which methods of its class (`hooks`) turn to the backend's `twin`: an
engine built from the backend's `parts`, and built again after `changes`.

Importing this package changes nothing, and does not import `transformers`.
"""

from typing import TYPE_CHECKING

from isotok.importing import import_lock
from isotok.transformers.loading import AutoTokenizer, patch, patch_if_asked, unpatch

if TYPE_CHECKING:
    from isotok.transformers.wrapped import TransformersTokenizer

__all__ = ["AutoTokenizer", "TransformersTokenizer", "patch", "patch_if_asked", "unpatch"]


def __getattr__(name: str) -> object:
    if name != "TransformersTokenizer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with import_lock:
        from isotok.transformers.wrapped import TransformersTokenizer

    return TransformersTokenizer
