"""Decoders: each maps a list of token strings to another."""

from __future__ import annotations

from typing import TypeAlias

from isotok.frozen import frozen
from isotok.spec.patterns import Pattern
from isotok.spec.pre_tokenizers import PrependScheme


@frozen
class ByteLevel:
    """Turn symbols back into bytes, and all bytes into one text."""


@frozen
class ByteFallback:
    """Decode each run of `<0xHH>` tokens as UTF-8."""


@frozen
class Metaspace:
    """Turn `replacement` into a space; unless "never", delete it in the first token."""

    replacement: str
    prepend_scheme: PrependScheme = "always"


@frozen
class WordPiece:
    """Glue tokens that start with `prefix`; put a space before the others."""

    prefix: str
    cleanup: bool


@frozen
class BPEDecoder:
    """Turn `suffix` into a space; delete it in the last token."""

    suffix: str


@frozen
class CTC:
    """Collapse repeats and delete the pad text."""

    pad_token: str
    word_delimiter_token: str
    cleanup: bool


@frozen
class Strip:
    """Remove up to `start` and `stop` of `content` from the ends of each token."""

    content: str
    start: int
    stop: int


@frozen
class Replace:
    """Put the literal `content` in place of each match, token by token."""

    pattern: Pattern
    content: str


@frozen
class Fuse:
    """Join all tokens into one."""


@frozen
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
