"""What a tokenizer class does to text after its decoder has run. Settings name the fixes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def _word_ends(text: str) -> str:
    """CLIP marks the end of a word, and its decoder leaves the mark in."""
    return text.replace("</w>", " ").strip()


def _timestamps(text: str) -> str:
    """Whisper drops stamps such as `<|1.20|>`."""
    import re

    return re.sub(r"<\|\d+\.\d+\|>", "", text)


_FIXES = {"word_ends": _word_ends, "timestamps": _timestamps}


def apply(names: Iterable[str], text: str) -> str:
    for name in names:
        text = _FIXES[name](text)
    return text
