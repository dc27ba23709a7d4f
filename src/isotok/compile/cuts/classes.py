"""Squeeze the proved cuts into 16 classes a side, losing as few useful ones as possible."""

import string

import numpy as np

from isotok.compile.cuts.proof import Cuts
from isotok.compile.cuts.rules import SPACE
from isotok.compile.cuts.sides import PLANE
from isotok.compile.tables import WORD, Array, Table, code_points, kinds

_CLASSES = 16
# Roughly how often each character occurs. This only steers which cuts are given up.
_FREQUENCIES = {
    string.ascii_lowercase: 2.0,
    string.ascii_uppercase + string.digits + string.punctuation + "\t": 0.3,
    ".,\n": 2.0,
    " ": 15.0,
}
_OTHER_LETTER, _OTHER_SIGN = 0.001, 0.0002


def class_tables(cuts: Cuts) -> Table:
    """The fields of the kernel's `Chunks` and `CutRules`."""
    between = cuts.between.copy()
    between[cuts.group_of[SPACE]] = False  # a space stays with its word, which halves the chunks
    layers = np.stack([between, cuts.around_space])
    weights = np.bincount(cuts.group_of, _frequencies())
    layer_weights = np.array([1, 0.05])

    rows = layers.transpose(1, 0, 2)
    left, rows = _merged(rows, weights, np.outer(layer_weights, weights))
    left_weights = np.bincount(left, weights, _CLASSES)
    right, columns = _merged(
        rows.transpose(2, 1, 0), weights, np.outer(layer_weights, left_weights)
    )

    classes = np.append((left | right << 4)[cuts.group_of], 0).astype(np.uint8)
    relations = np.packbits(columns.transpose(1, 0, 2), axis=1, bitorder="little")
    return {"classes": classes, "rules": classes[:128].tobytes() + relations.tobytes()}


def _frequencies() -> Array:
    frequencies = np.where(kinds()[:PLANE] & WORD, _OTHER_LETTER, _OTHER_SIGN)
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
    lost = (flat * worth) @ ~flat.T  # by one row when it is merged with another
    alive = np.ones(len(flat), bool)
    while alive.sum() > _CLASSES:
        cost = weights[:, None] * lost
        cost = np.where(np.triu(np.outer(alive, alive), 1), cost + cost.T, np.inf)
        kept, gone = np.unravel_index(cost.argmin(), cost.shape)
        flat[kept] &= flat[gone]
        weights[kept] += weights[gone]
        class_of[class_of == gone], alive[gone] = kept, False
        lost[kept], lost[:, kept] = ~flat @ (flat[kept] * worth), flat @ (~flat[kept] * worth)
    merged = np.zeros((_CLASSES, *rows.shape[1:]), bool)
    merged[: alive.sum()] = flat[alive].reshape(-1, *rows.shape[1:])
    return (np.cumsum(alive) - 1)[class_of[1:]], merged
