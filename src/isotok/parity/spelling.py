"""Write text for a reader who must see every character of it."""

import json
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from isotok.parity.steps import options_of
from isotok.spec.patterns import Pattern
from isotok.unicode.charset import CharSet

_LONGEST_TEXT, _MOST_TOKENS, _MOST_NAMES = 80, 16, 4
# Letters and symbols that print as nothing, and marks that hide in the letter before them.
_HIDDEN = CharSet.of("\u115f\u1160\u2800\u3164\uffa0") | CharSet.of_ranges(
    [(0x300, 0x370), (0x1161, 0x1200), (0x180B, 0x1810), (0xFE00, 0xFE10), (0xE0100, 0xE01F0)]
)


def is_invisible(char: str) -> bool:
    return not char.isprintable() or ord(char) in _HIDDEN


def escaped(char: str) -> str:
    return "\\u007f" if char == "\x7f" else json.dumps(char)[1:-1]


def quoted(text: str) -> str:
    """A JSON string, ready to paste into a test, in which nothing is invisible."""
    chars = [escaped(char) if is_invisible(char) or char in '"\\' else char for char in text]
    if text and unicodedata.category(text[0]).startswith("M"):  # it would sit on the quote
        chars[0] = escaped(text[0])
    return f'"{"".join(chars)}"'


def spelled(text: str) -> str:
    """`quoted`, cut if it is long, and with the names of its few unusual characters."""
    if len(text) > _LONGEST_TEXT:
        return f"{quoted(text[:_LONGEST_TEXT])}... ({len(text):,} characters)"
    unusual = [char for char in dict.fromkeys(text) if not " " <= char <= "~"]
    if not 0 < len(unusual) <= _MOST_NAMES:
        return quoted(text)
    names = (f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip() for char in unusual)
    return f"{quoted(text)}  ({', '.join(names)})"


def excerpt(text: str, focus: int) -> str:
    """`spelled`; of a long text, the part from shortly before the position `focus`."""
    start = max(0, min(focus - _LONGEST_TEXT // 4, len(text) - _LONGEST_TEXT))
    return f"({start:,} more) {spelled(text[start:])}" if start else spelled(text)


def token_line(ids: Sequence[object], tokens: Sequence[str | None], focus: int = 0) -> str:
    """Each token with its id or offsets; of a long row, those around the position `focus`."""
    start = max(0, min(focus - 3, len(ids) - _MOST_TOKENS))
    stop = start + _MOST_TOKENS
    cells = [
        f"{'?' if token is None else quoted(token)}={id}"
        for id, token in zip(ids[start:stop], tokens[start:stop], strict=True)
    ]
    before = [f"({start:,} more)"] if start else []
    after = [f"({len(ids) - stop:,} more)"] if stop < len(ids) else []
    return " ".join(before + cells + after) or "no tokens"


def common_start(left: Sequence[object], right: Sequence[object]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))


def literal(value: Any) -> str:
    """A value as a tokenizer.json would spell it."""
    value = value.source if isinstance(value, Pattern) else value
    return quoted(value) if isinstance(value, str) else json.dumps(value)


def described(component: Any) -> str:
    options = ", ".join(f"{key}={literal(value)}" for key, value in options_of(component).items())
    return type(component).__name__ + (f"({options})" if options else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[Any], name: Callable[[Any], str] = str, most: int = 5) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(name, items[:most])) + rest
