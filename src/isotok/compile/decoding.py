"""The decoders as edits of single tokens: see src/kernel/calls/decoder.hpp.

The kernel runs: edits, ByteFallback, more edits, and Fuse or ByteLevel, each of them optional.
What follows acts on one string, and is left in `finish` for the methods of `str`.
"""

from collections.abc import Iterator

import numpy as np

from isotok import _kernel
from isotok.compile.tables import LeftToPython, Strings, Table
from isotok.compile.vocabulary import Vocabulary
from isotok.reference.decoders import CLEANUP, byte_of
from isotok.spec import decoders

# A bit for each place of a token.
_MIDDLE, _FIRST, _LAST, _ONLY = 1, 2, 4, 8
_ANYWHERE = _MIDDLE | _FIRST | _LAST | _ONLY
_UNUSED, _SPECIAL, _BYTE = 1, 2, 4
_MOST_STRIPPED = 16


def decoder(node: decoders.Decoder | None, vocabulary: Vocabulary) -> Table:
    chain = list(_flattened(node))
    joiners = (
        i for i, step in enumerate(chain) if isinstance(step, decoders.Fuse | decoders.ByteLevel)
    )
    joint = next(joiners, len(chain))
    by_token, after = chain[:joint], chain[joint + 1 :]
    in_bytes = decoders.ByteLevel() in chain[joint : joint + 1]
    if in_bytes and by_token:
        raise LeftToPython("another decoder comes before ByteLevel")

    strings, flags = _tokens(vocabulary, in_bytes)
    if decoders.ByteFallback() in by_token:
        place = by_token.index(decoders.ByteFallback())
        early, by_token = _edits(by_token[:place]), by_token[place + 1 :]
        if any(edit["places"] != _ANYWHERE for edit in early):
            raise LeftToPython("a decoder before ByteFallback depends on the token's place")
        strings = _edited(strings, early)
        for id in np.flatnonzero(
            (strings.sizes == 6) & (strings.data[strings.bounds[:-1]] == ord("<"))
        ):
            if (byte := byte_of(strings[int(id)].decode())) is not None:
                flags[id] |= _BYTE | byte << 8
    # Without a decoder, spaces join the tokens. No token starts with the byte FF.
    edits = _edits(by_token) if node else [_edit(b"\xff", " ", _MIDDLE | _LAST, joins=True)]
    return {
        "edits": edits,
        "unedited": strings.table(),
        "middle": _edited(strings, edits).table(),
        "flags": flags,
        "finish": [edit for edit in _edits(after) if edit["places"] & _ONLY],
    }


def _flattened(node: decoders.Decoder | None) -> Iterator[decoders.Decoder]:
    if isinstance(node, decoders.Sequence):
        for inner in node.decoders:
            yield from _flattened(inner)
    elif node:
        yield node


def _tokens(vocabulary: Vocabulary, in_bytes: bool) -> tuple[Strings, np.ndarray]:
    """A token is special by its string, not its id."""
    tokens, used = list(vocabulary.tokens), vocabulary.in_model.copy()
    for text, token in vocabulary.added:
        tokens[vocabulary.place(token.id)], used[token.id] = text, True
    special = {token.content for token in vocabulary.spec.added_tokens if token.special}
    is_special = np.fromiter(map(special.__contains__, tokens), bool, len(tokens))
    flags = ~used * np.uint16(_UNUSED)
    flags[vocabulary.ids[is_special]] |= _SPECIAL
    if tokens == vocabulary.tokens:
        return vocabulary.as_bytes[0] if in_bytes else vocabulary.strings, flags
    strings = Strings.of_symbols(tokens)[0] if in_bytes else Strings.of(tokens)
    return vocabulary.by_id(strings), flags


def _edited(strings: Strings, edits: list[Table]) -> Strings:
    if not edits:
        return strings
    data, bounds = _kernel.edit_tokens({"edits": edits}, strings.table())
    return Strings.of_buffers(data, np.frombuffer(bounds, np.uint32))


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
