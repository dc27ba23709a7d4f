"""RWKV World: the longest token that the remaining bytes start with, again and again.

That is WordPiece over byte symbols, with no prefix and no limit on length.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

from isotok.formats.byte_level import Entries, byte_level_spec
from isotok.formats.file import File, Opened
from isotok.spec import Spec
from isotok.spec.models import WordPiece
from isotok.spec.patterns import Pattern
from isotok.spec.pre_tokenizers import Split
from isotok.spec.problems import below, shown

Entry: TypeAlias = tuple[bytes, int, int | str]  # a token, its id and its place

_LARGEST_ID = 2**16 - 1
_RESERVED = ""  # the token of id 0: no text gives it, and it decodes to nothing
_BLANKS = b"\t\n\r "
_NO_LIMIT = 2**31 - 1
_ESCAPE = r"""\\[\\'"abfnrtvxuU0-7]"""
_LITERAL = rf"""b?(?:'(?:[^'\\]|{_ESCAPE})*+'|"(?:[^"\\]|{_ESCAPE})*+")"""
_LINE = re.compile(rf"([0-9]{{1,10}}) +({_LITERAL}) +([0-9]{{1,10}})")
_SHAPE = "an id, a string or bytes literal, and its length in bytes"


def read(file: File) -> Opened:
    file = file.read_as("RWKV World vocabulary")
    is_json = file.data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    entries, tokens = Entries(file), []
    for token, token_id, place in _json_entries(file) if is_json else _text_entries(file):
        if fault := _fault(token, token_id):
            raise file.error_at(place, fault)
        entries.add(token, token_id, place)
        tokens.append(token)
    model = WordPiece({_RESERVED: 0} | entries.complete(), _RESERVED, "", _NO_LIMIT)

    def for_saving(spec: Spec) -> Spec:
        split = byte_level_spec(model, _harmless_split(tokens)).pre_tokenizer
        return replace(spec, pre_tokenizer=split)

    return Opened(byte_level_spec(model, None), refuses_unknown_ids=True, for_saving=for_saving)


def _fault(token: bytes, token_id: int) -> str | None:
    if not 1 <= token_id <= _LARGEST_ID:
        return f"found the id {token_id}; 0 is reserved, and ids fit 16 bits (1 to {_LARGEST_ID:,})"
    if not token:
        return "the token is empty"
    if len(token) == 1 and token_id != token[0] + 1:
        return f"the byte 0x{token[0]:02X} has the id {token_id}; expected its value plus 1"
    return None


def _text_entries(file: File) -> Iterator[Entry]:
    for number, line in file.filled_lines():
        found = _LINE.fullmatch(line)
        token = _literal_bytes(found[2]) if found else None
        if not found or token is None or len(token) != int(found[3]):
            raise file.misread(number, line, _SHAPE)
        yield token, int(found[1]), number


def _literal_bytes(literal: str) -> bytes | None:
    """`literal` is one quoted string, so nothing in it is ever run."""
    if literal[0] != "b" and "\\" not in literal:
        return literal[1:-1].encode()
    try:
        value = ast.literal_eval(literal)
        return value if isinstance(value, bytes) else str.encode(value)
    except (SyntaxError, ValueError):
        return None


def _json_entries(file: File) -> Iterator[Entry]:
    for key, value in file.json_object().items():
        pointer = below("", key)
        if not re.fullmatch("[0-9]{1,10}", key):
            raise file.error(f"found the key {shown(key)}; expected an id", pointer)
        if isinstance(value, str):
            yield value.encode(), int(key), pointer
        elif isinstance(value, list) and all(type(b) is int and 0 <= b < 256 for b in value):
            yield bytes(value), int(key), pointer
        else:
            raise file.error(f"found {shown(value)}; expected a string or a list of bytes", pointer)


def _harmless_split(tokens: list[bytes]) -> Split:
    """Cut between bytes that no token has side by side, which cannot change a longest match.

    The kernel is faster without, but WordPiece in `tokenizers` takes cubic time in the length of a
    piece. An *opener* is a character whose first byte follows nothing but blanks in any token.
    A cut comes before each opener that does not follow a blank.
    """
    inner = {right for token in tokens for left, right in pairwise(token) if left not in _BLANKS}
    ascii_openers = (rf"\x{byte:02X}" for byte in range(0x80) if byte not in inner)
    wide_openers = (  # of three bytes, which is where scripts without spaces are
        rf"\u{high:X}000-\u{high:X}FFF" for high in range(1, 16) if 0xE0 | high not in inner
    )
    blank, opener = r"\t\n\r ", "".join([*ascii_openers, *wide_openers])
    first = f"[{blank}]+[^{blank}]?|[^{blank}]"
    later = [f"[^{blank}{opener}]"]
    if inner_blanks := "".join(rf"\x{byte:02X}" for byte in _BLANKS if byte in inner):
        later.append(f"[{inner_blanks}][{blank}]*[^{blank}]?")
    return Split(Pattern(f"(?:{first})(?:{'|'.join(later)})*", is_regex=True), "Isolated")
