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
    from isotok.patching import engine_of, patch, unpatch
    from isotok.transformers import AutoTokenizer

__all__ = [
    "AutoTokenizer",
    "Chunk",
    "EmbeddingInputs",
    "SpecError",
    "Tokenizer",
    "encode_paragraphs",
    "engine_of",
    "patch",
    "train",
    "unpatch",
]

# The module of each name that is imported on first use.
_LAZY = {
    "AutoTokenizer": "isotok.transformers",
    "Chunk": "isotok.chunking",
    "EmbeddingInputs": "isotok.embedding",
    "encode_paragraphs": "isotok.paragraphs",
    **dict.fromkeys(("engine_of", "patch", "unpatch"), "isotok.patching"),
}


def __dir__() -> list[str]:
    return [*globals(), *_LAZY]


def __getattr__(name: str) -> object:
    from importlib import import_module

    is_module = name in ("parity", "tiktoken", "tokenizers", "transformers")
    if not is_module and name not in _LAZY:
        raise AttributeError(f"module 'isotok' has no attribute {name!r}")
    with import_lock:
        if is_module:
            return import_module(f"isotok.{name}")
        return getattr(import_module(_LAZY[name]), name)
