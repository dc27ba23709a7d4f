"""The classes of `transformers` that have a backend, whatever a release calls them."""

from transformers.tokenization_utils_base import PreTrainedTokenizerBase


def has_backend(kind: type) -> bool:
    return hasattr(kind, "backend_tokenizer")


def backed_bases() -> list[type]:
    """Those that all others with a backend derive from, as far as they have been imported."""
    return list(filter(has_backend, PreTrainedTokenizerBase.__subclasses__()))
