"""The parts of source code in any language, told by its indentation.

Each line gets a level from its indent, and then from how closely it follows the line above. A range
is divided at the lines of its lowest level. So a definition is divided only after its neighbours,
and then the comment above it, have been taken off and it is still too large.
"""

import re
from bisect import bisect_left, bisect_right

from isotok.chunking.definitions import name_at
from isotok.chunking.long_strings import REST_OF_STATEMENT
from isotok.chunking.outline import BLOCK, GLUED, LINE, LONGEST_TITLE, Kind, Outline, Part, Section

# How closely a line is tied to the one above it, the loosest first.
_AFTER_BLANK = 0
_AFTER_END = 1  # of a statement or block; also the first line of a block or comment
_AFTER_COMMENT = 2
_UNKNOWN = 3  # a new statement, or a function's name below its type
_AFTER_DECORATOR = 4
_CONTINUES = 5
_TIES = 6
_MOST_HEADINGS = 10

# `#include` and `#[test]` count as comments, but not a macro, a private method or a CSS selector.
_ROLE = r"""
    (?= (?: \#(?![ ]*define | \w(?:\w*[ ]?\(.*|[^=\n]*|\w*[ ]=[ ].*)\{[ ]?$)
          | // | /\* | -- | ; | % | \(\* | <!-- ) (?P<comment>)
      | @ (?P<decorator>)
      | (?: [)\]}] | \{[ \t]*$ | </ | << | (?:end|fi|done|esac)\b ) (?P<closer>)
      | (?: else|elif|elsif|except|finally|catch|rescue|ensure|where ) \b (?P<clause>)
      | \w+:[ \t]*$ (?P<label>)
      | \S )
"""
_ENDINGS = ";", "}", "*/", "; ", "} ", "*/ "  # the space is what remains of a CR
_START = rf"^ (?P<indent>[^\S\n]*) {_ROLE}"
_FLAGS = re.MULTILINE | re.VERBOSE
_statements = re.compile(f"{_START} {REST_OF_STATEMENT}", _FLAGS).finditer
_lines = re.compile(f"{_START} .*", _FLAGS).finditer


def outline(text: str) -> Outline:
    levels = _Levels(text, 0, len(text), skips_quoted=True)
    return Outline(levels.divide(0, len(text)), levels.section_at, is_prose=False)


def parts(text: str, start: int, end: int) -> list[Part]:
    return _Levels(text, start, end, skips_quoted=True).divide(start, end)


class _Levels:
    def __init__(self, text: str, start: int, end: int, skips_quoted: bool) -> None:
        self._text, self._skips_quoted = text, skips_quoted
        self._starts: list[int] = []
        self._levels: list[int] = []
        self._ranks: list[int] = []
        self._owners: list[int] = []  # for each line, the one whose statement it is part of
        self._parents: dict[int, int] = {}  # for each owner, the one that it is nested in, or -1
        self._headings: dict[int, tuple[str, ...]] = {-1: ()}  # by owner, once asked for
        self._read(start, end)

    def section_at(self, position: int) -> Section:
        """Its headings are the names of the definitions that `position` is in."""
        line, unnamed = bisect_right(self._starts, position) - 1, []
        line = self._owners[line] if line >= 0 else -1
        while line not in self._headings:
            unnamed.append(line)
            line = self._parents[line]
        headings = self._headings[line]
        for line in reversed(unnamed):
            if len(headings) < _MOST_HEADINGS and (name := name_at(self._text, self._starts[line])):
                headings += (name[:LONGEST_TITLE],)
            self._headings[line] = headings
        return Section(0, headings)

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
        above_end, above_indent, above_role = start, 0, None
        above_ends = False
        asides = 0  # comments and labels since the last line of code
        owners, parents = self._owners, self._parents
        enclosing = [(-1, -1)]  # the indent and number of each statement that has not ended
        decorators = 0  # since the last other statement
        for line in (_statements if self._skips_quoted else _lines)(text, start, end):
            start, end = line.span()
            indent, role = len(line["indent"].expandtabs()), line.lastgroup
            if role == "label" and (
                above_ends or (indent <= above_indent and self._opens(above_end))
            ):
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
                owners.append(-1)
            else:
                while enclosing[-1][0] >= indent + (tie == _CONTINUES):
                    enclosing.pop()
                outer = enclosing[-1][1]
                if asides:
                    self._indent_last(asides, indent + (tie == _CONTINUES))
                    owners[-asides:], asides = [outer] * asides, 0
                if tie != _CONTINUES:
                    parents[len(starts)] = outer
                    enclosing.append((indent, len(starts)))
                    if decorators and role != "decorator":
                        owners[-decorators:] = [len(starts)] * decorators
                decorators = decorators + 1 if role == "decorator" else 0
                owners.append(enclosing[-1][1])
            starts.append(start)
            levels.append(level)
            ranks.append(rank)
            above_end, above_indent, above_role = end, indent, role
            if role != "comment":
                above_ends = text.endswith(_ENDINGS, start, end)

    def _opens(self, line_end: int) -> bool:
        return self._text.endswith(("{", "{ "), 0, line_end)

    def _indent_last(self, count: int, indent: int) -> None:
        """A comment, label or `#if` is as deep as the code below it, wherever it stands."""
        levels = self._levels
        for n in range(len(levels) - count, len(levels)):
            levels[n] = max(levels[n], indent * _TIES + levels[n] % _TIES)
