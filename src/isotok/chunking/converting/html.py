"""The main content of a web page as Markdown. Links keep their text, and pictures are left out."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from isotok.chunking.converting.content import HEADINGS, main_content
from isotok.chunking.converting.nesting import flattened
from isotok.chunking.converting.page import Page, fenced

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = {"ul", "ol", "menu"}
_LAYOUTS = {*_LISTS, "blockquote", "table"}  # with a heading in it, such a one is only for layout
_CODE = {"code", "kbd", "samp", "tt"}
_BLOCKS = {*_HEADINGS, *_LISTS, "pre", "table", "blockquote", "li", "dl", "dt", "dd", "p", "div"}
_BLOCKS |= {"address", "article", "aside", "caption", "center", "details", "fieldset", "figcaption"}
_BLOCKS |= {"figure", "footer", "form", "header", "hgroup", "hr", "legend", "main", "section"}
_BLOCKS |= {"summary", "tbody", "td", "tfoot", "th", "thead", "tr"}
_DEEPEST = 80  # elements, below which only the text is taken
_SPAN_DIGITS = {"colspan": 2, "rowspan": 3}  # a larger span is only for layout
_BREAK = "\0"  # stands for <br> until spaces are collapsed; the parser leaves none in the text
# XHTML may close these in their first tag, after which HTML would take the whole page for theirs.
_SELF_CLOSED = re.compile(r"<(?:title|script|style|textarea|iframe|noscript)\b[^<>]*+(?<=/)>")
_SPACES = re.compile(r"[ \t\n\r\f]+")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-(?!default|none)([\w+#-]+)")
# Text that Markdown would take for the start of a block, or in a heading for markup.
_BLOCK_MARK = re.compile(
    r"^(?=#{1,6}(?!\S)|>|<[!?/A-Za-z]|```|~~~|[-=_*]+$|[-+*](?!\S)|:::|\{/\*)", re.MULTILINE
)
_INLINE_MARK = re.compile(r"(`[^`]*`)|([\\*\[<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|[}#]$)")


class _Block(NamedTuple):
    markdown: str
    anchor: str = ""


def convert(text: str) -> Page:
    page = Page()
    for content in main_content(LexborHTMLParser(flattened(_SELF_CLOSED.sub("", text)))):
        for markdown, anchor in _of_element(content, 0):
            if anchor:
                page.mark(anchor)
            page.add(markdown)
    return page


def _of_element(node: LexborNode, depth: int) -> Iterator[_Block]:
    tag = node.tag
    if anchor := _anchor(node):
        yield _Block("", anchor)
    if depth > _DEEPEST:
        yield _paragraph([node.text(separator=" ")])
    elif tag in _HEADINGS:
        inner = node.css_first("[id], a[name]")
        if title := _INLINE_MARK.sub(_escaped, _line(node, depth)):
            yield _Block(f"{'#' * _HEADINGS[tag]} {title}", _anchor(inner) if inner else "")
    elif tag == "pre" or (tag == "div" and node.attrs.get("class") == "fragment"):  # of Doxygen
        yield _Block(fenced(_preformatted(node), _language(node)))
    elif tag in _LAYOUTS and node.css_first(HEADINGS):
        yield from _of_children(node, depth)
    elif tag in _LISTS:
        yield from _of_list(node, depth)
    elif tag == "blockquote":
        yield from _marked(_of_children(node, depth), "> ", "> ")
    elif tag == "table" and not node.css_first("pre, td table"):
        yield from _of_table(node, depth)
    elif tag == "dt" and (term := _line(node, depth)):
        yield _paragraph([term if term.endswith(":") else f"{term}:"])  # it leads up to the rest
    else:
        yield from _of_children(node, depth)


def _of_children(parent: LexborNode, depth: int) -> Iterator[_Block]:
    run: list[str] = []
    for node in parent.iter(include_text=True):
        if node.tag in _BLOCKS or _holds_blocks(node):
            yield _paragraph(run)
            yield from _of_element(node, depth + 1)
            run = []
        else:
            if node.tag in ("a", "span") and (anchor := _anchor(node)) and not "".join(run).strip():
                yield _Block("", anchor)
            run.append(_inline(node, depth + 1))
    yield _paragraph(run)


def _holds_blocks(node: LexborNode, depth: int = 3) -> bool:
    """As a link around a card does, or a custom element."""
    children = node.iter() if depth and node.is_element_node else ()
    return any(child.tag in _BLOCKS or _holds_blocks(child, depth - 1) for child in children)


def _inline(node: LexborNode, depth: int) -> str:
    if node.is_text_node:
        return node.text_content or ""
    if node.tag == "br":
        return _BREAK
    if depth > _DEEPEST:
        return node.text()
    if node.tag in _CODE:
        code = node.text()
        return f"`{code}`" if code.strip() and "`" not in code else code
    if node.tag == "img":  # a formula may be a picture of its `alt`
        return node.attrs.get("alt") or "" if "math" in (node.attrs.get("class") or "") else ""
    if node.tag == "math" and (tex := _tex(node)):
        return f"${tex}$"
    text = "".join([_inline(child, depth + 1) for child in node.iter(include_text=True)])
    if node.tag == "sup" and text.removeprefix("-").isdecimal() and not node.css_first("a"):
        return f"^{text}"
    return f" {text} " if node.tag in _BLOCKS or node.tag == "label" else text  # as of a tab


def _tex(math: LexborNode) -> str:
    """The source of a formula. Its MathML as text would turn one half into `12`."""
    source = math.css_first("annotation[encoding='application/x-tex']")
    return (source.text() if source else math.attrs.get("alttext") or "").strip()


def _line(node: LexborNode, depth: int) -> str:
    return " ".join(_inline(node, depth).replace(_BREAK, " ").split())


def _paragraph(run: list[str]) -> _Block:
    lines = (line.strip() for line in _SPACES.sub(" ", "".join(run)).split(_BREAK))
    return _Block(_BLOCK_MARK.sub(r"\\", "\n".join(filter(None, lines))))


def _of_list(node: LexborNode, depth: int) -> Iterator[_Block]:
    start = node.attrs.get("start") or ""
    number = int(start) if start.isdecimal() and len(start) < 9 else 1
    for item in node.iter(include_text=True):
        if item.is_text_node:
            yield _paragraph([_inline(item, depth)])
        elif item.is_element_node:
            mark = f"{number}. " if node.tag == "ol" else "- "
            yield from _marked(_of_element(item, depth + 1), mark, " " * len(mark))
            number += item.tag == "li"


def _marked(blocks: Iterable[_Block], mark: str, margin: str) -> Iterator[_Block]:
    """With `mark` before the first line, and `margin` before the others."""
    for markdown, anchor in blocks:
        if markdown:
            markdown, mark = mark + markdown.replace("\n", "\n" + margin), margin
        yield _Block(markdown, anchor)


def _of_table(table: LexborNode, depth: int) -> Iterator[_Block]:
    if caption := table.css_first("caption"):
        yield _paragraph([_inline(caption, depth)])
    cells = _grid(table, depth)
    if rows := [[cell.replace("|", "\\|") for cell in row] for row in cells if any(row)]:
        width = max(map(len, rows))
        rows[:1] = rows[0] + [""] * (width - len(rows[0])), ["-"] * width
        yield _Block("\n".join(f"| {' | '.join(row)} |" for row in rows))


def _grid(table: LexborNode, depth: int) -> Iterator[list[str]]:
    """A cell that spans several places is in the first, and the others are empty."""
    free_from: dict[int, int] = {}  # by column, the first row that no cell above reaches into
    for number, row in enumerate(table.css("tr")):
        texts: list[str] = []
        for cell in row.iter():
            if cell.tag in ("td", "th"):
                while free_from.get(len(texts), 0) > number:
                    texts.append("")
                first, stop = len(texts), number + _span(cell, "rowspan")
                texts += [_line(cell, depth), *[""] * (_span(cell, "colspan") - 1)]
                if stop > number + 1:
                    free_from |= dict.fromkeys(range(first, len(texts)), stop)
        yield texts


def _span(cell: LexborNode, attribute: str) -> int:
    count = cell.attrs.get(attribute) or ""
    return int(count) if count.isdecimal() and len(count) <= _SPAN_DIGITS[attribute] else 1


def _preformatted(node: LexborNode) -> str:
    """Highlighters end a line with <br>, or give each a <div>."""
    pieces = [""]
    for each in node.traverse(include_text=True):
        if each.is_text_node:
            pieces.append(each.text_content or "")
        elif each.tag == "br" or (each.tag == "div" and not pieces[-1].endswith("\n")):
            pieces.append("\n")
    return "".join(pieces)


def _language(pre: LexborNode) -> str:
    near = pre.css_first("code"), pre, pre.parent, pre.parent and pre.parent.parent
    classes = (node.attributes.get("class") or "" for node in near if node)
    return found[1] if (found := _LANGUAGE.search(" ".join(classes))) else ""


def _anchor(node: LexborNode) -> str:
    return node.id or (node.tag == "a" and node.attrs.get("name")) or ""


def _escaped(found: re.Match[str]) -> str:
    return found[1] or f"\\{found[2]}"
