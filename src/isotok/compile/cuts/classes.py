"""Squeeze the proved cuts into 16 classes a side, losing as few useful ones as possible."""

from functools import cache

import numpy as np

from isotok.compile.charmap import WORD, kinds
from isotok.compile.cuts.proof import Cuts
from isotok.compile.cuts.rules import SPACE
from isotok.compile.cuts.sides import PLANE
from isotok.compile.tables import Array, Table, any_by_group, code_points

_CLASSES = 16
# Roughly how often each character occurs, by its last entry. This only steers which cuts are lost.
_FREQUENCIES = {
    "".join(map(chr, range(ord("!"), ord("~") + 1))) + "\t": 0.3,
    "abcdefghijklmnopqrstuvwxyz.,\n": 2.0,
    " ": 15.0,
}
_OTHER_LETTER, _OTHER_SIGN = 0.001, 0.0002


def class_tables(cuts: Cuts, may_cut_words: bool) -> Table:
    """Fields of the kernel's `Cuts`. `may_cut_words` if offsets stay right across such a cut."""
    between = cuts.between.copy()
    between[cuts.group_of[SPACE]] = False  # a space stays with its word, which halves the chunks
    layers = np.stack([between, cuts.around_space])
    starts, groups = cuts.group_of.starts, cuts.group_of.values
    weights = np.bincount(groups, np.add.reduceat(_frequencies(), starts), len(between))
    layer_weights = np.array([1, 0.05])

    rows = layers.transpose(1, 0, 2)
    left, rows = _merged(rows, weights, np.outer(layer_weights, weights))
    left_weights = np.bincount(left, weights, _CLASSES)
    right, columns = _merged(
        rows.transpose(2, 1, 0), weights, np.outer(layer_weights, left_weights)
    )

    classes = np.append((left | right << 4)[groups], 0).astype(np.uint8)
    classes = np.repeat(classes, np.diff(starts, append=[PLANE, PLANE + 1]))

    def rules(relations: Array) -> bytes:
        packed = np.packbits(relations, axis=1, bitorder="little")
        return classes[:128].tobytes() + packed.tobytes()

    # Word ids need to know whether a cut parts two words, so details take only one kind of cut.
    relations = columns.transpose(1, 0, 2)  # by layer, right class and left class
    apart, together = (
        relations & _for_all(kind, left, right) for kind in (cuts.apart, cuts.together)
    )
    worth = np.outer(np.bincount(right, weights, _CLASSES), left_weights)
    spans = may_cut_words and bool((together * worth).sum() > (apart * worth).sum())
    return {
        "classes": classes,
        "rules": rules(relations),
        "detail_rules": rules(together if spans else apart),
        "words_span_cuts": spans,
    }


def _for_all(layers: Array, left: Array, right: Array) -> Array:
    """From pairs of groups to pairs of their classes, the right one first."""
    in_left, in_right = (np.arange(_CLASSES)[:, None] == classes for classes in (left, right))
    return ~np.stack([any_by_group(in_right, any_by_group(in_left, ~each).T) for each in layers])


@cache
def _frequencies() -> Array:
    frequencies = np.where(kinds().below(PLANE) & WORD, _OTHER_LETTER, _OTHER_SIGN)
    for chars, frequency in _FREQUENCIES.items():
        frequencies[code_points(chars)] = frequency
    return frequencies


def _merged(rows: Array, weights: Array, cell_weights: Array) -> tuple[Array, Array]:
    """The class of each row, and each class's row: the cuts that all its members allow.

    Class 0 allows none, for the kernel gives it to whatever is not a whole character.
    """
    flat = np.vstack([np.zeros(rows[0].size, bool), rows.reshape(len(rows), -1)])
    numbers: dict[bytes, int] = {}
    class_of = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in flat])
    flat = flat[np.unique(class_of, return_index=True)[1]]
    weights = np.bincount(class_of, np.append(0, weights))
    worth = cell_weights.ravel()
    # Not `@`: starting the threads of BLAS costs far more than these products.
    has, lacks = flat * worth, 1.0 - flat
    lost = np.einsum("ik,jk->ij", has, lacks)  # by row i when it is merged with j
    alive = np.ones(len(flat), bool)
    barred = np.where(np.tri(len(flat)), np.inf, 0)
    for _ in range(len(flat) - _CLASSES):
        cost = weights[:, None] * lost
        kept, gone = divmod(int((cost + cost.T + barred).argmin()), len(flat))
        flat[kept] &= flat[gone]
        weights[kept] += weights[gone]
        class_of[class_of == gone], alive[gone] = kept, False
        barred[gone] = barred[:, gone] = np.inf
        has[kept], lacks[kept] = flat[kept] * worth, ~flat[kept]
        lost[kept] = np.einsum("ik,k->i", lacks, has[kept])
        lost[:, kept] = np.einsum("ik,k->i", has, lacks[kept])
    merged = np.zeros((_CLASSES, *rows.shape[1:]), bool)
    merged[: alive.sum()] = flat[alive].reshape(-1, *rows.shape[1:])
    return (np.cumsum(alive) - 1)[class_of[1:]], merged
