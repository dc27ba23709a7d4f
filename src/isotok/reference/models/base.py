"""What the models share."""

from collections.abc import Hashable, Mapping
from random import Random
from typing import NamedTuple, Protocol


class Entry(NamedTuple):
    """A token as a model gives it. `start` and `stop` count UTF-8 bytes of the piece."""

    id: int
    string: str
    start: int
    stop: int


class Model(Hashable, Protocol):
    def tokenize(self, text: str, random: Random | None = None) -> list[Entry]:
        """`text` is not empty. `random` drives BPE dropout, which is off without it."""


def byte_length(text: str) -> int:
    return len(text.encode())


def byte_tokens(text: str, vocab: Mapping[str, int]) -> list[str] | None:
    """The `<0xHH>` tokens that spell `text`, if all of them exist."""
    tokens = [f"<0x{byte:02X}>" for byte in text.encode()]
    return tokens if all(token in vocab for token in tokens) else None


def required_unk(unk_token: str, vocab: Mapping[str, int]) -> int:
    if unk_token not in vocab:
        raise ValueError(f"the text needs the unk token {unk_token!r}, which the vocabulary lacks")
    return vocab[unk_token]
