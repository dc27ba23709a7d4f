"""What `chunk` gives."""

from functools import partial
from typing import Any, NamedTuple, Self

_ATTRIBUTES = "headings", "lines", "prefix", "anchor"


class _Values(NamedTuple):
    text: str
    start: int
    end: int
    input_ids: list[int]


class Chunk(_Values):
    """`text` is `document[start:end]`, and `input_ids` is `tok.encode(prompt + prefix + text)`.

    It is a tuple of those four values. The others are attributes only.
    """

    lines: tuple[int, int] = (0, 0)  # its first and last, counted from 1
    headings: tuple[str, ...] = ()  # those that its first line is under or is, outermost first
    prefix: str = ""  # the headings as they stand before the text, if that was asked for
    anchor: str = ""  # in HTML the nearest id at or above its start, and in a notebook its cell

    def __new__(
        cls, text: str, start: int, end: int, input_ids: list[int], **attributes: Any
    ) -> Self:
        if unknown := sorted(attributes.keys() - _ATTRIBUTES):
            raise TypeError(f"a Chunk has no {unknown[0]!r}")
        chunk = super().__new__(cls, text, start, end, input_ids)
        vars(chunk).update(attributes)
        return chunk

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | {name: getattr(self, name) for name in _ATTRIBUTES}

    def _replace(self, /, **values: Any) -> Self:
        return type(self)(**self._asdict() | values)

    __replace__ = _replace  # for `copy.replace`


new_chunk = partial(tuple.__new__, Chunk)  # a named tuple's own constructor is a call in Python
