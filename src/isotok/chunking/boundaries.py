"""Where a text may be cut between paragraphs, sentences or words.

A pattern that starts with `.*` finds the last place in a range with one call, scanning backwards.
"""

import re

from isotok.chunking.graphemes import ATTACHED, CONTROLS, PREPENDED
from isotok.unicode.storage import parse_charset, rows

# Unicode's Sentence_Terminal lacks the marks that end a Hebrew verse and a Tibetan sentence.
_TERMINALS = "".join(map(chr, parse_charset(rows("properties")["sentenceterminal sterm"]))) + "׃།"
_STOPS = ".!?…․"  # these end a sentence only before whitespace
_WIDE_STOPS = "".join(mark for mark in _TERMINALS if mark not in _STOPS)
_WIDE_PAUSES = "，、；：､"
_WORD_MARKS = "\u200b་"  # what Khmer, Thai and Tibetan put between words or syllables
_CLOSERS = "\"'’”»)\\]」』）】》〉"
_UNSPACED = "\u3041-\u30ff\u3400-\u9fff"  # kana and ideographs

_NO_ABBREVIATION = r"(?<!\.[A-Za-z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs)\.)(?<!\bMrs\.)"
_LAST_OF_SENTENCE = f"[{_STOPS}{_WIDE_STOPS}{_CLOSERS}]"
# A class is slow if it lists characters beyond U+FFFF, so they are only looked for where one is.
_BASIC_STOPS = "".join(mark for mark in _WIDE_STOPS if mark <= "\uffff")
_MAYBE_WIDE = f"{_BASIC_STOPS}\U00010000-\U0001ffff"
_NO_NUMBER = r"(?!(?<=\d[．﹒։])\d)"
_AFTER_WIDE = f"{_NO_NUMBER}[{_CLOSERS}]*(?=[^{_CLOSERS}{_WIDE_STOPS}{_WIDE_PAUSES}])"
_AFTER_STOP = rf"(?<=[{_STOPS}]){_NO_ABBREVIATION}[{_CLOSERS}]*(?=\s)"
_WORD_END = rf"\S(?=\s)|[{_WORD_MARKS}](?=.)|[{_WIDE_STOPS}{_WIDE_PAUSES}]{_AFTER_WIDE}"

_BEST_FIRST = (
    r"\n(?=[^\S\n]*\n)",
    # Where paragraphs have no blank line between them, a line ends with a sentence.
    rf"\n(?:(?<={_LAST_OF_SENTENCE}\n)|(?<={_LAST_OF_SENTENCE}\r\n))",
    rf"[{_STOPS}{_MAYBE_WIDE}](?:(?<=[{_WIDE_STOPS}]){_AFTER_WIDE}|{_AFTER_STOP})",
    r"\n",
    f"[{_WIDE_PAUSES}]{_AFTER_WIDE}",
    f"(?:{_WORD_END})",
)

# Called with a text and a range, it ends at the last cut of the best kind, or in whitespace after
# it. The range must include the character after the cut. The cut may be in a grapheme.
best_cut = re.compile("(?s)" + "|".join(f".*{kind}" for kind in _BEST_FIRST)).match
# Each splits a text at all cuts of one kind, but once at a run of blank lines. Every second piece
# is the mark before a cut.
SPLITTERS = [re.compile(f"(?s)({kind})").split for kind in (r"\n[^\S\n]*+\n\s*", *_BEST_FIRST[1:])]
next_visible = re.compile(r"\S").search
_last_word_end = re.compile(f"(?s).*(?:{_WORD_END})").match
_word_ends = re.compile(f"(?s){_WORD_END}").finditer
_word_starts = re.compile(
    rf"(?<=\s)\S|(?<=[{_WORD_MARKS}{_WIDE_STOPS}{_WIDE_PAUSES}])[^\s{_CLOSERS}]|[{_UNSPACED}]"
).finditer
_SHORT_REST = 12  # characters of a line; a table's row may have more
_rest_after_sentence = re.compile(
    rf"(?<={_LAST_OF_SENTENCE})(?=[^\S\n]*(\S))"
    rf"(?:.{{1,{_SHORT_REST}}}|.{{1,300}}\|[ \t]*)\r?(?=\n[ \t]*(.?)|\Z)"
).match


def line_end_after_sentence(text: str, position: int, stop: int) -> int | None:
    """The end of the line, if a sentence ends at `position` and little follows it there.

    In wrapped prose, that little is the start of a sentence which goes on in the next line.
    """
    if not (rest := _rest_after_sentence(text, position, stop)):
        return None
    first, below = rest.groups("")
    goes_on = first.isalpha() and not first.islower() and below.isalpha() and not below.isupper()
    return None if goes_on else content_end_before(text, rest.end())


def end_for(text: str, cut: int, stop: int) -> int | None:
    """Where a chunk ends for a cut of one of the `SPLITTERS`, unless that is in a grapheme."""
    end = content_end_before(text, cut)
    if end >= stop or _is_joined(text, end):
        return None
    return line_end_after_sentence(text, end, stop) or end


def last_word_end(text: str, start: int, reach: int) -> int | None:
    while found := _last_word_end(text, start, reach + 1):
        if not _is_joined(text, found.end()):
            return found.end()
        reach = found.end() - 1
    return None


def word_end(text: str, position: int, stop: int) -> int:
    """The first end of a word after `position`; `stop` is the end of the last."""
    ends = (found.end() for found in _word_ends(text, position, stop))
    return next((end for end in ends if not _is_joined(text, end)), stop)


def word_starts(text: str, start: int, stop: int) -> list[int]:
    """In Chinese and Japanese, any character may start a word. `start` is not 0."""
    starts = (found.start() for found in _word_starts(text, start, stop))
    return [position for position in starts if not _is_joined(text, position)]


def content_start(text: str, position: int) -> int:
    """The place after the whitespace at `position`. A space that bears a mark is content."""
    found = next_visible(text, position)
    if not found:
        return len(text)
    start = found.start()
    return start - (text[start] in ATTACHED and start > position and _is_joined(text, start))


def content_end(text: str) -> int:
    """The place before the whitespace that ends `text`."""
    end = len(text.rstrip())
    return end + (0 < end < len(text) and text[end - 1] in PREPENDED and _is_joined(text, end))


def content_end_before(text: str, stop: int) -> int:
    """The place before the whitespace that ends at `stop`. Some content must be before it."""
    end = stop
    while text[end - 1].isspace():
        end -= 1
    return end + (end < stop and _is_joined(text, end))


def _is_joined(text: str, position: int) -> bool:
    before, after = text[position - 1], text[position]
    return (after in ATTACHED or before in PREPENDED) and CONTROLS.isdisjoint((before, after))
