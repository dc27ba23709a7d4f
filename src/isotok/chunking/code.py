"""The parts of source code in any language, told by its indentation.

Each line gets a level from its indent, and then from how closely it follows the line above. A range
is divided at the lines of its lowest level. So a definition is divided only after its neighbours,
and then the comment above it, have been taken off and it is still too large.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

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
_MOST_DECORATORS = 20

# `#include` and `#[test]` count as comments, but not a macro, a private method or a CSS selector.
_ROLE = r"""
    (?= (?: \#(?![ ]*define | \w(?:\w*[ ]?\(.*|[^=\n]*|\w*[ ]=[ ].*)\{[ ]?$)
          | // | /\* | -- | ; | % | \(\* | <!-- ) (?P<comment>)
      | @ (?P<decorator>)
      | (?: [)\]}] | \{[ \t]*$ | </ | << | (?:end|fi|done|esac)\b ) (?P<closer>)
      | (?: else|elif|elsif|except|finally|catch|rescue|ensure|where ) \b (?P<clause>)
      | \w++:[ \t]*$ (?P<label>)
      | \S )
"""
_ENDINGS = ";", "}", "*/", "; ", "} ", "*/ "  # the space is what remains of a CR
_OPENINGS = "{", "{ "
_START = rf"^ ([^\S\n]*+) {_ROLE}"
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
        self._roles: list[str | None] = []
        self._statements: dict[int, list[int]] = {}  # the lines that start one, by indent
        self._names: dict[int, str | None] = {}  # of what they define, once asked for
        self._read(start, end)

    def section_at(self, position: int) -> Section:
        """Its headings are the names of the definitions that `position` is in."""
        names, headings = self._names, []
        for line in self._statements_around(max(bisect_right(self._starts, position) - 1, 0)):
            if line not in names:
                names[line] = name_at(self._text, self._starts[line])
            if name := names[line]:
                headings.append(name[:LONGEST_TITLE])
        return Section(0, tuple(headings[:_MOST_HEADINGS]))

    def _statements_around(self, line: int) -> Iterator[int]:
        """Outermost first. A decorator belongs to the statement below it, and a comment to none."""
        roles, outer = self._roles, -1
        last = min(line + _MOST_DECORATORS, len(roles) - 1)
        while line < last and roles[line] == "decorator":
            line += 1
        deepest = self._levels[line] // _TIES - (roles[line] == "comment")
        for indent, lines in self._statements.items():
            if indent > deepest:
                return
            if (before := bisect_right(lines, line)) and lines[before - 1] > outer:
                yield (outer := lines[before - 1])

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
        code_end = start  # of the last line that is no comment
        has_tabs = text.find("\t", start, end) >= 0
        asides = 0  # comments and labels since the last line of code
        roles, statements = self._roles, defaultdict[int, list[int]](list)
        for line in (_statements if self._skips_quoted else _lines)(text, start, end):
            start, end = line.span()
            indent = len(line[1].expandtabs()) if has_tabs else line.end(1) - start
            role = line.lastgroup
            if role == "label" and (
                text.endswith(_ENDINGS, 0, code_end)
                or (indent <= above_indent and text.endswith(_OPENINGS, 0, above_end))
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
            elif role == "comment" or text.endswith(_ENDINGS, 0, code_end):
                tie = _AFTER_END
            else:
                tie = _UNKNOWN
            if role == "comment":
                asides += 1
            else:
                if asides:
                    self._indent_last(asides, indent + (tie == _CONTINUES))
                    asides = 0
                if tie != _CONTINUES:
                    statements[indent].append(len(starts))
                code_end = end
            roles.append(role)
            starts.append(start)
            levels.append(indent * _TIES + tie)
            ranks.append(rank)
            above_end, above_indent, above_role = end, indent, role
        self._statements = dict(sorted(statements.items()))

    def _indent_last(self, count: int, indent: int) -> None:
        """A comment, label or `#if` is as deep as the code below it, wherever it stands."""
        levels = self._levels
        for n in range(len(levels) - count, len(levels)):
            levels[n] = max(levels[n], indent * _TIES + levels[n] % _TIES)
