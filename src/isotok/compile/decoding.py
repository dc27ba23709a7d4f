"""The decoders as edits of single tokens and of the joined text: see src/kernel/decode.

The kernel runs: edits, ByteFallback, more edits, Fuse or ByteLevel, and edits of the one text, each
of them optional.
"""

from collections.abc import Callable

import numpy as np

from isotok.compile.charmap import CharMap
from isotok.compile.tables import NO_ID, LeftToPython, Table, code_points, u32
from isotok.reference import text_fixes
from isotok.reference.decoders import CLEANUP, goes_by_character, in_order
from isotok.spec import decoders
from isotok.spec.finishing import Finishing
from isotok.unicode.byte_symbols import SYMBOLS

# A bit for each place of a token.
_MIDDLE, _FIRST, _LAST, _ONLY = 1, 2, 4, 8
_ANYWHERE = _MIDDLE | _FIRST | _LAST | _ONLY
_REPLACE, _STRIP_START, _TRIM, _DROP_STAMPS = range(4)  # the kernel's `TextEdit::Kind`
_MOST_STRIPPED = 16
_TWO_PLANES = 0x20000  # no space or digit lies past them


def decoder(node: decoders.Decoder | None) -> Table:
    chain = list(in_order(node))
    joiners = decoders.Fuse | decoders.ByteLevel
    joint = next((i for i, step in enumerate(chain) if isinstance(step, joiners)), len(chain))
    by_token, after = chain[:joint], chain[joint + 1 :]
    in_bytes = decoders.ByteLevel() in chain[joint : joint + 1]
    if in_bytes and by_token:
        raise LeftToPython("another decoder comes before ByteLevel")

    early, has_byte_fallback = [], decoders.ByteFallback() in by_token
    if has_byte_fallback:
        place = by_token.index(decoders.ByteFallback())
        early, by_token = _edits(by_token[:place]), by_token[place + 1 :]
        if any(edit["places"] != _ANYWHERE for edit in early):
            raise LeftToPython("a decoder before ByteFallback depends on the token's place")
    byte_of_symbol = np.full(ord(max(SYMBOLS)) + 1, -1, np.int16)
    byte_of_symbol[code_points(SYMBOLS)] = np.arange(256)
    # Without a decoder, spaces join the tokens. No token starts with the byte FF.
    return {
        "early": early,
        "has_byte_fallback": has_byte_fallback,
        "has_eager_bytes": all(map(goes_by_character, by_token)),
        "late": _edits(by_token) if node else [_edit(b"\xff", " ", _MIDDLE | _LAST, joins=True)],
        "is_spaced": node is None,
        "byte_of_symbol": byte_of_symbol if in_bytes else b"",
        "joined": [
            _text_edit(_STRIP_START if edit["joins"] else _REPLACE, edit["old"], edit["new"])
            for edit in _edits(after)
            if edit["places"] & _ONLY
        ],
    }


def finishing_table(finishing: Finishing) -> Table:
    return {
        "prompt_bounds": u32(finishing.prompt_bounds),
        "groups_ids": finishing.groups_ids,
        "blank_id": NO_ID if finishing.blank_id is None else finishing.blank_id,
        "refuses_unknown_ids": finishing.refuses_unknown_ids,
        "clean_up": [_text_edit(_REPLACE, old, old.strip()) for old in text_fixes.SPACED],
        "fixes": [edit for name in finishing.text_fixes for edit in _fix(name)],
    }


def _fix(name: str) -> list[Table]:
    if name == "word_ends":
        return [_text_edit(_REPLACE, text_fixes.WORD_END, " "), _on_members(_TRIM, str.isspace)]
    return [_on_members(_DROP_STAMPS, str.isdecimal)]


def _on_members(kind: int, is_member: Callable[[str], bool]) -> Table:
    """`transformers` does these fixes in Python, so Python says which characters count."""
    members = map(ord, filter(is_member, map(chr, range(_TWO_PLANES))))
    return {**_text_edit(kind, "", ""), "members": CharMap.of_chars(members).table(np.uint8)}


def _text_edit(kind: int, old: str, new: str) -> Table:
    return {"kind": kind, "old": old, "new": new}


def _edits(chain: list[decoders.Decoder]) -> list[Table]:
    return [edit for step in chain for edit in _edits_of(step)]


def _edits_of(step: decoders.Decoder) -> list[Table]:
    match step:
        case decoders.Metaspace(mark, "never"):
            return [_edit(mark, " ")]
        case decoders.Metaspace(mark):
            return [_edit(mark, "", _FIRST | _ONLY), _edit(mark, " ", _MIDDLE | _LAST)]
        case decoders.BPEDecoder(suffix) if suffix:
            return [_edit(suffix, "", _LAST | _ONLY), _edit(suffix, " ", _FIRST | _MIDDLE)]
        case decoders.WordPiece(prefix, cleanup):
            cleaning = [_edit(old, new) for old, new in CLEANUP if cleanup]
            return [_edit(prefix, " ", _MIDDLE | _LAST, joins=True), *cleaning]
        case decoders.Strip(content, start, 0) if start <= _MOST_STRIPPED:
            return [_edit(content, "", joins=True)] * start
        case decoders.Replace(pattern, content) if pattern.source and not pattern.is_regex:
            return [_edit(pattern.source, content)]
    raise LeftToPython(f"the kernel has no such {type(step).__name__}, or not in this place")


def _edit(old: str | bytes, new: str, places: int = _ANYWHERE, joins: bool = False) -> Table:
    return {"old": old, "new": new, "places": places, "joins": joins}
