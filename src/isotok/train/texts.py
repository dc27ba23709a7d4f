"""Training text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Blocks:
    """One text that is too long to hold. Where its blocks end makes no difference."""

    blocks: Iterable[str]


Text: TypeAlias = str | bytes | Blocks
