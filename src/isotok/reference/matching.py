"""Run a pattern's tree with the `regex` package.

The translation names every character by its code point, so neither the dialect nor the Unicode
version of `regex` plays any part.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from time import process_time
from typing import TYPE_CHECKING

from isotok.spec.patterns.tree import (
    Alternation,
    Atomic,
    Backreference,
    Chars,
    Concat,
    Group,
    Look,
    Node,
    Repeat,
    SearchStart,
    can_be_empty,
)

if TYPE_CHECKING:
    import regex

Span = tuple[int, int]

SECONDS_PER_TEXT = 10.0
SECONDS_PER_CHARACTER = 1e-4
_FAN_OUT = 8


@lru_cache(maxsize=256)
def matcher(tree: Node) -> Callable[[str], list[Span]]:
    """A function from a text to the spans of all matches, as `tokenizers` finds them."""
    import regex  # slow to import, and most tokenizers compile without it

    compiled = regex.compile(_source(tree), regex.V1, cache_pattern=False)
    search = _spans_with_empty if can_be_empty(tree) else _spans

    def find_all(text: str) -> list[Span]:
        seconds = SECONDS_PER_TEXT + SECONDS_PER_CHARACTER * len(text)
        try:
            return list(search(compiled, text, seconds)) if text else []
        except TimeoutError:
            raise ValueError(
                f"a pattern of the tokenizer backtracks without end on the text {text[:40]!r} "
                f"({len(text):,} characters); gave up after {seconds:.0f} s"
            ) from None

    return find_all


def _spans(compiled: regex.Pattern[str], text: str, seconds: float) -> Iterator[Span]:
    return (match.span() for match in compiled.finditer(text, timeout=seconds))


def _spans_with_empty(compiled: regex.Pattern[str], text: str, seconds: float) -> Iterator[Span]:
    """An empty match where the last match ended is skipped, and no longer one is sought there."""
    deadline = process_time() + seconds
    position, last_end = 0, None
    while position <= len(text):
        match = compiled.search(text, position, timeout=max(deadline - process_time(), 0))
        if not match:
            return
        start, end = match.span()
        if end != last_end:
            yield start, end
        position, last_end = end + (start == end), end


def _source(tree: Node) -> str:
    """`regex` remembers where a loop has failed, which is wrong when a backreference follows.

    It stops doing so for a loop that holds a reference, so each loop gets one that never matches.
    """
    plain = _translate(tree, loop_end="")
    return _translate(tree, loop_end="(?:|(?P=g1)(?!))") if "(?P=" in plain else plain


def _translate(tree: Node, loop_end: str) -> str:
    def text(node: Node) -> str:
        match node:
            case Chars(members):
                return _set(list(members.ranges())) if members.edges else "(?!)"
            case Concat(items):
                return "".join(map(text, items))
            case Alternation(options):
                return f"(?:{'|'.join(map(text, options))})"
            case Repeat(item, least, most, greedy):
                body = text(item) + ("" if isinstance(item, Chars) else loop_end)
                return (
                    f"(?:{body}){{{least},{'' if most is None else most}}}{'' if greedy else '?'}"
                )
            case Atomic(item):
                return f"(?>{text(item)})"
            case Look(item, ahead, negated):
                return f"(?{'' if ahead else '<'}{'!' if negated else '='}{text(item)})"
            case Group(item, number):
                return f"(?P<g{number}>{text(item)})"
            case Backreference(number):
                return f"(?P=g{number})"
            case SearchStart():
                return r"\G"

    return text(tree)


def _set(ranges: list[Span]) -> str:
    """`regex` tries ranges one by one, so a long list becomes a search tree of nested sets."""
    if len(ranges) <= 2 * _FAN_OUT:
        return f"[{''.join(_range(*bounds) for bounds in ranges)}]"
    step = -(-len(ranges) // _FAN_OUT)
    parts = (ranges[index : index + step] for index in range(0, len(ranges), step))
    return f"[{''.join(f'[{_range(part[0][0], part[-1][1])}&&{_set(part)}]' for part in parts)}]"


def _range(start: int, stop: int) -> str:
    first, last = (chr(code) if code > 0x7F else rf"\x{code:02x}" for code in (start, stop - 1))
    return first if first == last else f"{first}-{last}"
