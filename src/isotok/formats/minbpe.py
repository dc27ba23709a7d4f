"""minbpe's .model: a version, a pattern, the special tokens, then two ids for each merge."""

import re

from isotok.formats.byte_level import Entries, byte_level_spec, matches_of, with_specials
from isotok.formats.dialect import PatternError, translated
from isotok.formats.file import File, Opened
from isotok.spec.models import BPE, Merges
from isotok.unicode.byte_symbols import to_symbols

_VERSION = "minbpe v1"
_COUNT = re.compile(r"[0-9]{1,7}")
_SPECIAL = re.compile(r"(\S+)\s+([0-9]{1,10})")
_MERGE = re.compile(r"([0-9]{1,10})\s+([0-9]{1,10})")


def read(file: File) -> Opened:
    file = file.read_as("minbpe model")
    (start, version), *lines = file.filled_lines()
    if version != _VERSION:
        raise file.misread(start, version, repr(_VERSION))
    if not file.data.rstrip(b" \t").endswith(b"\n"):  # half a number would pass for another id
        number, line = lines[-1] if lines else (start, version)
        raise file.misread(number, line, "a line end after it")
    has_pattern = bool(lines) and lines[0][0] == start + 1
    try:
        split = matches_of(translated(lines.pop(0)[1], python=True)) if has_pattern else None
    except PatternError as error:
        raise file.error_at(start + 1, f"its pattern cannot be run exactly: {error}") from None

    count = int(_parsed(file, lines, 0, _COUNT, "the number of special tokens")[0])
    specials = [
        _parsed(file, lines, index, _SPECIAL, "a special token, a space and its id")
        for index in range(1, count + 1)
    ]
    model, idle = _model(file, lines[count + 1 :])
    numbered = [(found[1], int(found[2])) for found in specials]
    spec = with_specials(byte_level_spec(model, split), numbered, file)
    warning = "line {:,} merges an id that no token has, so it never applies"
    return Opened(spec, caveats=tuple(map(warning.format, idle[:1])))


def _model(file: File, lines: list[tuple[int, str]]) -> tuple[BPE, list[int]]:
    """Also the lines whose merge names no token. Some ports write such; each uses up an id."""
    tokens = {byte: bytes([byte]) for byte in range(256)}
    entries = Entries(file)
    for byte, token in tokens.items():
        entries.add(token, byte, 0)
    left, right, idle = [], [], []
    for index, (number, line) in enumerate(lines):
        token_id = 256 + index
        expected = f"two ids below {token_id}"
        pair = [int(part) for part in _parsed(file, lines, index, _MERGE, expected).groups()]
        if any(token_id <= part < 256 + len(lines) for part in pair):
            raise file.misread(number, line, expected)
        if not all(part in tokens for part in pair):
            entries.add(b"<unused_%d>" % token_id, token_id, number)
            idle.append(number)
            continue
        first, second = tokens[pair[0]], tokens[pair[1]]
        entries.add(first + second, token_id, number)
        tokens[token_id] = first + second
        left.append(to_symbols(first))
        right.append(to_symbols(second))
    return BPE(entries.vocab, Merges(left, right)), idle


def _parsed(
    file: File, lines: list[tuple[int, str]], index: int, shape: re.Pattern[str], expected: str
) -> re.Match[str]:
    if index >= len(lines):
        raise file.error_at(len(file.lines()) + 1, f"the file is cut off; expected {expected}")
    if not (found := shape.fullmatch(lines[index][1])):
        raise file.misread(*lines[index], expected)
    return found
