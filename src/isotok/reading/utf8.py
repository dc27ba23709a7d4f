"""Say what is wrong with bytes that are not UTF-8. No other encoding is ever tried."""

import codecs
import re

_WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE
_STREWN_NULS = re.compile(rb"\A\0|\0[^\0]+\0")  # and not those that pad a text
_ENOUGH_LINES = 8


def require_text(head: bytes) -> None:
    """Refuse a file whose start shows that all of it, and not just a row, is something else."""
    remedy = "save it as UTF-8"
    if head.startswith(_WIDE_MARKS):
        raise ValueError(f"line 1: invalid UTF-8: the file is marked as UTF-16 or UTF-32; {remedy}")
    if b"\0" not in head and _is_valid(head):
        return
    lines = [line for line in head.splitlines() if line.strip()]
    wrong = sum(1 for line in lines if _STREWN_NULS.search(line) or not _is_valid(line))
    if 2 * wrong <= len(lines):
        return
    if b"\0" in head:
        raise ValueError(f"not UTF-8 text: it has NUL bytes, like UTF-16 or binary data; {remedy}")
    if len(lines) >= _ENOUGH_LINES:
        raise ValueError(f"invalid UTF-8 in {wrong:,} of its first {len(lines):,} lines; {remedy}")


def _is_valid(data: bytes) -> bool:
    """It may end inside a character."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data)
    except UnicodeDecodeError:
        return False
    return True
