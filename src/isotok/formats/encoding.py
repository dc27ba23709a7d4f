"""A `tiktoken.Encoding` as the rank file and the pattern file that would hold it.

The facts come from its methods where there is one: the dictionaries that it was made from may have
changed since. tiktoken is never imported, as whoever has an Encoding has done that.
"""

import json
import re
import sys
from array import array
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from inspect import unwrap
from itertools import accumulate
from typing import Any

from isotok.formats import tiktoken as rank_file
from isotok.formats.dialect import translated
from isotok.formats.file import File
from isotok.source import Source, files
from isotok.spec.patterns.tree import Chars, can_be_empty
from isotok.spec.problems import shown
from isotok.unicode.charset import CODE_SPACE, CharSet

_ESCAPE = re.compile(r"\\(?:(?P<class>[pP](?:\{\w+\}|[A-Z])|[dDsSwW])|.)")
_SCALARS = CharSet((0, 0xD800, 0xE000, CODE_SPACE))


def source_of(encoding: Any, special_ids: Mapping[str, int]) -> Source:
    """Raises `SpecError` for a pattern that cannot be run exactly."""
    stated = {rank_file.PATTERN: _pattern(encoding), rank_file.SPECIALS: special_ids}
    rank = _own("encode_single_token")
    lines = [
        b"%b %d\n" % (b64encode(token) or b"=", rank(encoding, token))
        for token in _own("token_byte_values")(encoding)
    ]
    contents = {files.OTHER_FORMAT: b"".join(lines), files.COMPANION: json.dumps(stated).encode()}
    paths = dict.fromkeys((files.TOKENIZER, *contents), _origin(encoding).path)
    return Source(str(encoding.name), contents, paths, as_written=True)


def special_ids_of(encoding: Any) -> dict[str, int]:
    """Of tokens that share an id, only the first. Raises `SpecError` if one cannot be matched."""
    if not any(kind.__module__ == "tiktoken.core" for kind in type(encoding).__mro__):
        raise TypeError(
            "expected a tiktoken.Encoding, such as tiktoken.get_encoding('o200k_base'); "
            f"found {type(encoding).__name__}"
        )
    _pattern(encoding)  # tiktoken would panic below on some of those that this refuses
    encode, tokens = _own("encode"), dict[int, str]()
    for token, token_id in encoding._special_tokens.items():
        # Where one starts with another, isotok takes the longer, and tiktoken may not.
        starts = set(accumulate(token))
        if encode(encoding, token, allowed_special=starts, disallowed_special=()) != [token_id]:
            problem = f"tiktoken itself does not give the special token {shown(token)} its id"
            raise _origin(encoding).error(problem, f"/{rank_file.SPECIALS}")
        tokens.setdefault(token_id, token)
    return {token: token_id for token_id, token in sorted(tokens.items())}


def _origin(encoding: Any) -> File:
    return File(f"{encoding.name}.tiktoken", b"", format="tiktoken encoding")


def _own(method: str) -> Any:
    """tiktoken's own function, whatever a subclass or a patch has put over it."""
    return unwrap(getattr(sys.modules["tiktoken"].Encoding, method))


def _pattern(encoding: Any) -> str:
    origin, pointer = _origin(encoding), f"/{rank_file.PATTERN}"
    if can_be_empty(rank_file.pattern_of(encoding._pat_str, origin, pointer).tree):
        raise origin.error("its pattern can match an empty text", pointer)
    return _ESCAPE.sub(
        lambda escape: _as_in_tiktoken(escape[0]) if escape["class"] else escape[0],
        encoding._pat_str,
    )


@cache
def _as_in_tiktoken(escape: str) -> str:
    r"""A class such as `\p{L}`, corrected where this tiktoken has another version of Unicode."""
    if escape[1].isupper():
        opposite = escape[:2].lower() + escape[2:]
        corrected = _as_in_tiktoken(opposite)
        return escape if corrected == opposite else f"[^{corrected}]"
    ours = translated(escape).tree
    assert isinstance(ours, Chars)
    theirs = _matches(escape)
    if theirs == _text_of(ours.members & _SCALARS):
        return escape
    members = CharSet.of(theirs)
    too_many, too_few = (
        _listed((ours.members - members) & _SCALARS),
        _listed(members - ours.members),
    )
    kept = f"[{escape}&&[^{too_many}]]" if too_many else escape
    return f"[{kept}{too_few}]"


def _matches(escape: str) -> str:
    """tiktoken drops what its pattern does not match, and here each id is a byte."""
    ranks = {bytes([byte]): byte for byte in range(256)}
    probe = sys.modules["tiktoken"].Encoding(
        "probe", pat_str=f"{escape}+", mergeable_ranks=ranks, special_tokens={}
    )
    return bytes(_own("encode_ordinary")(probe, _text_of(_SCALARS))).decode()


def _text_of(members: CharSet) -> str:
    return "".join(_all_code_points()[start:stop] for start, stop in members.ranges())


@cache
def _all_code_points() -> str:
    return array("I", range(CODE_SPACE)).tobytes().decode("utf-32", "surrogatepass")


def _listed(members: CharSet) -> str:
    return "".join(rf"\x{{{start:X}}}-\x{{{stop - 1:X}}}" for start, stop in members.ranges())
