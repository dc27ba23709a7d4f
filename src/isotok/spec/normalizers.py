"""Normalizers: they rewrite each stretch of text between added tokens."""

from __future__ import annotations

from typing import TypeAlias

from isotok.frozen import frozen
from isotok.spec.patterns import Pattern


@frozen
class NFC:
    """Canonical decomposition, then composition."""


@frozen
class NFD:
    """Canonical decomposition."""


@frozen
class NFKC:
    """Compatibility decomposition, then composition."""


@frozen
class NFKD:
    """Compatibility decomposition."""


@frozen
class Lowercase:
    """Lower-case each character, without regard to its neighbours."""


@frozen
class Strip:
    """Remove whitespace at the ends."""

    strip_left: bool
    strip_right: bool


@frozen
class StripAccents:
    """Remove combining marks, without decomposing first."""


@frozen
class Prepend:
    """Put `prepend` before the text; empty text stays empty."""

    prepend: str


@frozen
class Replace:
    """Put the literal `content` in place of each match."""

    pattern: Pattern
    content: str


@frozen
class BertNormalizer:
    """BERT's clean-up; `strip_accents=None` follows `lowercase`."""

    clean_text: bool
    handle_chinese_chars: bool
    lowercase: bool
    strip_accents: bool | None = None


@frozen
class Nmt:
    """Delete control characters, and make a space of a few separators."""


@frozen
class ByteLevel:
    """Spell each UTF-8 byte as one printable symbol."""


@frozen
class Precompiled:
    """SentencePiece's character map, decoded from base64."""

    precompiled_charsmap: bytes


@frozen
class Sequence:
    """Several normalizers, in order."""

    normalizers: tuple[Normalizer, ...]


Normalizer: TypeAlias = (
    NFC
    | NFD
    | NFKC
    | NFKD
    | Lowercase
    | Strip
    | StripAccents
    | Prepend
    | Replace
    | BertNormalizer
    | Nmt
    | ByteLevel
    | Precompiled
    | Sequence
)
