"""The two stages that `sentencepiece` runs otherwise than `tokenizers`.

No tokenizer.json can state them: only the reader of SentencePiece's own file makes them.
"""

from dataclasses import dataclass, field

from isotok.spec.models import Unigram
from isotok.spec.normalizers import Precompiled

LARGEST_SUM = 100_000.0


@dataclass(frozen=True)
class LongestRule(Precompiled):
    """Write `prefix`; then, again and again, the longest of `kept`, or else the longest rule."""

    prefix: str = ""
    kept: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Unigram32(Unigram):
    """Sums have 32 bits, and restart from zero past `LARGEST_SUM`. No text spells `reserved`."""

    reserved: frozenset[int] = field(default=frozenset(), repr=False)
