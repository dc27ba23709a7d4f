"""The parts of source code in any language, told by its indentation.

Each line gets a level from its indent, and then from how closely it follows the line above. A range
is divided at the lines of its lowest level. So a definition is divided only after its neighbours,
and then the comment above it, have been taken off and it is still too large.
"""

import re
from bisect import bisect_left, bisect_right

from isotok.chunking.outline import BLOCK, GLUED, LINE, Kind, Outline, Part

# How closely a line is tied to the one above it, the loosest first.
_AFTER_BLANK = 0
_AFTER_END = 1  # of a statement or block; also the first line of a block or comment
_AFTER_COMMENT = 2
_UNKNOWN = 3  # a new statement, or a function's name below its type
_AFTER_DECORATOR = 4
_CONTINUES = 5
_TIES = 6

# `#include` and `#[test]` count as comments, but not a macro, a private method or a CSS selector.
_ROLE = r"""
    (?= (?: \#(?![ ]*define | \w(?:\w*\(.*|[^=\n]*)\{[ ]?$)
          | // | /\* | -- | ; | % | \(\* | <!-- ) (?P<comment>)
      | @ (?P<decorator>)
      | (?: [)\]}] | \{[ \t]*$ | </ | (?:end|fi|done|esac)\b ) (?P<closer>)
      | (?: else|elif|elsif|except|finally|catch|rescue|ensure|where ) \b (?P<clause>)
      | \w+:[ \t]*$ (?P<label>)
      | \S )
"""
# What is inside a string or a comment has no say, however it is indented. Every branch either
# succeeds or gives up soon, so that the time is linear also where a quote is never closed.
_ORDINARY = r"""[^\n"'`/\#<\\]*"""
_QUOTED = r"""
      "{3} [^"\\]* (?: (?: \\[\s\S] | "(?!"") ) [^"\\]* )* "{0,3}
    | '{3} [^'\\]* (?: (?: \\[\s\S] | '(?!'') ) [^'\\]* )* '{0,3}
    | " (?<=R") \( [\s\S]*? (?: \)" | \Z )
    | " [^"\\\n]* (?: \\[\s\S] [^"\\\n]* )* "?
    | ' [^'\\\n]* (?: \\[\s\S] [^'\\\n]* )* '?
    | ` (?: (?<=[\w=(\[]`) | (?<=[=,:+>n][ ]`) ) [^`]* `(?![\w(])
    | ` [^`\n]* `?
    | /\* (?<![\w*.})]/\*) [\s\S]*? (?: \*/ | \Z )
    | \# (?<=r\#) " [\s\S]*? (?: "\# | \Z )
    | \# (?<![$.{]\#) (?![ ]*define) .*
    | //.*
    | <<[-~]?["']? (?P<word>[A-Z_]{2,20}) \b .{0,200}+ (?:\n.*+){0,200}? \n[ \t]*(?P=word)\b
    | \\[ ]?\n
    | .
"""
_ENDINGS = ";", "}", "*/", "; ", "} ", "*/ "  # the space is what remains of a CR
_START = rf"^ (?P<indent>[^\S\n]*) {_ROLE}"
_FLAGS = re.MULTILINE | re.VERBOSE
_statements = re.compile(f"{_START} {_ORDINARY} (?: (?:{_QUOTED}) {_ORDINARY} )*", _FLAGS).finditer
_lines = re.compile(f"{_START} .*", _FLAGS).finditer


def outline(text: str) -> Outline:
    return Outline(parts(text, 0, len(text)), {0: ()}, is_prose=False)


def parts(text: str, start: int, end: int) -> list[Part]:
    return _Levels(text, start, end, skips_quoted=True).divide(start, end)


class _Levels:
    def __init__(self, text: str, start: int, end: int, skips_quoted: bool) -> None:
        self._text, self._skips_quoted = text, skips_quoted
        self._starts: list[int] = []
        self._levels: list[int] = []
        self._ranks: list[int] = []
        self._read(start, end)

    def divide(self, start: int, end: int) -> list[Part]:
        starts, levels, ranks = self._starts, self._levels, self._ranks
        first, last = max(bisect_right(starts, start), 1), bisect_left(starts, end)
        if first < last:
            lowest, kind = min(levels[first:last]), Kind(self.divide)
            cuts = [(starts[n], ranks[n], kind) for n in range(first, last) if levels[n] == lowest]
            return [(start, BLOCK, kind), *cuts]
        if self._skips_quoted:  # a long string or comment
            return _Levels(self._text, start, end, skips_quoted=False).divide(start, end)
        return [(start, BLOCK, LINE)]

    def _read(self, start: int, end: int) -> None:
        text, starts, levels, ranks = self._text, self._starts, self._levels, self._ranks
        above_end, above_indent, above_role, above_ends = start, 0, None, False
        asides = 0  # comments and labels since the last line of code
        for line in (_statements if self._skips_quoted else _lines)(text, start, end):
            start, end = line.span()
            indent, role = len(line["indent"].expandtabs()), line.lastgroup
            if role == "label" and above_ends:
                role = "comment"
            rank = BLOCK
            if role == "closer":
                tie, rank = _CONTINUES, GLUED
            elif role == "clause":
                tie = _CONTINUES
            elif start > above_end + 1:
                tie = _AFTER_BLANK
            elif indent < above_indent:
                tie = _AFTER_END
            elif above_role == "comment":
                tie, rank = _AFTER_COMMENT, GLUED
            elif indent > above_indent:
                tie, rank = _AFTER_END, GLUED
            elif above_role == "decorator":
                tie, rank = _AFTER_DECORATOR, GLUED
            else:
                tie = _AFTER_END if above_ends or role == "comment" else _UNKNOWN
            level = indent * _TIES + tie
            if role == "comment":
                asides += 1
            elif asides:
                self._indent_last(asides, indent + (tie == _CONTINUES))
                asides = 0
            starts.append(start)
            levels.append(level)
            ranks.append(rank)
            above_end, above_indent, above_role = end, indent, role
            if role != "comment":
                above_ends = text.endswith(_ENDINGS, start, end)

    def _indent_last(self, count: int, indent: int) -> None:
        """A comment, label or `#if` is as deep as the code below it, wherever it stands."""
        levels = self._levels
        for n in range(len(levels) - count, len(levels)):
            levels[n] = max(levels[n], indent * _TIES + levels[n] % _TIES)
