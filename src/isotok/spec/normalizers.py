"""Normalizers: they rewrite each stretch of text between added tokens."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from isotok.spec.patterns import Pattern


@dataclass(frozen=True)
class NFC:
    """Canonical decomposition, then composition."""


@dataclass(frozen=True)
class NFD:
    """Canonical decomposition."""


@dataclass(frozen=True)
class NFKC:
    """Compatibility decomposition, then composition."""


@dataclass(frozen=True)
class NFKD:
    """Compatibility decomposition."""


@dataclass(frozen=True)
class Lowercase:
    """Lower-case each character, without regard to its neighbours."""


@dataclass(frozen=True)
class Strip:
    """Remove whitespace at the ends."""

    strip_left: bool
    strip_right: bool


@dataclass(frozen=True)
class StripAccents:
    """Remove combining marks, without decomposing first."""


@dataclass(frozen=True)
class Prepend:
    """Put `prepend` before the text; empty text stays empty."""

    prepend: str


@dataclass(frozen=True)
class Replace:
    """Put the literal `content` in place of each match."""

    pattern: Pattern
    content: str


@dataclass(frozen=True)
class BertNormalizer:
    """BERT's clean-up; `strip_accents=None` follows `lowercase`."""

    clean_text: bool
    handle_chinese_chars: bool
    lowercase: bool
    strip_accents: bool | None = None


@dataclass(frozen=True)
class Nmt:
    """Delete control characters, and make a space of a few separators."""


@dataclass(frozen=True)
class ByteLevel:
    """Spell each UTF-8 byte as one printable symbol."""


@dataclass(frozen=True)
class Precompiled:
    """SentencePiece's character map, decoded from base64."""

    precompiled_charsmap: bytes


@dataclass(frozen=True)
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
