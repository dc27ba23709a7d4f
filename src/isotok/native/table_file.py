"""Compiled tables as one file that can be mapped into memory.

The file is `MAGIC`, a CRC-32 of all that follows, the size of a JSON header, the header, and the
arrays, each on a cache line. The header stands for an array by `{"@": [offset, size]}`.
"""

from __future__ import annotations

import json
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from isotok.compile.tables import Table

MAGIC = b"isotok\x00\x01"  # ends with the version of this format
_CHECKSUM, _HEADER_SIZE, _HEADER, _ALIGNMENT = 8, 12, 16, 64


def pack(tables: Table) -> bytearray:
    places: dict[bytes, int] = {}  # equal arrays are stored once
    arrays = bytearray()

    def place_of(array: Any) -> Table:
        data = bytes(memoryview(array))
        if data not in places:
            places[data] = len(arrays)
            arrays.extend(data + bytes(-len(data) % _ALIGNMENT))
        return {"@": [places[data], len(data)]}

    header = json.dumps(tables, default=place_of).encode()
    header += b" " * (-(_HEADER + len(header)) % _ALIGNMENT)
    arrays[:0] = len(header).to_bytes(4, "little") + header
    arrays[:0] = MAGIC + crc32(arrays).to_bytes(4, "little")
    return arrays


def unpack(file: memoryview) -> Table:
    """The arrays are views of `file`. Raises `ValueError` if it is damaged or of another format."""
    checksum = int.from_bytes(file[_CHECKSUM:_HEADER_SIZE], "little")
    if file[:_CHECKSUM] != MAGIC or crc32(file[_HEADER_SIZE:]) != checksum:
        raise ValueError("not a whole table file of this version")
    first_array = _HEADER + int.from_bytes(file[_HEADER_SIZE:_HEADER], "little")

    def with_arrays(table: Table) -> Table | memoryview:
        if "@" not in table:
            return table
        offset, size = table["@"]
        return file[first_array + offset : first_array + offset + size]

    try:
        return {**json.loads(bytes(file[_HEADER:first_array]), object_hook=with_arrays)}
    except (TypeError, RecursionError):
        raise ValueError("the header of the table file holds no tables") from None
