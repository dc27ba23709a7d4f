"""The tokenizers of fixtures/, loaded once by isotok and once by `transformers`."""

from functools import cache

from isotok import Tokenizer
from support.data import FIXTURES

NAMES = ["embedding-bpe", "chat-bpe", "byte-fallback", "wordpiece", "unigram", "wordlevel"]


@cache
def ours(name, engine="auto", **overrides):
    return Tokenizer.from_pretrained(FIXTURES / name, engine=engine, **overrides)


@cache
def theirs(name, **overrides):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(FIXTURES / name, **overrides)


def described(value):
    """A result as data that can be compared, with the order of keys and the types of arrays."""
    if hasattr(value, "keys"):
        return [(key, described(value[key])) for key in value]
    if hasattr(value, "dtype"):
        rows = [described(row) for row in value] if value.dtype == object else value.tolist()
        return (str(value.dtype), rows) if rows else []  # the reference's empty rows are floats
    return value
