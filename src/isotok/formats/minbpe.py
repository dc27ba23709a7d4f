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
    spec = byte_level_spec(_model(file, lines[count + 1 :]), split)
    return Opened(with_specials(spec, [(found[1], int(found[2])) for found in specials], file))


def _model(file: File, lines: list[tuple[int, str]]) -> BPE:
    tokens = [bytes([byte]) for byte in range(256)]
    entries = Entries(file)
    for byte, token in enumerate(tokens):
        entries.add(token, byte, 0)
    left, right = [], []
    for index, (number, line) in enumerate(lines):
        expected = f"two ids below {len(tokens)}"
        first, second = map(int, _parsed(file, lines, index, _MERGE, expected).groups())
        if max(first, second) >= len(tokens):
            raise file.misread(number, line, expected)
        entries.add(tokens[first] + tokens[second], len(tokens), number)
        tokens.append(tokens[first] + tokens[second])
        left.append(to_symbols(tokens[first]))
        right.append(to_symbols(tokens[second]))
    return BPE(entries.vocab, Merges(left, right))


def _parsed(
    file: File, lines: list[tuple[int, str]], index: int, shape: re.Pattern[str], expected: str
) -> re.Match[str]:
    if index >= len(lines):
        raise file.error_at(len(file.lines()) + 1, f"the file is cut off; expected {expected}")
    if not (found := shape.fullmatch(lines[index][1])):
        raise file.misread(*lines[index], expected)
    return found
