"""Where one user-perceived character ends and the next begins.

Two neighbours settle nearly every case; the full pattern runs only where they leave it open.
"""

from isotok.importing import import_lock
from isotok.unicode.storage import parse_charset, rows


def _characters(*kinds: str) -> frozenset[str]:
    return frozenset(chr(code) for kind in kinds for code in parse_charset(rows("graphemes")[kind]))


ATTACHED = _characters("attached")  # joins any character before it but a control
PREPENDED = _characters("prepend")  # joins any character after it but a control
CONTROLS = _characters("control")
_FLAG_LETTERS = frozenset(map(chr, range(0x1F1E6, 0x1F200)))
_MAY_JOIN_LAST = ATTACHED | _FLAG_LETTERS | _characters("v", "t") | {"\n"}
_MAY_JOIN_NEXT = PREPENDED | _characters("l", "linker", "conjunct_extend")


def last_boundary(text: str, start: int, reach: int) -> int:
    """The last boundary up to `reach`, given that `start` is one."""
    sure = reach
    while sure > start and _may_join(text, sure):
        sure -= 1
    return sure if sure == reach else boundaries(text, sure, reach + 1)[-1]


def cluster_end(text: str, start: int) -> int:
    """The first boundary after the one at `start`."""
    width = 1
    while start + width < len(text):
        if last_boundary(text, start, start + width) > start:
            return start + 1 if width == 1 else boundaries(text, start, start + width + 1)[1]
        width *= 2
    return [*boundaries(text, start, len(text)), len(text)][1]


def boundaries(text: str, start: int, stop: int) -> list[int]:
    """The boundaries from the one at `start` to just before `stop`."""
    with import_lock:
        from isotok.reference.precompiled import cluster_finder

    return [start + first for first, _ in cluster_finder()(text[start:stop])]


def _may_join(text: str, position: int) -> bool:
    return text[position] in _MAY_JOIN_LAST or text[position - 1] in _MAY_JOIN_NEXT
