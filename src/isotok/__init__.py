"""Exactly the token ids of `transformers`, fast."""

from isotok.errors import SpecError
from isotok.importing import import_lock
from isotok.tokenizer import Tokenizer
from isotok.train import train

TYPE_CHECKING = False
if TYPE_CHECKING:
    from isotok.chunking import Chunk
    from isotok.embedding import EmbeddingInputs
    from isotok.paragraphs import encode_paragraphs

__all__ = ["Chunk", "EmbeddingInputs", "SpecError", "Tokenizer", "encode_paragraphs", "train"]

# The module of each name that is imported on first use.
_LAZY = {
    "Chunk": "isotok.chunking",
    "EmbeddingInputs": "isotok.embedding",
    "encode_paragraphs": "isotok.paragraphs",
}


def __dir__() -> list[str]:
    return [*globals(), *_LAZY]


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name != "parity" and name not in _LAZY:
        raise AttributeError(f"module 'isotok' has no attribute {name!r}")
    with import_lock:
        if name == "parity":
            return import_module("isotok.parity")
        return getattr(import_module(_LAZY[name]), name)
