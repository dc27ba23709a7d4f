"""The part of a web page that is its content."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

HEADINGS = "h1, h2, h3, h4, h5, h6"


def _within(outer: str, inner: str) -> str:
    """Lexbor takes `:is(a, b) c` to mean a child, and not any descendant."""
    return ", ".join(f"{each} {inner}" for each in outer.split(","))


_UNSEEN = f"""
    script, style, template, noscript, svg, canvas, iframe, object, audio, video, select, textarea,
    button:not({_within(HEADINGS, "*")}), annotation-xml, .katex-html,
    annotation:not([encoding='application/x-tex']),
    [hidden]:not([role=tabpanel], [hidden=until-found]), .headerlink, .hash-link, .header-anchor,
    .viewcode-link, .mw-editsection, .linenos, .lineno, .jp-InputPrompt, .jp-OutputPrompt,
    {_within(".nbinput, .nboutput, .cell", ".prompt")}
"""
_NAVIGATION = """
    nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], [role=doc-toc],
    .breadcrumb, .breadcrumbs, .toc, #toc, #TOC, #table-of-contents, .toctree-wrapper,
    .contents.topic, .contents.local, .navbar, .navheader, .navfooter, .sphinxsidebar, .pagination,
    .prev-next-area, .skip-link, .genindex-jumpbox, .modindex-jumpbox, .indextable,
    .table-of-contents, .theme-edit-this-page
"""
# Where a page does not say which part is the main one.
_AROUND_CONTENT = """
    :is(header, footer, aside):not(article *, section *), .sidebar, #sidebar, .nav, #nav, .menu,
    #menu, .navigation, #navigation, .related, .footer, #footer, #header, #titlearea, .navpath,
    .header > .summary
"""
_MAIN = ":is(main, [role=main]):not([hidden], main *, [role=main] *)"
_TITLE = f"h1:not({_within('nav, aside, dialog, [role=navigation]', '*')})"
_LINKS_IN_TITLES = _within(f"{HEADINGS}, dt", "a[href*='#']")
_PERMALINKS = {"#", "¶", "§", "🔗", "\u200b"}
_NEIGHBOURS = "a:is([rel=next], [rel=prev], [rel=previous], [rel=up], [rel=contents], [rel=index])"
_SHORTEST_MENU = 5  # links
_LINKED_IN_MENU = 0.9  # of its text
_OF_ANOTHER_SITE = re.compile(r"[A-Za-z]+:|//")


def main_content(page: LexborHTMLParser) -> list[LexborNode]:
    """Its main parts, or else its body, after any title that stands above them."""
    if mains := [main for main in page.css(_MAIN) if main.text(strip=True)]:
        first = page.css_first(f":is({_TITLE}, {_MAIN})")
        has_title = any(main.css_first("h1") for main in mains)
        is_title = first and first.tag == "h1" and not (has_title or first.css_first("a"))
        found = [first, *mains] if first and is_title else mains
    else:
        found = [page.body] if page.body else []
    for content in found:
        _clear(content, is_main=bool(mains))
    return found


def _clear(content: LexborNode, is_main: bool) -> None:
    _remove(content.css(_UNSEEN), content)
    for title in content.css(HEADINGS) if content.css_first("button") else ():
        _remove(_buttons_beside(title), content)
    size = len(content.text())
    clutter = content.css(_NAVIGATION if is_main else f"{_NAVIGATION}, {_AROUND_CONTENT}")
    clutter = [node for node in clutter if not (_is_content(node, size) or _is_section(node))]
    _remove(clutter, content)
    near = _once(link.parent for link in content.css(_NEIGHBOURS) if link.parent)
    _remove([node for node in near if _is_mostly_links(node, 1 / 3)], content)
    menus = content.css(":is(ul, ol):not(ul *, ol *)")
    _remove([node for node in menus if _is_menu(node, is_main)], content)
    links = _once(content.css(_LINKS_IN_TITLES))
    marks = [link for link in links if link.text(strip=True) in _PERMALINKS]
    _remove(
        [part for mark in marks for part in mark.iter(include_text=True)], content
    )  # not its id


def _buttons_beside(title: LexborNode) -> list[LexborNode]:
    """Such as "Copy link". In an accordion, the button holds the title itself."""
    buttons = title.css("button")
    inside = "".join(button.text() for button in buttons)
    return buttons if buttons and _letters(inside) != _letters(title.text()) else []


def _is_content(node: LexborNode, size_of_page: int) -> bool:
    """A header may have the page's own title, and any class may be on what wraps the whole page."""
    if node.tag == "nav" or not (title := node.css_first("h1")):
        return False
    is_header = "header" in (node.tag, node.id)
    is_page_title = is_header and not (title.css_first("a") or node.css_first("nav"))
    return is_page_title or 2 * len(node.text()) > size_of_page


def _is_section(node: LexborNode) -> bool:
    """Generators make an id of a title, which may well be "Navigation" or "Table of contents"."""
    title = node.css_first(f"{HEADINGS}, dt") if node.id and node.tag != "nav" else None
    if not (node.id and title and _letters(title.text()) == _letters(node.id)):
        return False
    if title.mem_id != node.mem_id:
        return 2 * (_linked_size(node) - _linked_size(title)) < _size(node) - _size(title)
    below = title.next
    while below and not _size(below):
        below = below.next
    return bool(below and (below.is_text_node or 2 * _linked_size(below) < _size(below)))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _is_menu(items: LexborNode, is_main: bool) -> bool:
    """Only links: to places in the page or, outside of a main part, mostly to other pages."""
    targets = [link.attrs.get("href") or "" for link in items.css("a[href]")]
    if len(targets) < _SHORTEST_MENU or not _is_mostly_links(items, _LINKED_IN_MENU):
        return False
    if is_main:
        return all(target.startswith("#") for target in targets)
    return 2 * sum(not _OF_ANOTHER_SITE.match(target) for target in targets) > len(targets)


def _is_mostly_links(node: LexborNode, share: float) -> bool:
    return _linked_size(node) >= share * _size(node) and not node.css_first(HEADINGS)


def _size(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _linked_size(node: LexborNode) -> int:
    return sum(map(_size, node.css("a[href]")))


def _once(nodes: Iterable[LexborNode]) -> list[LexborNode]:
    return [*{node.mem_id: node for node in nodes}.values()]


def _remove(nodes: Iterable[LexborNode], content: LexborNode) -> None:
    """The inner ones go first, and each only once, though several selectors may find it."""
    for node in reversed(_once(nodes)):
        if node.mem_id != content.mem_id:
            node.decompose()
