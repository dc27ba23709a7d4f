"""The outline of Markdown: CommonMark, GitHub's tables, MDX and admonitions."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from isotok.chunking import code
from isotok.chunking.markdown import blocks, patterns
from isotok.chunking.markdown.blocks import Block
from isotok.chunking.markdown.titles import Titles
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

_COLONS = ":", ": "  # the space is what remains of a CR
_rows = re.compile(r"^[^\S\n]*\S.*", re.MULTILINE).finditer


def outline(text: str, cells: Sequence[int], with_table_heads: bool) -> Outline:
    """No block goes on past the start of one of the `cells`."""
    body = front.end() if (front := patterns.front_matter(text)) else 0
    found = [Block("code", 0, body)] if body else []
    for start, end in pairwise([body, *(cell for cell in cells if cell > body), len(text)]):
        found += blocks.parse(text, start, end)
    sections = _sections(text, found, with_table_heads)
    return Outline(_Parts(text).of(found), sections.at, is_prose=True)


def _sections(text: str, top: list[Block], with_table_heads: bool) -> Sections:
    sections, titles = Sections(), Titles(text)
    for outer in top:
        if outer.name == "heading":
            title = titles.of(text[outer.start : outer.end])
            sections.add_heading(outer.start, outer.level, title)
        elif with_table_heads:
            for table in blocks.tables_in(text, outer):
                rows = [*_rows(text, table.start, table.end)]
                if len(rows) > 2:
                    sections.add_table(rows[0][0].strip(), rows[2].start(), rows[-1].end())
    return sections


class _Parts:
    def __init__(self, text: str) -> None:
        self._text = text
        verbatim = Kind(partial(code.parts, text))
        self._kinds = {
            **dict.fromkeys(("code", "template"), verbatim),
            "indented": Kind(self._of_indented),
            "table": Kind(self._of_table, gives_way=True),
            **dict.fromkeys(("html", "comment"), Kind(verbatim.divide, gives_way=True)),
            **dict.fromkeys(("paragraph", "definitions", "formula"), PROSE),
        }

    def of(self, siblings: Sequence[Block]) -> list[Part]:
        parts: list[Part] = []
        text, kinds, above, start, end = self._text, self._kinds, "", -1, -1
        for block in siblings:
            name = block.name
            if above == "heading" or name == "closing":
                rank = GLUED
            elif name == "heading":
                rank = block.level
            elif above == "opening":
                rank = GLUED
            elif name == "rule" or (above == "paragraph" and text.endswith(_COLONS, start, end)):
                rank = INTRODUCED
            else:
                rank = SIBLING if name == above == "item" else BLOCK
            above, start, end = name, block.start, block.end
            if name in blocks.CONTAINERS:
                kind = Kind(partial(self._of_container, block), name not in ("item", "admonition"))
            else:
                kind = kinds.get(name, LINE)
            parts.append((start, rank, kind))
        return parts

    def _of_container(self, block: Block, start: int, end: int) -> list[Part]:
        children = blocks.children_of(self._text, block)
        for _ in range(blocks.DEEPEST):  # as in `> > >`, where each would be measured in vain
            if len(children) != 1 or not children[0].source:
                break
            children = blocks.children_of(self._text, block := children[0])
        else:
            return []
        parts = self.of(children)
        if block.name == "admonition" and len(parts) > 1:
            parts[1] = parts[1][0], GLUED, parts[1][2]
        return parts

    def _of_indented(self, start: int, end: int) -> list[Part]:
        """Code, unless it has a fence: then it is what MDX indents inside a component."""
        if found := blocks.in_indented(self._text, start, end):
            return self.of(found)
        return code.parts(self._text, start, end)

    def _of_table(self, start: int, end: int) -> list[Part]:
        """The head stays with the first row."""
        rows = enumerate(_rows(self._text, start, end))
        return [(row.start(), GLUED if number < 3 else SIBLING, LINE) for number, row in rows]
