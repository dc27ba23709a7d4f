"""What `transformers` does to text after the decoder has run: clean-up, and a class's own fixes."""

import re
from collections.abc import Iterable

# Clean-up takes the spaces out of each of these, in this order.
SPACED = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")
WORD_END = "</w>"


def cleaned_up(text: str) -> str:
    for spaced in SPACED:
        text = text.replace(spaced, spaced.strip())
    return text


def _word_ends(text: str) -> str:
    """CLIP marks the end of a word, and its decoder leaves the mark in."""
    return text.replace(WORD_END, " ").strip()


def _timestamps(text: str) -> str:
    """Whisper drops stamps such as `<|1.20|>`."""
    return re.sub(r"<\|\d+\.\d+\|>", "", text)


_FIXES = {"word_ends": _word_ends, "timestamps": _timestamps}


def apply(names: Iterable[str], text: str) -> str:
    for name in names:
        text = _FIXES[name](text)
    return text
