"""Make a text shorter while it still shows what it showed."""

from collections.abc import Callable

_MOST_CHARACTERS = 500_000  # tried in all, so that a long text cannot keep a slow port busy


def shrunk(text: str, still_shows: Callable[[str], bool]) -> str:
    """Delete ever smaller parts, until no single character can go. One character always stays."""
    size, spent = len(text) // 2, 0
    while size and spent < _MOST_CHARACTERS:
        start, before = 0, text
        while start < len(text) and spent < _MOST_CHARACTERS:
            rest = text[:start] + text[start + size :]
            spent += len(rest)
            if rest and still_shows(rest):
                text = rest
            else:
                start += size
        size = size // 2 or int(text != before)
    return text
