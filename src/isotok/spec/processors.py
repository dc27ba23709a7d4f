"""Post-processors: they put special tokens around one text or a pair, and trim offsets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Text:
    """The place of the first or second text in a template."""

    id: Literal["A", "B"]
    type_id: int = 0


@dataclass(frozen=True)
class SpecialToken:
    """A template's entry of `special_tokens`, looked up. Its ids need not be in the vocabulary."""

    id: str
    ids: tuple[int, ...]
    tokens: tuple[str, ...]
    type_id: int = 0


Template: TypeAlias = tuple[Text | SpecialToken, ...]


@dataclass(frozen=True)
class TemplateProcessing:
    single: Template
    pair: Template


@dataclass(frozen=True)
class BertProcessing:
    """`cls A sep B sep`, with type 1 from B on. Each token is given with its id."""

    cls: tuple[str, int]
    sep: tuple[str, int]


@dataclass(frozen=True)
class RobertaProcessing:
    """`cls A sep sep B sep`, all of type 0."""

    cls: tuple[str, int]
    sep: tuple[str, int]
    trim_offsets: bool
    add_prefix_space: bool


@dataclass(frozen=True)
class ByteLevel:
    """Only trims spaces from offsets."""

    add_prefix_space: bool
    trim_offsets: bool


@dataclass(frozen=True)
class Sequence:
    """Several post-processors, in order. At most one of them adds tokens."""

    processors: tuple[PostProcessor, ...]


PostProcessor: TypeAlias = (
    TemplateProcessing | BertProcessing | RobertaProcessing | ByteLevel | Sequence
)
