"""The post-processor as the kernel's twelve row layouts: see src/kernel/calls/layout.hpp."""

from itertools import product

import numpy as np

from isotok.compile.tables import LeftToPython, Strings, Table, u32
from isotok.reference.template import Layout, Slot, SpecialSlot, lower
from isotok.spec.processors import PostProcessor

_SPECIAL, _MOST_TRIMS = 2, 16


def layouts(processor: PostProcessor | None) -> list[Table]:
    tables = []
    for specials, texts in product((False, True), (1, 2)):
        for overflowing in product((False, True), repeat=texts):
            try:
                layout, error = lower(processor, specials, overflowing), ""
            except ValueError as refusal:
                layout, error = Layout((), None), str(refusal)
            if texts == 1 and layout.sides != [0]:
                raise LeftToPython("the template does not hold a single text exactly once")
            tables.append(_table(layout, error))
    return tables


def _table(layout: Layout, error: str) -> Table:
    names = [slot.token if isinstance(slot, SpecialSlot) else "" for slot in layout.slots]
    return {
        "slots": u32(np.array([_slot(slot) for slot in layout.slots], np.int64)),
        "names": Strings.of(names).table(),
        "pad_sequence_id": np.array([_or_minus_one(layout.pad_sequence_id)], np.int32),
        "error": error,
    }


def _slot(slot: Slot) -> list[int]:
    ids = [slot.type_id, _or_minus_one(slot.sequence_id)]
    if isinstance(slot, SpecialSlot):
        return [_SPECIAL, slot.id, *ids, 0, 0]
    if len(slot.trims) > _MOST_TRIMS:
        raise LeftToPython(f"the post-processor trims offsets more than {_MOST_TRIMS} times")
    trims = sum((at_zero | first << 1) << 2 * i for i, (at_zero, first) in enumerate(slot.trims))
    return [slot.side, 0, *ids, len(slot.trims), trims]


def _or_minus_one(number: int | None) -> int:
    return -1 if number is None else number
