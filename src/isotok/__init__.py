"""Exactly the token ids of `transformers`, fast."""

from isotok.errors import SpecError
from isotok.tokenizer import Tokenizer

__all__ = ["SpecError", "Tokenizer"]
