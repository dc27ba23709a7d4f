"""The printable character that stands for each byte in a byte-level vocabulary."""

import codecs
from itertools import count

_PRINTABLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_STAND_INS = count(0x100)
SYMBOLS = "".join(chr(byte if byte in _PRINTABLE else next(_STAND_INS)) for byte in range(256))
_BYTES = {ord(symbol): byte for byte, symbol in enumerate(SYMBOLS)}


def to_symbols(data: bytes) -> str:
    return codecs.charmap_decode(data, "strict", SYMBOLS)[0]


def from_symbols(token: str) -> bytes | None:
    """None if the token holds a character that is no byte's symbol."""
    try:
        return codecs.charmap_encode(token, "strict", _BYTES)[0]
    except UnicodeEncodeError:
        return None
