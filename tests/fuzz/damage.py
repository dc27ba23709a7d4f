"""Random damage to bytes and to compiled tables."""

import copy

import numpy as np

EDGES = [0, 1, 2, 7, 0x7F, 0x80, 0xFF, 0x100, 0xD800, 0x110000, 2**21 - 1, 2**24 - 1, 2**32 - 1]


def damaged_bytes(data, rng, resize=True):
    """Overwrites items of 1, 2 or 4 bytes. With `resize` it also cuts, drops and repeats."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 1, 2, 5, 30]) if data else 0):
        width = rng.choice([1, 2, 4])
        at, other = (_place(data, rng) // width * width for _ in range(2))
        if resize and rng.random() < 0.3:
            size = rng.choice([1, 4, 20, len(data)])
            data[at : at + rng.choice([0, size])] = data[other : other + rng.choice([0, size])]
            continue
        old, copied = (int.from_bytes(data[i : i + width], "little") for i in (at, other))
        flipped = old ^ 1 << rng.randrange(8 * width)
        new = rng.choice(
            [rng.choice(EDGES), old + 1, old - 1, flipped, copied, rng.getrandbits(32)]
        )
        data[at : at + width] = (new % 2**32).to_bytes(4, "little")[: len(data[at : at + width])]
    return bytes(data)


def _place(data, rng):
    """Tables are mostly filler, and text reaches their start far more often than their end."""
    at = rng.randrange(min(len(data), rng.choice([1024, len(data)])) or 1)
    if rng.random() < 0.5:
        at = len(data) - len(data[at:].lstrip(b"\0\xff"))
    return at


def damaged_tables(tables, rng):
    """A copy with one field changed. Each array is an allocation of its exact size."""
    tables = _copied(tables)
    fields = list(_fields(tables))
    part = tables[rng.choice(list(tables))]  # so that small parts get their share
    holder, key = rng.choice(list(_fields(part)) or fields)
    old = holder[key]
    if rng.random() < 0.1:
        del holder[key]
    elif rng.random() < 0.15 or isinstance(old, dict | list | str):
        kin = [other[name] for other, name in fields if name == key or rng.random() < 0.01]
        holder[key] = _copied(rng.choice([*kin, None, ""]))
    elif isinstance(old, int):
        holder[key] = rng.choice([*EDGES, old + 1, old - 1, int(not old), 2**64])
    elif isinstance(old, np.ndarray):
        new = damaged_bytes(old.tobytes(), rng, resize=rng.random() < 0.3)
        holder[key] = np.frombuffer(new, np.uint8).copy()
    return tables


def _copied(value):
    if isinstance(value, dict):
        return {key: _copied(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_copied, value))
    if isinstance(value, bytes | memoryview):
        return np.frombuffer(value, np.uint8).copy()
    return copy.copy(value) if isinstance(value, np.ndarray) and value.base is not None else value


def _fields(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from _fields(value)
