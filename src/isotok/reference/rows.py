"""Fill a layout with tokens, pad the rows, and turn them into columns."""

from array import array
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from isotok.reference.pieces import Span, run_length
from isotok.reference.pipeline import Token
from isotok.reference.template import Layout, SpecialSlot, Trim
from isotok.request import PACKED_OFFSETS, Request
from isotok.unicode import blanks

_ALWAYS_LISTS = ("word_ids", "sequence_ids", "tokens")  # these hold more than integers


class Cell(NamedTuple):
    """One position of a row. The fields are named after the columns."""

    input_ids: int
    tokens: str
    token_type_ids: int
    sequence_ids: int | None
    offset_mapping: Span = (0, 0)
    word_ids: int | None = None
    special_tokens_mask: int = 1
    attention_mask: int = 1


class Unpadded(NamedTuple):
    cells: list[Cell]
    pad_sequence_id: int | None


def fill(layout: Layout, texts: Sequence[Sequence[Token]]) -> Unpadded:
    cells = []
    for slot in layout.slots:
        if isinstance(slot, SpecialSlot):
            cells.append(Cell(slot.id, slot.token, slot.type_id, slot.sequence_id))
            continue
        for index, (id, string, span, word) in enumerate(texts[slot.side]):
            for trim in slot.trims:
                span = _trimmed(span, string, trim, is_first=index == 0)
            cells.append(Cell(id, string, slot.type_id, slot.sequence_id, span, word, 0))
    return Unpadded(cells, layout.pad_sequence_id)


def padded(rows: Sequence[Unpadded], request: Request) -> list[list[Cell]]:
    """Padding never shortens a row."""
    if not request.pad:
        return [row.cells for row in rows]
    length = request.pad_length
    if length is None:
        length = max((len(row.cells) for row in rows), default=0)
    length += -length % max(request.pad_multiple, 1)
    result = []
    for cells, sequence_id in rows:
        pad = Cell(
            request.pad_id, request.pad_token, request.pad_type_id, sequence_id, attention_mask=0
        )
        pads = [pad] * (length - len(cells))
        result.append(pads + cells if request.pad_left else cells + pads)
    return result


def columns(rows: Sequence[Sequence[Cell]], request: Request) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for name in request.columns:
        if name == PACKED_OFFSETS:
            offsets = (chain.from_iterable(cell.offset_mapping for cell in row) for row in rows)
            result[name] = [array("I", row).tobytes() for row in offsets]
            continue
        values = [[getattr(cell, name) for cell in row] for row in rows]
        as_array = request.arrays and name not in _ALWAYS_LISTS
        result[name] = _array(values, name) if as_array else values
    return result


def _array(values: list[list[Any]], name: str) -> Any:
    import numpy as np

    lengths = {len(row) for row in values} or {0}
    if len(lengths) > 1:
        raise ValueError(
            f"rows of {min(lengths)} to {max(lengths)} tokens do not make an array; "
            "use padding, and truncation if needed"
        )
    shape = (len(values), *lengths, *([2] if name == "offset_mapping" else []))
    return np.array(values, dtype=np.int64).reshape(shape)


def _trimmed(span: Span, token: str, trim: Trim, is_first: bool) -> Span:
    """Move the ends inward by the spaces in the token's string, never past each other."""
    start, stop = span
    leading, trailing = run_length(token, blanks()), run_length(reversed(token), blanks())
    spared = (trim.spare_first and is_first) or (trim.spare_at_zero and start == 0)
    if not (spared and leading == 1):
        start = min(start + leading, stop)
    if trailing <= stop:
        stop = max(stop - trailing, start)
    return start, stop
