"""What each decoder does to a list of token strings."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import assert_never

from isotok.reference.pieces import Piece
from isotok.spec import decoders as spec
from isotok.unicode.byte_symbols import from_symbols

# Rust's number parser also takes a plus sign.
_BYTE_TOKEN = re.compile("<0x[0-9A-Fa-f+][0-9A-Fa-f]>")
CLEANUP = (
    (" .", "."), (" ?", "?"), (" !", "!"), (" ,", ","), (" ' ", "'"), (" n't", "n't"),
    (" 'm", "'m"), (" do not", " don't"), (" 's", "'s"), (" 've", "'ve"), (" 're", "'re"),
)  # fmt: skip


def decode(decoder: spec.Decoder | None, tokens: list[str]) -> str:
    return " ".join(tokens) if decoder is None else "".join(run(decoder, tokens))


def run(step: spec.Decoder, tokens: list[str]) -> list[str]:
    match step:
        case spec.ByteLevel():
            data = b"".join(from_symbols(token) or token.encode() for token in tokens)
            return [data.decode(errors="replace")]
        case spec.ByteFallback():
            return list(_byte_fallback(tokens))
        case spec.Metaspace(mark, scheme):
            first = " " if scheme == "never" else ""
            return [token.replace(mark, " " if i else first) for i, token in enumerate(tokens)]
        case spec.WordPiece(prefix, cleanup):
            rest = [t.removeprefix(prefix) if t.startswith(prefix) else " " + t for t in tokens[1:]]
            return [_cleaned(token) if cleanup else token for token in tokens[:1] + rest]
        case spec.BPEDecoder(suffix):
            last = len(tokens) - 1
            return [
                token.replace(suffix, " " if i < last else "") for i, token in enumerate(tokens)
            ]
        case spec.CTC():
            return list(filter(None, (_ctc(step, token) for token, _ in groupby(tokens))))
        case spec.Strip():
            return [_stripped(step, token) for token in tokens]
        case spec.Replace(pattern, content):
            return [Piece.of(token).replaced(pattern, content).text for token in tokens]
        case spec.Fuse():
            return ["".join(tokens)]
        case spec.Sequence(steps):
            for inner in steps:
                tokens = run(inner, tokens)
            return tokens
        case _:
            assert_never(step)


def in_order(decoder: spec.Decoder | None) -> Iterator[spec.Decoder]:
    """Its steps, with every Sequence opened."""
    if isinstance(decoder, spec.Sequence):
        for inner in decoder.decoders:
            yield from in_order(inner)
    elif decoder:
        yield decoder


def goes_by_character(step: spec.Decoder) -> bool:
    """Is what it makes of a token just what it makes of each of the token's characters?"""
    if isinstance(step, spec.Replace):
        return len(step.pattern.source) == 1 and not step.pattern.is_regex
    return isinstance(step, spec.Metaspace)


def byte_of(token: str) -> int | None:
    """The byte that ByteFallback reads in a token such as `<0x41>`."""
    return int(token[3:5], 16) if _BYTE_TOKEN.fullmatch(token) else None


def _byte_fallback(tokens: list[str]) -> Iterator[str]:
    for are_text, group in groupby(tokens, key=lambda token: byte_of(token) is None):
        if are_text:
            yield from group
            continue
        data = bytes(byte for byte in map(byte_of, group) if byte is not None)
        try:
            yield data.decode()
        except UnicodeDecodeError:
            yield from "\ufffd" * len(data)


def _cleaned(token: str) -> str:
    for old, new in CLEANUP:
        token = token.replace(old, new)
    return token


def _ctc(step: spec.CTC, token: str) -> str:
    token = token.replace(step.pad_token, "")
    return _cleaned(token).replace(step.word_delimiter_token, " ") if step.cleanup else token


def _stripped(step: spec.Strip, token: str) -> str:
    if not token.strip(step.content) and step.stop and step.start + step.stop > len(token):
        raise ValueError(
            f"the Strip decoder would remove more than all of the token {token!r}; "
            "`tokenizers` panics on this"
        )
    start = min(step.start, len(token) - len(token.lstrip(step.content)))
    stop = max(len(token) - step.stop, len(token.rstrip(step.content)))
    return token[start:stop]
