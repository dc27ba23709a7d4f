"""The blocks and headings of Markdown, as CommonMark and GitHub's tables have them.

One pattern matches block after block. What is inside a block is looked at only if it is too large.
"""

import re
from collections.abc import Iterator
from functools import cache, partial

from isotok.chunking import code
from isotok.chunking.outline import BLOCK, GLUED, INTRODUCED, LINE, SIBLING, Kind, Outline, Part

_END = r"[ \t]*$"
_HASHES = r"\#{1,6}(?![^ \t\n])"
_FENCE = r"`{3,}(?=[^`\n]*$) | ~{3,}"
_RULE = r"(?: -[ \t]*-[ \t]*-[- \t]* | \*[ \t]*\*[ \t]*\*[* \t]* | _[ \t]*_[ \t]*_[_ \t]* )$"
_VERBATIM = r"(?i:pre|script|style|textarea)(?![^\s>])"
_TAG = r"""/?(?i:blockquote|center|details|div|dl|figure|h[1-6]|hr|li|ol|p|section|summary
    |table|tbody|td|th|thead|tr|ul)(?![^\s/>])"""
_INTERRUPTION = rf"""{_HASHES} | {_FENCE} | > | (?:[-+*]|1[.)])[ \t]+\S | {_RULE}
    | <(?: !-- | {_VERBATIM} | {_TAG} )"""
_FILLED = r"[^\S\n]*\S.*"  # the rest of a line that is not blank
_LAZY_LINE = rf"\n(?![ \t]*(?: {_INTERRUPTION} | (?:[-+*]|\d+[.)])(?!\S) )) {_FILLED}"
_INDENTED = rf"(?:[ ]{{4}}|[ ]{{0,3}}\t) {_FILLED}"
_DEFINITION = r"""\[ (?!\^) [^\[\]\n]+ \]: [ \t]* \S+ (?: [ \t]+ ["'(].* | [ \t]* )$"""  # of a link


@cache
def _blocks(is_nested: bool) -> re.Pattern[str]:
    """The last group of a match names its kind. Inside of another block, any margin will do."""
    margin = r"[ \t]*" if is_nested else "[ ]{0,3}"
    indented = "(?!)" if is_nested else _INDENTED
    underline = rf"(?:=+|-+){_END}"
    block = rf"""
        {indented} (?: \s*\n {indented} )* (?P<indented>)
      | (?P<margin>{margin}) (?:
            \# (?P<more>\#{{0,5}}) (?![^ \t\n]) (?P<heading>.*)
          | (?=[`~]) (?P<marks>{_FENCE}) .*
                (?: \n(?!{margin}(?P=marks)(?:`*|~*){_END}).* )* (?:\n.*)? (?P<fence>)
          | {_RULE} (?P<rule>)
          | (?: [-+*] | \d{{1,9}}[.)](?P<number>) ) (?!\S) .*
                (?: \s*\n(?P=margin)(?:\t|[ ]{{2}}(?(number)[ ])) {_FILLED} | {_LAZY_LINE} )*
                (?P<item>)
          | >.* (?: \n{margin}>.* | {_LAZY_LINE} )* (?P<quote>)
          | <(?: !--[\s\S]*?(?:-->|\Z).*
               | {_VERBATIM}[\s\S]*?(?:</{_VERBATIM}|\Z).*
               | (?: {_TAG} | /?[A-Za-z][\w-]*(?:[ \t/][^<>\n]*)?>{_END} ) .* (?:\n{_FILLED})*
             ) (?P<html>)
          | {_DEFINITION} (?: \n{margin}{_DEFINITION} )* (?P<definitions>)
          | \$\${_END} (?: \n(?![ \t]*\$\$){_FILLED} )* \n[ \t]*\$\$.* (?P<formula>)
          | .+ (?: \n[A-Za-z].* | \n(?!{margin}(?:{_INTERRUPTION}|{underline})) {_FILLED} )*
                (?: \n{margin}(?P<underline>{underline})
                  | (?:(?<=:)|(?<=:[ ])) (?P<introduction>)
                  | (?P<prose>) )
        )
    """
    return re.compile(rf"(?:{block}) (?:\s*\n|\s*\Z)", re.MULTILINE | re.VERBOSE)


_BLANK_LINES = re.compile(r"(?:\s*\n|\s*\Z)?")
_FIRST_KEY = r"(?: \#.*\n (?:[ \t]*\n)* )* [ \t]*[^\s\#][^:\n]*:(?!\S)"  # of YAML, after comments
# `---` may also be a rule. Front matter starts with a key, or else has no blank line.
_FRONT_MATTER = re.compile(
    rf"""(?: ---[ \t]*\n (?= {_FIRST_KEY} | (?:{_FILLED}\n)*?--- )
               (?:.*\n)*? (?:---|\.\.\.)
           | \+\+\+[ \t]*\n (?:.*\n)*? \+\+\+
         ) {_END} (?:\s*\n|\s*\Z)""",
    re.MULTILINE | re.VERBOSE,
)
_BELOW_TABLE_HEAD = re.compile(r"\n(?=.*\|)(?=.*-)[-:|> \t]+$", re.MULTILINE)
_ROW = re.compile(r"^[^\S\n]*\S", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^[ \t]*>[ \t>]*", re.MULTILINE)
_ITEM_MARKS = re.compile(r"\A(?:[ \t>]*(?:[-+*]|\d{1,9}[.)])(?!\S))+")
_CLOSING_HASHES = re.compile(r"(?:^| )#+$")
_TARGET = r"(?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])"
_UNSEEN = re.compile(
    rf"""(`+.*?`+) | !\[[^\[\]]*\]{_TARGET} | \[[¶\#]?\]\(\#[^()]*\) | \{{\#.*\}}$ | <!--.*?-->
    | </?(?:a|b|br|code|div|em|i|img|kbd|small|span|strong|su[bp])(?![^\s/>])[^<>]*>""",
    re.VERBOSE,
)
_LINK = re.compile(rf"(`+.*?`+)|(?<!\w)\[([^\[\]]*)\]{_TARGET}")
_LONGEST_SOURCE, _LONGEST_TITLE = 2000, 200  # characters of a heading

_Headings = list[tuple[int, int, str]]  # the start, level and source of each


def outline(text: str) -> Outline:
    document, start = _Document(text), _first_line(text, 0)
    front = _FRONT_MATTER.match(text, start)
    blocks = _blocks(False).finditer(text, front.end() if front else start)
    parts, headings = document.read(blocks, 0)
    if front:
        parts.insert(0, (start, BLOCK, document.kinds["fence"]))
    return Outline(parts, _sections(headings), is_prose=True)


class _Document:
    def __init__(self, text: str) -> None:
        self._text = text
        verbatim, prose = Kind(partial(code.parts, text)), Kind(self._rows, gives_way=True)
        self.kinds: dict[str | None, Kind] = {
            **dict.fromkeys(("fence", "indented"), verbatim),
            **dict.fromkeys(("heading", "rule"), LINE),
            **dict.fromkeys(("prose", "introduction", "definitions", "formula"), prose),
            "html": verbatim._replace(gives_way=True),
            "item": Kind(partial(self._inside, is_item=True)),
            "quote": Kind(partial(self._inside, is_item=False), gives_way=True),
        }

    def read(self, blocks: Iterator[re.Match[str]], offset: int) -> tuple[list[Part], _Headings]:
        parts, headings, kinds, above = [], [], self.kinds, None
        for block in blocks:
            name, start = block.lastgroup, block.start()
            if name == "underline" and _BELOW_TABLE_HEAD.search(block[0]):
                name = "prose"  # a table with a rule below it
            elif name == "heading" or name == "underline":
                name, (level, source) = "heading", _level_and_source(block)
                headings.append((start, level, source))
            if above == "heading":
                rank = GLUED
            elif name == "heading":
                rank = level
            elif above == "introduction" or name == "rule":
                rank = INTRODUCED
            else:
                rank = SIBLING if name == above == "item" else BLOCK
            parts.append((start + offset, rank, kinds[name]))
            above = name
        return parts, headings

    def _inside(self, start: int, end: int, is_item: bool) -> list[Part]:
        """The blocks in a list item or a quote, found in a copy that has spaces for its marks."""
        text = self._text[start:end]
        if is_item:
            text = _ITEM_MARKS.sub(_spaces, text)
        text = _QUOTE_MARKS.sub(_spaces, text)
        return self.read(_blocks(True).finditer(text, _first_line(text, 0)), start)[0]

    def _rows(self, start: int, end: int) -> list[Part]:
        """Those of a table, whose head stays with the first. Other paragraphs have no parts."""
        rule = _BELOW_TABLE_HEAD.search(self._text, start, end)
        if not rule:
            return []
        rows = [row.start() for row in _ROW.finditer(self._text, rule.start(), end)]
        head = [(start, BLOCK, LINE), *((row, GLUED, LINE) for row in rows[:2])]
        return head + [(row, SIBLING, LINE) for row in rows[2:]]


def _first_line(text: str, start: int) -> int:
    return blank.end() if (blank := _BLANK_LINES.match(text, start)) else start


def _spaces(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _level_and_source(heading: re.Match[str]) -> tuple[int, str]:
    if underline := heading["underline"]:
        source = heading.string[heading.start() : heading.start("underline")]
        return 1 if underline[0] == "=" else 2, source
    return 1 + len(heading["more"]), heading["heading"]


def _sections(headings: _Headings) -> dict[int, tuple[str, ...]]:
    sections: dict[int, tuple[str, ...]] = {0: ()}
    enclosing = [(0, sections[0])]  # the level and path of each section that has not ended
    for start, level, source in headings:
        while enclosing[-1][0] >= level:
            enclosing.pop()
        path = enclosing[-1][1]
        if title := _title(source):
            path += (title,)
        sections[start] = path
        enclosing.append((level, path))
    return sections


def _title(source: str) -> str:
    """Without what a reader does not see as its text: badges, anchors and the targets of links."""
    title = " ".join(source[:_LONGEST_SOURCE].split())
    if title.endswith("#"):
        title = _CLOSING_HASHES.sub("", title)
    if "[" in title or "<" in title or "{" in title:
        title = " ".join(_LINK.sub(_kept, _UNSEEN.sub(_kept, title)).split())
    return title[:_LONGEST_TITLE]


def _kept(found: re.Match[str]) -> str:
    return found[found.lastindex] if found.lastindex else ""
