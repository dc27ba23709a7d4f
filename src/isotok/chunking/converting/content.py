"""The part of a web page that is its content."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

_UNSEEN = """
    script, style, template, noscript, svg, canvas, iframe, object, audio, video, button, select,
    textarea, annotation, annotation-xml, [hidden]:not([role=tabpanel], [hidden=until-found]),
    .headerlink, .hash-link, .header-anchor, .viewcode-link, .linenos, .lineno, .mw-editsection,
    .katex-html
"""
_NAVIGATION = """
    nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], [role=doc-toc],
    .breadcrumb, .breadcrumbs, .toc, #toc, .toctree-wrapper, .contents.topic, .contents.local,
    .navbar, .navheader, .navfooter, .sphinxsidebar, .pagination, .prev-next-area, .skip-link,
    .genindex-jumpbox, .modindex-jumpbox, .indextable
"""
# Where a page does not say which part is the main one.
_AROUND_CONTENT = """
    :is(header, footer, aside):not(article *, section *), .sidebar, #sidebar, .nav, #nav, .menu,
    #menu, .navigation, #navigation, .related, .footer, #footer, #header
"""
_PERMALINKS = {"", "#", "¶", "§", "🔗", "\u200b"}


def main_content(page: LexborHTMLParser) -> LexborNode | None:
    content = page.css_first("main:not([hidden]), [role=main]")
    clutter = _NAVIGATION if content else f"{_NAVIGATION}, {_AROUND_CONTENT}"
    if not (content := content or page.body):
        return None
    _remove([*content.css(_UNSEEN)], content)
    # Such a class may also be on what wraps the whole page.
    size = len(content.text())
    _remove([node for node in content.css(clutter) if not _is_content(node, size)], content)
    links = content.css(":is(h1, h2, h3, h4, h5, h6, dt) a[href^='#']:not([id], [name])")
    _remove([link for link in links if link.text(strip=True) in _PERMALINKS], content)
    return content


def _is_content(node: LexborNode, size_of_page: int) -> bool:
    if node.tag == "nav" or not (title := node.css_first("h1")):
        return False
    is_page_title = node.tag == "header" and not (title.css_first("a") or node.css_first("nav, ul"))
    return is_page_title or 2 * len(node.text()) > size_of_page


def _remove(nodes: list[LexborNode], content: LexborNode) -> None:
    """The inner ones go first, and each only once, though several selectors may find it."""
    for node in reversed({node.mem_id: node for node in nodes}.values()):
        if node.mem_id != content.mem_id:
            node.decompose()
