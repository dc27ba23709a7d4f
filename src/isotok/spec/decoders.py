"""Decoders: each maps a list of token strings to another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from isotok.spec.patterns import Pattern
from isotok.spec.pre_tokenizers import PrependScheme


@dataclass(frozen=True)
class ByteLevel:
    """Turn symbols back into bytes, and all bytes into one text."""


@dataclass(frozen=True)
class ByteFallback:
    """Decode each run of `<0xHH>` tokens as UTF-8."""


@dataclass(frozen=True)
class Metaspace:
    """Turn `replacement` into a space; unless "never", delete it in the first token."""

    replacement: str
    prepend_scheme: PrependScheme = "always"


@dataclass(frozen=True)
class WordPiece:
    """Glue tokens that start with `prefix`; put a space before the others."""

    prefix: str
    cleanup: bool


@dataclass(frozen=True)
class BPEDecoder:
    """Turn `suffix` into a space; delete it in the last token."""

    suffix: str


@dataclass(frozen=True)
class CTC:
    """Collapse repeats and delete the pad text."""

    pad_token: str
    word_delimiter_token: str
    cleanup: bool


@dataclass(frozen=True)
class Strip:
    """Remove up to `start` and `stop` of `content` from the ends of each token."""

    content: str
    start: int
    stop: int


@dataclass(frozen=True)
class Replace:
    """Put the literal `content` in place of each match, token by token."""

    pattern: Pattern
    content: str


@dataclass(frozen=True)
class Fuse:
    """Join all tokens into one."""


@dataclass(frozen=True)
class Sequence:
    """Several decoders, in order."""

    decoders: tuple[Decoder, ...]


Decoder: TypeAlias = (
    ByteLevel
    | ByteFallback
    | Metaspace
    | WordPiece
    | BPEDecoder
    | CTC
    | Strip
    | Replace
    | Fuse
    | Sequence
)
