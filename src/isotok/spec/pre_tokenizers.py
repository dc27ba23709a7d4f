"""Pre-tokenizers: they cut normalized text into the pieces that the model sees."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from isotok.spec.patterns import Pattern

Behavior: TypeAlias = Literal[
    "Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"
]
PrependScheme: TypeAlias = Literal["always", "first", "never"]


@dataclass(frozen=True)
class Split:
    """Cut at the matches of `pattern`; `invert` swaps matches and gaps."""

    pattern: Pattern
    behavior: Behavior
    invert: bool = False


@dataclass(frozen=True)
class ByteLevel:
    """Optionally add a space and cut with GPT-2's pattern, then spell bytes as symbols."""

    add_prefix_space: bool
    use_regex: bool = True


@dataclass(frozen=True)
class Metaspace:
    """Write spaces as `replacement`, put one in front, and cut before each."""

    replacement: str
    prepend_scheme: PrependScheme = "always"
    split: bool = True


@dataclass(frozen=True)
class WhitespaceSplit:
    """Cut at whitespace and drop it."""


@dataclass(frozen=True)
class Whitespace:
    """Keep runs of word characters and runs of other non-whitespace."""


@dataclass(frozen=True)
class BertPreTokenizer:
    """WhitespaceSplit, then Punctuation."""


@dataclass(frozen=True)
class Punctuation:
    """Treat each punctuation mark as a match."""

    behavior: Behavior = "Isolated"


@dataclass(frozen=True)
class Digits:
    """Set numeric characters apart, singly or in runs."""

    individual_digits: bool


@dataclass(frozen=True)
class CharDelimiterSplit:
    """Cut at `delimiter` and drop it."""

    delimiter: str


@dataclass(frozen=True)
class FixedLength:
    """Cut after every `length` code points."""

    length: int = 5


@dataclass(frozen=True)
class UnicodeScripts:
    """Cut where the script changes."""


@dataclass(frozen=True)
class Sequence:
    """Several pre-tokenizers; each sees one piece at a time."""

    pretokenizers: tuple[PreTokenizer, ...]


PreTokenizer: TypeAlias = (
    Split
    | ByteLevel
    | Metaspace
    | WhitespaceSplit
    | Whitespace
    | BertPreTokenizer
    | Punctuation
    | Digits
    | CharDelimiterSplit
    | FixedLength
    | UnicodeScripts
    | Sequence
)
