"""Follow which characters of a rendered chat the template wrote itself.

Invariant: a character is marked as the template's own only if it was copied from a constant of the
template, or computed from such constants alone. The marks lie beside the text, so no content can
imitate them, and the template computes with the same strings as it would without them.
Where the origin of a control token cannot be told, rendering fails; it never guesses.

Marked strings live only while a template runs: `marked` makes the first, `separated` ends the last.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple, SupportsIndex

_OWN = b"\x01"
_PRIVATE_USE = range(0xF0000, 0x10FFFE)


class Trust(NamedTuple):
    """What tracing has to know of a tokenizer."""

    control: re.Pattern[str]  # finds the control tokens
    variables: frozenset[str]  # `bos_token` and its kind, which are the template's own


class Traced(str):
    """A text with one byte per character: 1 for the template's own. A plain `str` has none."""

    __slots__ = ("_marks",)
    _marks: bytes

    def __str__(self) -> str:
        return self

    def __getitem__(self, key: SupportsIndex | slice) -> str:
        marks = self._marks[key]
        return _traced(
            super().__getitem__(key), marks if isinstance(marks, bytes) else bytes([marks])
        )


def marked(variables: Mapping[str, Any], trust: Trust) -> dict[str, Any]:
    """The variables, with marks on those that count as the template's own."""

    @cache
    def role_of(role: str) -> str:
        """Templates build tokens such as `<|user|>` from the role, so one word is trusted."""
        return own(role) if role.isidentifier() and not trust.control.search(role) else role

    result = {
        name: own(value) if name in trust.variables and isinstance(value, str) else value
        for name, value in variables.items()
    }
    result["messages"] = [
        {**message, "role": role_of(role)} if type(role := message.get("role")) is str else message
        for message in variables["messages"]
    ]
    return result


def separated(pieces: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The pieces as one plain text, and the ranges of it that are the template's own."""
    return "".join(pieces), _runs(_joined_marks(pieces))


def own(text: str) -> str:
    return _traced(text, _OWN * len(text))


def joined(pieces: Sequence[str]) -> str:
    traced = Traced("".join(pieces))
    traced._marks = _joined_marks(pieces)
    return traced


def untraced(text: str) -> str:
    return str.__str__(text) if isinstance(text, Traced) else text


def printed(value: Any) -> Any:
    """A number is no text of a message: templates count their way to `<|image_1|>`."""
    return own(str(value)) if type(value) is int else value


def followed(
    operation: Callable[..., Any], operands: Sequence[Any], control: re.Pattern[str]
) -> Any:
    """`operation(*operands)`, with marks on the control tokens that it took from the template.

    To find those, it runs again with some characters blotted out, and the results are compared.
    """
    result = operation(*operands)
    texts = _texts(result)
    if not texts or any(isinstance(text, Traced) for text in texts):
        return result  # no text at all, or text that was passed through as it was
    if operands and all(map(_all_own, operands)):
        return _like(result, [own(text) for text in texts])
    inputs = list(_strings(operands))
    if not any(isinstance(text, Traced) for text in inputs) or not any(map(control.search, texts)):
        return result

    used = set().union(*inputs, *texts)
    blot = next(char for char in map(chr, _PRIVATE_USE) if char not in used)

    def rerun(blotted: Sequence[Any], blots_are_own: bool) -> Any:
        try:
            shadows = _texts(operation(*blotted))
        except (LookupError, TypeError, ValueError):  # the blots hid what it was to parse
            return None
        if len(shadows) != len(texts) or not all(map(_agree, texts, shadows, repeat(blot))):
            return None
        marks = (bytes((char == blot) == blots_are_own for char in shadow) for shadow in shadows)
        return _like(result, list(map(_traced, texts, marks)))

    # What is left without any of the content is the template's. This serves `join` and `format`.
    if _is_transparent(operands) and (found := rerun(_hiding_content(operands, blot), False)):
        return found
    # `strip` and `split` must see the content, so blot the template's control tokens instead.
    # The second operand may be one to search for, so the last resort leaves that as it is.
    written = {found[0] for text in inputs for found in _own_tokens(text, control)}
    if not any(token in text for token in written for text in texts):
        return result
    hidden = _hiding_tokens(operands, control, blot)
    if found := rerun(hidden, True) or rerun([hidden[0], *operands[1:2], *hidden[2:]], True):
        return found
    raise ValueError(
        f"literal=True cannot tell whether the template or a message wrote {min(written)!r}"
    )


def _traced(text: str, marks: bytes) -> Traced:
    traced = Traced(untraced(text))
    traced._marks = marks
    return traced


def _marks(text: str) -> bytes:
    return text._marks if isinstance(text, Traced) else bytes(len(text))


def _joined_marks(pieces: Sequence[str]) -> bytes:
    return b"".join([each._marks if type(each) is Traced else bytes(len(each)) for each in pieces])


def _runs(marks: bytes) -> list[tuple[int, int]]:
    """The ranges that are marked as own."""
    runs, end, marks = [], 0, marks + b"\0"
    while (start := marks.find(1, end)) >= 0:
        end = marks.find(0, start)
        runs.append((start, end))
    return runs


def _texts(result: Any) -> list[str]:
    """The strings that `result` is made of, if it is a string or a list of them."""
    items = result if type(result) in (list, tuple) else [result]
    return list(items) if all(type(item) in (str, Traced) for item in items) else []


def _like(result: Any, texts: Sequence[str]) -> Any:
    return texts[0] if isinstance(result, str) else type(result)(texts)


def _strings(value: Any) -> Iterable[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _strings(item)


def _all_own(value: Any) -> bool:
    if isinstance(value, str):
        return isinstance(value, Traced) and 0 not in value._marks
    if isinstance(value, list | tuple):
        return all(map(_all_own, value))
    return value is None or isinstance(value, int)


def _own_tokens(text: str, control: re.Pattern[str]) -> Iterable[re.Match[str]]:
    for start, end in _runs(text._marks) if isinstance(text, Traced) else ():
        yield from control.finditer(text, start, end)


def _is_transparent(value: Any) -> bool:
    """Whether all the text in `value` lies where `_hiding_content` finds it."""
    if type(value) in (list, tuple):
        return all(map(_is_transparent, value))
    return value is None or isinstance(value, str | int)


def _hiding_content(value: Any, blot: str) -> Any:
    if isinstance(value, str):
        marked = zip(value, _marks(value), strict=True)
        return "".join(char if mark else blot for char, mark in marked)
    if type(value) in (list, tuple):
        return type(value)(_hiding_content(item, blot) for item in value)
    return value


def _hiding_tokens(value: Any, control: re.Pattern[str], blot: str) -> Any:
    if isinstance(value, Traced):
        characters = list(value)
        for found in _own_tokens(value, control):
            characters[found.start() : found.end()] = blot * len(found[0])
        return "".join(characters)
    if type(value) in (list, tuple):
        return type(value)(_hiding_tokens(item, control, blot) for item in value)
    if isinstance(value, dict):
        return {key: _hiding_tokens(item, control, blot) for key, item in value.items()}
    return value


def _agree(text: str, shadow: str, blot: str) -> bool:
    return len(text) == len(shadow) and all(
        b in (a, blot) for a, b in zip(text, shadow, strict=True)
    )
