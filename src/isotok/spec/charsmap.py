"""Check the character map of a Precompiled normalizer, so that lookups need no bounds checks.

The map is a byte count, a darts-clone double array of that size, then NUL-terminated
replacements. A lookup stands at a base, goes to the unit at `base ^ byte` if that unit's label is
the byte, and takes its next base from it. A unit that ends a key has its value at that next base.
"""

import numpy as np

from isotok import limits

_BLOCK = 256  # `base ^ byte` stays within one aligned block of units


def charsmap_fault(charsmap: bytes) -> str | None:
    """Why a lookup could leave the map or yield broken text; None if it cannot."""
    size = int.from_bytes(charsmap[:4], "little")
    if not size or size % 4 or 4 + size > len(charsmap):
        return f"its {len(charsmap):,} bytes do not hold the table that it announces"
    units = np.frombuffer(charsmap, "<u4", size // 4, 4).astype(np.int64)
    replacements = charsmap[4 + size :]
    try:
        replacements.decode()
    except UnicodeDecodeError:
        return "its replacements are not UTF-8"
    if longest_replacement(charsmap) > limits.GROWTH:
        return f"a replacement has more than {limits.GROWTH:,} characters, which is the limit"

    bases = np.arange(len(units)) ^ ((units >> 10) << ((units & 0x200) >> 6))
    # A unit is entered only by a byte that equals its label. Values have bit 31 set, so never are.
    entered = (units >> 31 == 0) & (units & 0xFF != 0)
    if (np.append(bases[entered], bases[0]) | _BLOCK - 1).max() >= len(units):
        return "its table points outside itself"

    starts = units[bases[entered & (units & 0x100 != 0)]] & 0x7FFFFFFF
    if (starts > replacements.rfind(0)).any():
        return "a replacement lies outside it, or has no end"
    if (np.frombuffer(replacements, np.uint8)[starts] & 0xC0 == 0x80).any():
        return "a replacement starts in the middle of a character"
    return None


def longest_replacement(charsmap: bytes) -> int:
    """In characters, for a map whose replacements are UTF-8."""
    replacements = charsmap[4 + int.from_bytes(charsmap[:4], "little") :]
    return max(map(len, replacements.decode().split("\0")))
