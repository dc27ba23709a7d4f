"""Build the character map of a Precompiled normalizer from a dictionary."""

import base64
import struct

# Deletions, expansions, keys of several characters, and a key that starts another.
RULES = {
    "\x01": "",
    "\u200b": "",
    "\t": " ",
    "\r": " ",
    "\n": " ",
    "\xa0": " ",
    "\u3000": " ",
    "\u2581": " ",
    "\xa8": " \u0308",
    "½": "1⁄2",
    "ﬁ": "fi",
    "Ａ": "A",
    "Ａ\u0301": "Á",
    "＜": "<",
    "＞": ">",
    "e\u0301": "é",
    "e\u0323\u0301": "ẹ\u0301",
    "\u1100\u1161": "가",
    "😀": ":)",
}


def charsmap(rules=RULES):
    """In base64, as in a file. Each trie node gets a block of 256 units to itself."""
    units, replacements = {}, bytearray()
    blocks = {b"": 256}
    units[0] = blocks[b""] << 10
    for key, replacement in rules.items():
        data = key.encode()
        for length, byte in enumerate(data, 1):
            at = blocks[data[: length - 1]] ^ byte
            block = blocks.setdefault(data[:length], 256 * (len(blocks) + 1))
            units.setdefault(at, (at ^ block) << 10 | byte)
        units[at] |= 0x100
        units[block] = 1 << 31 | len(replacements)
        replacements += replacement.encode() + b"\0"
    table = [units.get(index, 0) for index in range(256 * (len(blocks) + 1))]
    packed = struct.pack(f"<{1 + len(table)}I", 4 * len(table), *table)
    return base64.b64encode(packed + replacements).decode()
