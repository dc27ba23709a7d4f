"""Added tokens as plain data, which is all that a change to a loaded tokenizer needs of them."""

from __future__ import annotations

from array import array
from itertools import accumulate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any


class AddedToken:
    """A value of `added_tokens_decoder`."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.content: str = fields["content"]
        self.special: bool = fields["special"]
        self.single_word: bool = fields["single_word"]
        self.normalized: bool = fields["normalized"]
        self.lstrip: bool = fields["lstrip"]
        self.rstrip: bool = fields["rstrip"]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AddedToken) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.content)

    def __str__(self) -> str:
        return self.content

    def __repr__(self) -> str:
        return f"AddedToken({', '.join(f'{key}={value!r}' for key, value in vars(self).items())})"


def flags_of(token: str | Mapping[str, Any], special: bool) -> dict[str, Any]:
    """The content and flags of a token as stated. `special=True` makes it special regardless."""
    stated: Mapping[str, Any] = {"content": token} if isinstance(token, str) else token
    special = special or stated.get("special", False)
    return {
        "content": stated["content"],
        "single_word": stated.get("single_word", False),
        "lstrip": stated.get("lstrip", False),
        "rstrip": stated.get("rstrip", False),
        "normalized": stated.get("normalized", not special),
        "special": special,
    }


def table(tokens: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """For the kernel's `Stages::read_tokens`."""
    contents = [token["content"].encode() for token in tokens]
    bounds = array("I", accumulate(map(len, contents), initial=0))
    return {
        "contents": {"bytes": b"".join(contents) + bytes(16), "bounds": bounds},
        "tokens": array("I", map(_packed, tokens)),
    }


def _packed(token: Mapping[str, Any]) -> int:
    flags = token["single_word"] | token["lstrip"] << 1 | token["rstrip"] << 2
    flags |= token["normalized"] << 3 | token["special"] << 4
    return int(token["id"] | flags << 24)
