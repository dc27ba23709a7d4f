"""How each pre-tokenizer cuts one piece. Empty pieces vanish."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import assert_never

from isotok.reference.matching import matcher
from isotok.reference.normalizers import in_byte_symbols
from isotok.reference.pieces import Piece, Span, find
from isotok.spec import pre_tokenizers as spec
from isotok.spec.patterns import Pattern
from isotok.spec.patterns.builtin import BYTE_LEVEL
from isotok.spec.patterns.tree import Alternation, Chars, Repeat
from isotok.unicode import charset_named, scripts


def pre_tokenize(step: spec.PreTokenizer | None, piece: Piece) -> list[Piece]:
    text = piece.text
    match step:
        case None:
            return [piece]
        case spec.Split(pattern, behavior, invert):
            return split(piece, find(pattern, text), behavior, invert)
        case spec.ByteLevel():
            return _byte_level(step, piece)
        case spec.Metaspace():
            return _metaspace(step, piece)
        case spec.WhitespaceSplit():
            return split(piece, _members("whitespace", text), "Removed")
        case spec.Whitespace():
            return split(piece, _run_finder()(text), "Removed", invert=True)
        case spec.BertPreTokenizer():
            return pre_tokenize(spec.Sequence((spec.WhitespaceSplit(), spec.Punctuation())), piece)
        case spec.Punctuation(behavior):
            return split(piece, _members("punctuation", text), behavior)
        case spec.Digits(individual):
            return split(
                piece, _members("numeric", text), "Isolated" if individual else "Contiguous"
            )
        case spec.CharDelimiterSplit(delimiter):
            return split(piece, find(Pattern(delimiter, is_regex=False), text), "Removed")
        case spec.FixedLength(length):
            return _cut_before(piece, range(0, len(text), length))
        case spec.UnicodeScripts():
            return _cut_before(piece, _script_changes(text))
        case spec.Sequence(steps):
            pieces = [piece]
            for inner in steps:
                pieces = [part for whole in pieces for part in pre_tokenize(inner, whole)]
            return pieces
        case _:
            assert_never(step)


def split(
    piece: Piece, matches: Iterable[Span], behavior: spec.Behavior, invert: bool = False
) -> list[Piece]:
    """Label the text as matches and gaps, then drop or join them. Empty matches count."""
    kept: list[Span] = []
    previous = None
    for start, stop, matched in _labelled(matches, len(piece.text)):
        matched ^= invert
        if _joins(behavior, previous, matched):
            kept[-1] = kept[-1][0], stop
        elif not (matched and behavior == "Removed"):
            kept.append((start, stop))
        previous = matched
    return [piece.cut(start, stop) for start, stop in kept if start < stop]


def _labelled(matches: Iterable[Span], length: int) -> Iterator[tuple[int, int, bool]]:
    done = 0
    for start, stop in matches:
        if done < start:
            yield done, start, False
        yield start, stop, True
        done = stop
    if done < length:
        yield done, length, False


def _joins(behavior: spec.Behavior, left_matched: bool | None, right_matched: bool) -> bool:
    match behavior:
        case "MergedWithPrevious":
            return (left_matched, right_matched) == (False, True)
        case "MergedWithNext":
            return (left_matched, right_matched) == (True, False)
        case "Contiguous":
            return left_matched == right_matched
        case _:
            return False


def _byte_level(step: spec.ByteLevel, piece: Piece) -> list[Piece]:
    if step.add_prefix_space and not piece.text.startswith(" "):
        piece = piece.prepended(" ")
    pieces = split(piece, find(BYTE_LEVEL, piece.text), "Isolated") if step.use_regex else [piece]
    return [in_byte_symbols(part) for part in pieces]


def _metaspace(step: spec.Metaspace, piece: Piece) -> list[Piece]:
    piece = piece.replaced(Pattern(" ", is_regex=False), step.replacement)
    wanted = step.prepend_scheme == "always" or (
        step.prepend_scheme == "first" and not piece.origin
    )
    if wanted and not piece.text.startswith(step.replacement):
        piece = piece.prepended(step.replacement)
    if not step.split:
        return [piece]
    marks = find(Pattern(step.replacement, is_regex=False), piece.text)
    return split(piece, marks, "MergedWithNext")


def _cut_before(piece: Piece, starts: Iterable[int]) -> list[Piece]:
    """What precedes the first start is dropped."""
    return [piece.cut(start, stop) for start, stop in pairwise([*starts, len(piece.text)])]


def _members(charset: str, text: str) -> list[Span]:
    members = charset_named(charset)
    return [(index, index + 1) for index, char in enumerate(text) if ord(char) in members]


@cache
def _run_finder() -> Callable[[str], list[Span]]:
    word = charset_named("word")
    other = ~(word | charset_named("whitespace"))
    return matcher(Alternation((Repeat(Chars(word), 1, None), Repeat(Chars(other), 1, None))))


def _script_changes(text: str) -> Iterator[int]:
    current = None
    for index, char in enumerate(text):
        script = _script_of(char)
        if script is not None and script != current:
            yield index
            current = script


@lru_cache(maxsize=4096)
def _script_of(char: str) -> int | None:
    return next((index for index, script in enumerate(scripts()) if ord(char) in script), None)
