"""The outline of reStructuredText. What is inside a block is looked at only if it is too large."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from isotok.chunking import code
from isotok.chunking.outline import (
    BLOCK,
    GLUED,
    INTRODUCED,
    LINE,
    PROSE,
    SIBLING,
    Kind,
    Outline,
    Part,
    Sections,
)

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_BULLET = r"(?: [-+*•‣⁃] | \(?(?:\d+|\#|[A-Za-z]|[ivxIVX]+)[.)] )(?!\S)"
_FIELD = r":[^\s:`][^:`\n]*:(?!\S)"
_FILLED = r"[^\S\n]*\S.*"  # the rest of a line that is not blank
_FLAGS = re.MULTILINE | re.VERBOSE
_TITLE = re.compile(
    rf"""(?: (?P<over>(?P<mark>{_PUNCTUATION})(?P=mark)*+) [ \t]*\n [ \t]* )?
         (?P<title>\S.*) \n
         (?P<under>(?(over)(?P=over)|(?P<sign>{_PUNCTUATION})(?P=sign)*+)) [ \t]*$""",
    _FLAGS,
)
_SHORTEST_ADORNMENT = 4  # that makes a title though it is shorter than the text
_CODE_DIRECTIVE = re.compile(
    r"\.\. +(?:code|code-block|code-cell|sourcecode|doctest|test\w+|ipython|math|raw"
    r"|parsed-literal|productionlist|graphviz|toctree)::"
)
_MARK = re.compile(rf"[ \t]*{_BULLET}", re.VERBOSE)
_INLINE = re.compile(
    r"""``(?P<literal>.+?)``
      | (?::[\w:.+-]{1,40}:|(?<!\w)_)? `[~!]?(?P<interpreted>[^`]+?)(?:[ ]<[^<>`]*>)?` _{0,2}
      | (?<!\w)(?P<stars>\*\*?)(?P<emphasized>[^\s*][^*]*)(?<!\s)(?P=stars)(?![\w*])
      | [ ]\[[\w\#*]+\]_ | (?<![\w\\])(?P<reference>[^\W_]+)_(?!\w)
      | \\[ ] | \\(?P<escaped>.)""",
    re.VERBOSE,
)
_LONGEST_SOURCE = 500  # characters of a title
_next_line = re.compile(r"^([^\S\n]*)\S", re.MULTILINE).search
_lines = re.compile(r"^[^\S\n]*(\S).*", re.MULTILINE).finditer


@lru_cache(64)
def _block(indent: int) -> re.Pattern[str]:
    """It matches from the first character of a block. The last group names its kind."""
    margin = rf"[ ]{{0,{indent}}}"
    deeper = rf"(?:[ ]{{{indent + 1}}}|{margin}\t) {_FILLED}"
    body = rf"(?: \s*\n {deeper} )*+"
    level_line = rf"\n{margin}\S.*"
    border = r"=+(?:[ ]+=+)+[ \t]*$"
    row = rf"\s*\n(?!{margin}{border}) {_FILLED}"
    return re.compile(
        rf"""\.\.(?!\S) .* {body} (?P<directive>)
          | >>>.* (?:\n{_FILLED})*+ (?P<literal>)
          | \+[-=].* (?:\n{_FILLED})*+ (?P<grid>)
          | {border} (?: (?:{row})*+ \s*\n{margin}{border} (?=\n{_FILLED}) )?
                     (?:{row})*+ (?: \s*\n{margin}{border} )? (?P<table>)
          | (?:{_BULLET}|{_FIELD}) .* {body} (?P<item>)
          | .+ (?=\n{deeper}) {body} (?P<definition>)
          | .+ (?:{level_line})*+ (?P<paragraph>)""",
        _FLAGS,
    )


class _Block(NamedTuple):
    name: str
    start: int
    end: int
    level: int = BLOCK  # of a title


def outline(text: str) -> Outline:
    document = _Document(text)
    return Outline(document.parts(0, len(text), 0), document.sections.at, is_prose=True)


def _without_marks(markup: re.Match[str]) -> str:
    return markup[markup.lastindex] if markup.lastindex else ""


class _Document:
    def __init__(self, text: str) -> None:
        self._text, self.sections = text, Sections()
        self._levels: dict[tuple[bool, str], int] = {}  # by adornment, in the order of first use
        table = Kind(self._rows, gives_way=True)
        self._kinds = {
            "title": LINE,
            "paragraph": PROSE,
            "literal": Kind(partial(code.parts, text)),
            "quote": Kind(self._quoted, gives_way=True),
            **dict.fromkeys(("grid", "table"), table),
            **dict.fromkeys(("directive", "definition", "item"), Kind(self._inside)),
        }

    def parts(self, start: int, end: int, indent: int, lead: str = "") -> list[Part]:
        """`lead` is the end of the paragraph above."""
        parts, above = [], ""
        for name, first, last, level in self._blocks(start, end, indent, lead):
            if above == "title":
                rank = GLUED
            elif name == "title":
                rank = min(level, BLOCK - 1)
            elif lead.endswith(":"):
                rank = INTRODUCED
            else:
                rank = SIBLING if name == above == "item" else BLOCK
            parts.append((first, rank, self._kinds[name]))
            above, lead = name, self._text[first:last].rstrip() if name == "paragraph" else ""
        return parts

    def _blocks(self, position: int, end: int, indent: int, lead: str) -> Iterator[_Block]:
        text, is_top = self._text, position == 0
        while line := _next_line(text, position, end):
            start, first = line.start(), line.end() - 1
            if len(line[1].expandtabs()) > indent:
                name = "literal" if lead.endswith("::") else "quote"
                block = _Block(name, start, self._end_of_deeper(start, end, indent))
            elif title := is_top and self._title(start):
                block = title
            else:
                found = _block(indent).match(text, first, end)
                assert found and found.lastgroup  # any line is a paragraph
                block = _Block(found.lastgroup, start, found.end())
            yield block
            position, lead = block.end, text[start : block.end].rstrip()

    def _end_of_deeper(self, start: int, end: int, indent: int) -> int:
        for line in _lines(self._text, start, end):
            if len(self._text[line.start() : line.start(1)].expandtabs()) <= indent:
                return line.start()
        return end

    def _title(self, start: int) -> _Block | None:
        if not (found := _TITLE.match(self._text, start)):
            return None
        title, under = found["title"].rstrip(), found["under"]
        if len(under) < min(len(title), _SHORTEST_ADORNMENT):
            return None
        if not found["over"] and f"{title} ".startswith((".. ", ">>> ", "- ", "* ")):
            return None
        level = self._levels.setdefault((bool(found["over"]), under[0]), len(self._levels) + 1)
        plain = _INLINE.sub(_without_marks, title[:_LONGEST_SOURCE])
        self.sections.add_heading(start, level, " ".join(plain.split()))
        return _Block("title", start, found.end(), level)

    def _quoted(self, start: int, end: int, lead: str = "") -> list[Part]:
        lines = _lines(self._text, start, end)
        margins = (self._text[line.start() : line.start(1)] for line in lines)
        return self.parts(start, end, min(len(each.expandtabs()) for each in margins), lead)

    def _inside(self, start: int, end: int) -> list[Part]:
        """The head of a directive, a definition or an item, and then the blocks of its body."""
        text = self._text
        lines = _lines(text, start, end)
        head = next(lines)
        head_end, body = head.end(), next(lines, None)
        is_item = _MARK.match(text, start)
        while body and body.start() == head_end + 1 and (is_item or head[1] in ".:"):
            head_end, body = body.end(), next(lines, None)
        if body is None:
            return []
        if _CODE_DIRECTIVE.match(text, head.start(1)):
            first, rest = (body.start(), GLUED, self._kinds["literal"]), list[Part]()
        elif is_item and text[start:head_end].rstrip().endswith("::"):
            first, *rest = self.parts(body.start(), end, is_item.end() - start + 1, "::")
        else:
            first, *rest = self._quoted(body.start(), end)
        rank = BLOCK if is_item else GLUED
        return [(start, BLOCK, PROSE), (first[0], rank, first[2]), *rest]

    def _rows(self, start: int, end: int) -> list[Part]:
        """A row of a grid starts below a border, and one of a simple table at the margin."""
        text, lines = self._text, [*_lines(self._text, start, end)]
        margin, is_grid = lines[0].start(1) - lines[0].start(), lines[0][1] == "+"
        rows = [start]
        for above, line in pairwise(lines[1:]):
            at_margin = line.start(1) - line.start() <= margin
            if above[1] == "+" if is_grid else at_margin and line[0].strip("=- \t"):
                rows.append(line.start())
        kind = Kind(partial(code.parts, text))
        return [(row, GLUED if number == 1 else SIBLING, kind) for number, row in enumerate(rows)]
