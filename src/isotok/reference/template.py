"""Lower a post-processor to plain data: the slots of a row.

`tokenizers` hands a list of encodings from one processor to the next and joins them at the end.
This module does the same with slots in place of tokens, so its oddities come out by themselves:
most steps leave overflow windows untouched, and a late ByteLevel step renumbers the sequences.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias, assert_never

from isotok.spec import processors as spec


class Trim(NamedTuple):
    """Take spaces off each token's offsets. A single leading space may be spared."""

    spare_at_zero: bool  # on a token that starts at offset 0
    spare_first: bool  # on the first token of the window


@dataclass(frozen=True)
class SpecialSlot:
    id: int
    token: str
    type_id: int
    sequence_id: int | None = None


@dataclass(frozen=True)
class TextSlot:
    side: int  # 0 for the first text, 1 for the second
    type_id: int
    sequence_id: int | None = None
    trims: tuple[Trim, ...] = ()


Slot: TypeAlias = SpecialSlot | TextSlot


@dataclass(frozen=True)
class Layout:
    """Only type ids and sequence ids differ between a first window and an overflow window."""

    slots: tuple[Slot, ...]
    pad_sequence_id: int | None

    @property
    def special_count(self) -> int:
        return sum(isinstance(slot, SpecialSlot) for slot in self.slots)

    @property
    def sides(self) -> list[int]:
        """The texts in the order of the row, which also orders the overflow windows."""
        return [slot.side for slot in self.slots if isinstance(slot, TextSlot)]


def lower(
    processor: spec.PostProcessor | None, add_special_tokens: bool, overflowing: Sequence[bool]
) -> Layout:
    """`overflowing` has an item for each text: whether the row holds a later window of it."""
    parts = [
        _Part((TextSlot(side, type_id=side),), later) for side, later in enumerate(overflowing)
    ]
    if processor is None:
        return _joined(parts if len(parts) == 1 else _numbered(parts))
    parts = [replace(part, sequences={side: range(1)}) for side, part in enumerate(parts)]
    return _joined(_process(processor, parts, add_special_tokens))


@dataclass(frozen=True)
class _Part:
    """Stands for one encoding. `sequences` has the slots that each sequence id covers."""

    slots: tuple[Slot, ...]
    overflowing: bool = False
    sequences: dict[int, range] = field(default_factory=dict)

    def typed(self, type_id: int) -> _Part:
        return replace(self, slots=tuple(replace(slot, type_id=type_id) for slot in self.slots))

    def numbered(self, sequence_id: int) -> _Part:
        if self.overflowing:
            return self
        return replace(self, sequences=self.sequences | {sequence_id: range(len(self.slots))})

    def trimmed(self, spare: bool) -> _Part:
        slots = tuple(
            replace(slot, trims=(*slot.trims, Trim(spare, spare and index == 0)))
            if isinstance(slot, TextSlot)
            else slot
            for index, slot in enumerate(self.slots)
        )
        return replace(self, slots=slots)

    def wrapped(self, index: int, opener: tuple[str, int] | None, closer: tuple[str, int]) -> _Part:
        side = min(index, 1)
        head = (SpecialSlot(opener[1], opener[0], side),) if opener else ()
        slots = (*head, *self.slots, SpecialSlot(closer[1], closer[0], side))
        return _Part(slots, self.overflowing, {side: range(len(head), len(slots) - 1)})


def _process(step: spec.PostProcessor, parts: list[_Part], add_specials: bool) -> list[_Part]:
    match step:
        case spec.TemplateProcessing():
            return _template(step, parts, add_specials)
        case spec.BertProcessing(cls, sep):
            if not add_specials:
                return parts
            return [part.wrapped(i, None if i else cls, sep) for i, part in enumerate(parts)]
        case spec.RobertaProcessing(cls, sep, trim, spare):
            parts = [part.trimmed(spare) if trim else part for part in parts]
            if not add_specials:
                return [part if part.overflowing else part.typed(0) for part in parts]
            return [
                part.wrapped(i, sep if i else cls, sep).typed(0) for i, part in enumerate(parts)
            ]
        case spec.ByteLevel(spare, trim):
            return _numbered([part.trimmed(spare) if trim else part for part in parts])
        case spec.Sequence(steps):
            for inner in steps:
                parts = _process(inner, parts, add_specials)
            return parts
        case _:
            assert_never(step)


def _template(step: spec.TemplateProcessing, parts: list[_Part], add_specials: bool) -> list[_Part]:
    if len(parts) not in (1, 2):
        raise ValueError(f"a template takes one text or two, but the one before gave {len(parts)}")
    result = []
    for item in step.single if len(parts) == 1 else step.pair:
        if isinstance(item, spec.Text):
            side = "AB".index(item.id)
            if side == len(parts):
                raise ValueError("the template for a single text names a second text")
            part = parts[side].numbered(side)
            result.append(part if part.overflowing else part.typed(item.type_id))
        elif add_specials:
            tokens = zip(item.ids, item.tokens, strict=True)
            result.append(_Part(tuple(SpecialSlot(*token, item.type_id) for token in tokens)))
    return result


def _numbered(parts: list[_Part]) -> list[_Part]:
    return [part.numbered(index) for index, part in enumerate(parts)]


def _joined(parts: list[_Part]) -> Layout:
    """Sequence ids count up from 0; one that no part has claimed covers all, padding too."""
    slots: list[Slot] = []
    sequences: dict[int, range] = {}
    for part in parts:
        for number, covered in part.sequences.items():
            sequences[number] = range(len(slots) + covered.start, len(slots) + covered.stop)
        slots += part.slots
    pad_sequence_id = None
    for number in range(max(len(sequences), 1)):
        if number not in sequences:
            pad_sequence_id = number
        for index in sequences.get(number, range(len(slots))):
            slots[index] = replace(slots[index], sequence_id=number)
    return Layout(tuple(slots), pad_sequence_id)
