"""What each character may be once it is normalized: see src/kernel/steps/cut_guard.hpp."""

from functools import cache

import numpy as np

from isotok.compile.charmap import CharMap, named
from isotok.compile.cuts.sides import PLANE, Side
from isotok.compile.tables import Table, union

_OR_WIDE, _WIDE_BLANK, _ANYTHING = 128, 254, 255


def label_table(side: Side) -> Table:
    labelled = side.through(_own_labels(), _ANYTHING)
    starts = union([[0, PLANE], labelled.first, labelled.stop])
    entries, runs = labelled.runs(starts)
    seen = labelled.seen[entries]
    least, most, most_ascii = (np.full(len(starts), first) for first in (_ANYTHING, 0, 0))
    np.minimum.at(least, runs, seen)
    np.maximum.at(most, runs, seen)
    np.maximum.at(most_ascii, runs, np.where(seen < _OR_WIDE, seen, 0))
    one_or_wide = (most == _OR_WIDE) & (most_ascii == least) & (least | _OR_WIDE < _WIDE_BLANK)
    labels = np.select([least == most, one_or_wide], [least, least | _OR_WIDE], _ANYTHING)
    labels[starts >= PLANE] = _OR_WIDE  # no cut touches these
    return CharMap(starts, labels).table(np.uint8)


@cache
def _own_labels() -> CharMap:
    ascii_or_wide = CharMap(np.arange(_OR_WIDE + 1), np.arange(_OR_WIDE + 1))
    return CharMap.combined(
        lambda label, blank: np.where(blank & (label == _OR_WIDE), _WIDE_BLANK, label),
        ascii_or_wide,
        named("whitespace"),
    )
