"""Read Markdown block by block. What is in a list item or a quote is read only when asked for."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from isotok.chunking.markdown import patterns

CONTAINERS = {"item", "admonition", "quote", "component"}
DEEPEST = 20  # containers that are looked into in one go; this keeps the time linear
_ADMONITION_INDENT = 4
_CLOSING = re.compile(r"\s*(?:</|:+\s*$)")
_CLOSES_ITSELF = re.compile(r"</|/>\s*$")
_TAG = re.compile(r"[\w.]+")


@dataclass(slots=True)
class Block:
    name: str  # as in `patterns`, or component, opening or closing
    start: int  # of its first line
    end: int  # of its last
    level: int = 0  # of a heading, or the indent of what is in an item or an admonition
    source: str = ""  # of a container, without the indents and marks of those around it
    children: list[Block] | None = None  # of a component


def parse(text: str, position: int, end: int, depth: int = 0) -> list[Block]:
    """The outermost blocks of a range that starts a line."""
    blocks, has_components = [], False
    while found := patterns.next_block(text, position, end):
        name, start, position, level = found.lastgroup or "", found.start("start"), found.end(), 0
        if name == "heading":
            level = len(found["hashes"])
        elif name == "short_item":
            source = text[start:position]
            blocks.append(Block("item", start, position, found.start("text") - start, source))
            continue
        elif name in CONTAINERS:
            blocks.append(_container(found, end, depth))
            position = blocks[-1].end
            continue
        elif name == "underlined":
            name, level = "heading", 1 if found["line"][0] == "=" else 2
        elif name == "tag":
            name, has_components = _role_of(text[start:position]), True
        blocks.append(Block(name, start, position, level))
    return _with_components(text, blocks) if has_components else blocks


def _container(head: re.Match[str], end: int, depth: int) -> Block:
    text, name, start = head.string, head.lastgroup or "", head.start("start")
    indent = _indent_of_item(head) if name == "item" else _ADMONITION_INDENT
    more = patterns.quoted_lines if name == "quote" else patterns.indented_lines(indent)
    stop, unread = head.end(), start
    if name == "item" and head.end("gap") == stop and not _is_filled_below(text, stop):
        return Block(name, start, stop, indent, text[start:stop])  # an item stays empty
    while True:
        stop = (more.match(text, stop, end) or head).end()
        if not (lazy := patterns.lazy_lines(text, stop, end)):
            break
        # What was read before has ended in a paragraph, which this line stands for.
        opening = "" if unread == start else ">a" if name == "quote" else "a".rjust(indent + 1)
        if not _ends_in_paragraph(Block(name, 0, 0, indent, opening + text[unread:stop]), depth):
            break
        stop = unread = lazy.end()
    return Block(name, start, stop, indent, text[start:stop])


def _indent_of_item(head: re.Match[str]) -> int:
    """The column of its text. After more than four spaces, the text is indented code."""
    text, start, (first, last) = head.string, head.start("start"), head.span("gap")
    mark, column = first - start, len(text[start:last].expandtabs(4))
    return mark + 1 if last == head.end() or column - mark > 4 else column


def _is_filled_below(text: str, line_end: int) -> bool:
    next_end = text.find("\n", line_end + 1)
    return bool(text[line_end : next_end if next_end >= 0 else None].strip(" \t\n"))


def _ends_in_paragraph(container: Block, depth: int) -> bool:
    if depth >= DEEPEST:
        return True
    inside = _inside(container)
    found = parse(inside, 0, len(inside), DEEPEST if depth else 1)
    if not found or found[-1].end < len(inside):
        return False
    if found[-1].source:
        return _ends_in_paragraph(found[-1], depth + 1)
    return found[-1].name in ("paragraph", "definitions")


def _inside(container: Block) -> str:
    """Line for line what is in it. An admonition's first line is a paragraph of that."""
    source, indent = container.source.expandtabs(4), container.level
    if container.name == "quote":
        return patterns.QUOTE_MARK.sub("", source)
    if container.name == "item":
        first, line_end, rest = source.partition("\n")
        source = " " * indent + first[indent:] + line_end + rest
    elif container.name == "admonition":
        source = "a" + source[len(source.partition("\n")[0]) :]
    return f"\n{source}".replace("\n" + " " * indent, "\n")[1:]


def children_of(text: str, container: Block) -> list[Block]:
    if container.children is not None:
        return container.children
    inside = _inside(container)
    children = parse(inside, 0, len(inside))
    starts_inside = _line_starts(inside, 0)
    starts = _line_starts(text[container.start : container.end], container.start)
    for block in _with_those_in_components(children):
        block.start = starts[bisect_right(starts_inside, block.start) - 1]
        block.end = starts[bisect_right(starts_inside, block.end)] - 1
    return children


def in_indented(text: str, start: int, end: int) -> list[Block]:
    """The blocks that MDX indents in a component. Only a fence tells them from indented code."""
    if not patterns.has_fence(text, start, end):
        return []
    source = text[start:end].expandtabs(4)
    indent = len(source) - len(source.lstrip(" "))
    return children_of(text, Block("indented", start, end, indent, source))


def tables_in(text: str, block: Block, depth: int = 0) -> Iterator[Block]:
    if block.name == "table":
        yield block
    elif block.name in CONTAINERS and depth < DEEPEST and "|" in text[block.start : block.end]:
        for child in children_of(text, block):
            yield from tables_in(text, child, depth + 1)


def _line_starts(text: str, offset: int) -> list[int]:
    return [*accumulate((len(line) + 1 for line in text.split("\n")), initial=offset)]


def _role_of(tag: str) -> str:
    if _CLOSING.match(tag):
        return "closing"
    return "html" if _CLOSES_ITSELF.search(tag) else "opening"


def _with_components(text: str, siblings: list[Block]) -> list[Block]:
    """All from an opening tag to its closing one becomes one block, unless it has a heading."""
    found: list[Block] = []
    opened: list[int] = []
    for block in siblings:
        found.append(block)
        if block.name == "heading":
            opened.clear()
        elif block.name == "opening":
            opened.append(len(found) - 1)
        elif block.name == "closing" and opened:
            first = opened.pop()
            if _tag_of(text, found[first]) == _tag_of(text, block):
                inside = found[first:]
                found[first:] = [Block("component", inside[0].start, block.end, children=inside)]
    return found


def _tag_of(text: str, block: Block) -> str:
    line = text[block.start : block.end].strip()
    return tag[0] if line.startswith("<") and (tag := _TAG.search(line)) else ":::"


def _with_those_in_components(blocks: list[Block]) -> Iterator[Block]:
    waiting = [*blocks]
    while waiting:
        yield (block := waiting.pop())
        waiting += block.children or ()
