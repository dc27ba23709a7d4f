"""Make a base small to download: its large arrays become recipes.

src/kernel/api/unpacked.hpp follows them when the file is opened. Each takes one pass and no search.
To pack another array, name it in `_RECIPES` and add its other half there.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from isotok.compile.tables import NO_ID, Array, Table

_SYMBOL_BITS = 21  # as in the kernel's `Merges`
_NO_SYMBOL = (1 << _SYMBOL_BITS) - 1


def packed(base: Table) -> Table:
    result = _packed(base, "base")
    # WordPiece's trie spells its entries. So does Unigram's, but there that would double the time
    # to open, and the file is small enough beside a tokenizer.json with its scores.
    if base["model"]["kind"] == "wordpiece":
        strings = result["entries"]["strings"]
        del strings["bytes"]  # it must come after the bounds
        keys = _words(base["model"]["first"]["nodes"])[1::2] & NO_ID
        strings["bytes"] = {
            "recipe": "keys",
            "trie": result["model"]["first"]["nodes"],
            "others": _all_but(keys[keys != NO_ID], base["entries"]["strings"]),
        }
    return result


def _packed(table: Table, name: str) -> Table:
    """`name` is the key under which `table` stands. Recipes come last, as they use other fields."""
    kept, recipes = Table(), Table()
    for key, value in table.items():
        if recipe := _RECIPES.get((name, key)) or _RECIPES.get(("*", key)):
            recipes[key] = recipe(value, table)
        elif key == "buckets":  # the recipe of their slots signs them again
            kept[key] = np.frombuffer(value, np.uint16)[::2].copy()
        elif isinstance(value, dict):
            kept[key] = _packed(value, key)
        elif isinstance(value, list):
            kept[key] = [_packed(item, key) for item in value]
        else:
            kept[key] = value
    return kept | recipes


def _words(array: Any) -> Array:
    return np.frombuffer(array, np.uint32).astype(np.int64)


def _planes(numbers: Array) -> Table:
    width = max((int(numbers.max(initial=0)).bit_length() + 7) // 8, 1)
    digits = numbers.astype("<u4").view(np.uint8).reshape(-1, 4)
    return {"planes": digits[:, :width].T.tobytes(), "width": width}


def _with_sign_bit(numbers: Array) -> Array:
    return np.where(numbers < 0, ~numbers << 1 | 1, numbers << 1)


def _sums(array: Any, _: Table) -> Table:
    return {"recipe": "sums", "steps": _planes(_with_sign_bit(np.diff(_words(array), prepend=0)))}


def _trie(nodes: Any, _: Table) -> Table:
    bases, rests = _words(nodes).reshape(-1, 2).T
    slots, values, labels = np.arange(len(bases)), rests & NO_ID, rests >> 24
    owners = np.full(len(bases), -1)
    owners[bases[bases > 0]] = slots[bases > 0]
    parents = owners[slots ^ labels]
    distances = np.where(parents < 0, 0, slots - parents)
    return {
        "recipe": "trie",
        "labels": labels.astype(np.uint8),
        "links": _planes(_with_sign_bit(distances) << 1 | (values != NO_ID)),
        "values": _planes(values[values != NO_ID]),
    }


def _all_but(numbers: Array, strings: Table) -> Array:
    """The bytes of the other strings."""
    bounds = strings["bounds"]
    is_kept = ~np.isin(np.arange(len(bounds) - 1), numbers)
    return np.asarray(strings["bytes"][: bounds[-1]][np.repeat(is_kept, np.diff(bounds))])


def _lexicon(slots: Any, lexicon: Table) -> Table:
    ids = _words(slots)[3::4] & NO_ID
    is_listed = np.zeros(len(lexicon["words"]["bounds"]) - 1, np.uint8)
    is_listed[ids[ids != NO_ID]] = 1
    return {"recipe": "lexicon", "slots": len(ids), "is_listed": is_listed}


def _merges(slots: Any, merges: Table) -> Table:
    entries = np.frombuffer(slots, np.int64)
    used = entries[entries >= 0]
    halves = np.zeros((2, len(merges["ids"])), np.int64)
    halves[:, used & _NO_SYMBOL] = used >> 2 * _SYMBOL_BITS, used >> _SYMBOL_BITS & _NO_SYMBOL
    lefts, rights = map(_planes, halves)
    return {"recipe": "merges", "slots": len(entries), "lefts": lefts, "rights": rights}


# By the names of a table, or "*" for any, and of its array.
_RECIPES: dict[tuple[str, str], Callable[[Any, Table], Table]] = {
    ("*", "bounds"): _sums,
    ("*", "nodes"): _trie,
    ("lexicon", "slots"): _lexicon,
    ("merges", "slots"): _merges,
    ("merges", "ids"): _sums,
    ("merges", "same_as"): _sums,
}
