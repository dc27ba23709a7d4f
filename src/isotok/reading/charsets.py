"""A web page that states its encoding. Only chunking reads one that is not UTF-8."""

import codecs
import re
from contextlib import suppress

SUFFIXES = ".html", ".htm", ".xhtml"
_STATED = re.compile(
    rb"""<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w:.-]+)""", re.IGNORECASE
)
_SEARCHED = 2**13  # bytes
# What browsers read for a name, by Python's name for it. Any other is not one of the web's.
_AS_IN_BROWSERS = {"ascii": "cp1252", "iso8859-1": "cp1252", "iso8859-9": "cp1254"}
_AS_IN_BROWSERS |= {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
_AS_STATED = "cp", "iso8859-", "koi8-", "mac-", "gb18030", "big5", "euc_jp", "tis-620"


def as_utf8(page: bytes) -> bytes:
    """It stays as it is if it is UTF-8 whatever it states, or is not what it states."""
    if page.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _recoded(page, "utf-16")
    if (stated := _STATED.search(page, 0, _SEARCHED)) and not _is_utf8(page):
        with suppress(LookupError):
            name = codecs.lookup(stated[1].decode()).name
            if name in _AS_IN_BROWSERS or name.startswith(_AS_STATED):
                return _recoded(page, _AS_IN_BROWSERS.get(name, name))
    return page


def _recoded(page: bytes, encoding: str) -> bytes:
    with suppress(UnicodeError):
        return page.decode(encoding).encode()
    return page


def _is_utf8(page: bytes) -> bool:
    with suppress(UnicodeError):
        return bool(page.decode())
    return False
