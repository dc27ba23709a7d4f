"""tiktoken's rank files: a token in base64 and its rank on each line.

The pattern and the special tokens are not in the file. They come from the config or the companion,
under the names that `tiktoken.Encoding` gives them.
"""

import re
from base64 import b64decode

from isotok.formats.byte_level import (
    Entries,
    byte_level_spec,
    matches_of,
    ranked_bpe,
    with_specials,
)
from isotok.formats.dialect import PatternError, translated
from isotok.formats.file import File, Opened
from isotok.spec.models import BPE
from isotok.spec.patterns import Pattern
from isotok.spec.problems import shown

FORMAT = "tiktoken rank file"
PATTERN, SPECIALS = "pat_str", "special_tokens"
# A lone `=` is the empty token, which some files have.
BASE64 = r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?|="
_LINE = re.compile(rf"({BASE64})[ \t]+([0-9]{{1,10}})")


def read(file: File) -> Opened:
    model = read_model(file)
    origin, stated = file.read_as(FORMAT), dict(file.config)
    if PATTERN not in stated and file.companion:
        origin = file.companion.read_as("pattern file for tiktoken")
        stated = origin.json_object() | stated
    if PATTERN not in stated:
        raise origin.error(
            "ranks need the pattern that splits the text; give it with `isotok convert --pattern`, "
            f'or as "{PATTERN}" in config= or in a pattern.json beside the file'
        )
    spec = byte_level_spec(model, matches_of(pattern_of(stated[PATTERN], origin, f"/{PATTERN}")))
    specials = stated.get(SPECIALS, {})
    if not isinstance(specials, dict):
        raise origin.error(f"found {shown(specials)}; expected ids by token", f"/{SPECIALS}")
    return Opened(with_specials(spec, specials.items(), origin))


def read_model(file: File) -> BPE:
    file = file.read_as(FORMAT)
    entries = Entries(file)
    for number, line in file.filled_lines():
        if not (found := _LINE.fullmatch(line)):
            raise file.misread(number, line, "a token in base64, a space and its rank")
        entries.add(b64decode(found[1].strip("=") + "=="), int(found[2]), number)
    return ranked_bpe(entries.complete())


def pattern_of(source: object, file: File, pointer: str) -> Pattern:
    if not isinstance(source, str) or not source:
        raise file.error(f"found {shown(source)}; expected a pattern", pointer)
    try:
        return translated(source)
    except PatternError as error:
        raise file.error(f"its pattern cannot be run exactly: {error}", pointer) from None
