"""Pre-tokenizers: they cut normalized text into the pieces that the model sees."""

from __future__ import annotations

from typing import Literal, TypeAlias

from isotok.frozen import frozen
from isotok.spec.patterns import Pattern

Behavior: TypeAlias = Literal[
    "Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"
]
PrependScheme: TypeAlias = Literal["always", "first", "never"]


@frozen
class Split:
    """Cut at the matches of `pattern`; `invert` swaps matches and gaps."""

    pattern: Pattern
    behavior: Behavior
    invert: bool = False


@frozen
class ByteLevel:
    """Optionally add a space and cut with GPT-2's pattern, then spell bytes as symbols."""

    add_prefix_space: bool
    use_regex: bool = True


@frozen
class Metaspace:
    """Write spaces as `replacement`, put one in front, and cut before each."""

    replacement: str
    prepend_scheme: PrependScheme = "always"
    split: bool = True


@frozen
class WhitespaceSplit:
    """Cut at whitespace and drop it."""


@frozen
class Whitespace:
    """Keep runs of word characters and runs of other non-whitespace."""


@frozen
class BertPreTokenizer:
    """WhitespaceSplit, then Punctuation."""


@frozen
class Punctuation:
    """Treat each punctuation mark as a match."""

    behavior: Behavior = "Isolated"


@frozen
class Digits:
    """Set numeric characters apart, singly or in runs."""

    individual_digits: bool


@frozen
class CharDelimiterSplit:
    """Cut at `delimiter` and drop it."""

    delimiter: str


@frozen
class FixedLength:
    """Cut after every `length` code points."""

    length: int = 5


@frozen
class UnicodeScripts:
    """Cut where the script changes."""


@frozen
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
