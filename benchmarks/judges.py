"""What each format's own parser finds in a document: its blocks, headings and definitions.

A unit is a kind, a first line and an end line, counted from 0. A heading is a first line and the
titles that hold from there on.
"""

import ast
import re
from importlib import import_module
from itertools import pairwise

import docutils.core
import tree_sitter
from bs4 import BeautifulSoup
from docutils import nodes
from docutils.parsers.rst import Directive, directives, roles
from markdown_it import MarkdownIt

MARKDOWN = MarkdownIt("commonmark").enable("table")
MARKDOWN_UNITS = {"fence": "code", "code_block": "code", "tr_open": "row", "list_item_open": "item"}
MARKDOWN_UNITS |= {"heading_open": "heading", "paragraph_open": "paragraph"}
GRAMMARS = {"cpp": "cpp", "cs": "c_sharp", "go": "go", "java": "java", "js": "javascript"}
GRAMMARS |= {"lua": "lua", "php": "php", "py": "python", "rb": "ruby", "rs": "rust", "sh": "bash"}
DEFINITION = re.compile(r"(function|method|constructor)_(definition|declaration|item)|method")


def letters(title):
    """Titles are compared by these, as parsers differ in the marks that they keep."""
    return "".join(filter(str.isalnum, title))


def paths(headings):
    """From the line, level and title of each."""
    enclosing = []
    for line, level, title in headings:
        enclosing = [*(each for each in enclosing if each[0] < level), (level, letters(title))]
        yield line, tuple(title for _, title in enclosing if title)


def markdown(text):
    """MDX is read as CommonMark without its tags and comments, and an admonition as a list item."""
    text = re.sub(r"(?s)\A---\n.*?\n---\n", lambda front: "\n" * front[0].count("\n"), text)
    text = re.sub(r"(?m)^ *</?[A-Z][a-z].*> *$", "", text)
    text = re.sub(r"(?ms)^\{/\*(.*?)\*/\}", r"<?\1?>", text)
    text = re.sub(r'(?m)^( *)(?:!!!|\?\?\?\+?|===) (?=[\w"])', r"\1+   ", text)
    tokens = MARKDOWN.parse(text)
    units = [
        (MARKDOWN_UNITS[each.type], *each.map) for each in tokens if each.type in MARKDOWN_UNITS
    ]
    headings = [
        (token.map[0], int(token.tag[1]), title_of(inline))
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and not token.level
    ]
    return units, list(paths(headings))


def title_of(inline):
    title = "".join(
        part.content for part in inline.children if part.type in ("text", "code_inline")
    )
    return re.sub(r"(\{\s*([:#./]|[\w-]+=).*\}|\[#.*\])$", "", title)


class SphinxDirective(Directive):
    """Any that docutils does not know. Its body is code or more reStructuredText."""

    optional_arguments, final_argument_whitespace, has_content = 1, True, True

    def run(self):
        if re.search("code|test|production|toctree", self.name):
            node = nodes.literal_block(rawsource="\n".join(self.content))
            node.line = self.content_offset + 1
        else:
            self.state.nested_parse(self.content, self.content_offset, node := nodes.container())
        return [node]


def sphinx_role(name, source, text, *rest):
    return [nodes.literal(source, re.sub(r"^[~!]|\s<.*>$", "", text))], []


def rst(text):
    for name in {*re.findall(r"\.\. +([\w:-]+)::", text)}:
        directives.register_directive(name, SphinxDirective)
    for name in {*re.findall(r":([\w:-]+):`", text)}:
        roles.register_local_role(name, sphinx_role)
    settings = {"report_level": 5, "halt_level": 5, "doctitle_xform": False, "docinfo_xform": False}
    tree = docutils.core.publish_doctree(text, settings_overrides=settings)
    lines, units, headings = [line.strip() for line in text.split("\n")], [], []
    for section in tree.findall(nodes.section):
        title, level, outer = section[0], 1, section
        while isinstance(outer := outer.parent, nodes.section):
            level += 1
        if title.line:
            first = title.line - 2
            first -= first > 0 and lines[first - 1] == lines[first + 1]
            units.append(("heading", first, title.line))
            headings.append((first, level, title.astext()))
    kinds = {nodes.paragraph: "paragraph", nodes.literal_block: "code", nodes.doctest_block: "code"}
    for node in tree.findall(lambda node: type(node) in kinds and node.line and node.rawsource):
        source = [line.strip() for line in node.rawsource.strip().split("\n")]
        near = range(max(node.line - len(source) - 1, 0), min(node.line + 2, len(lines)))
        if firsts := [line for line in near if lines[line : line + len(source)] == source]:
            units.append((kinds[type(node)], firsts[-1], firsts[-1] + len(source)))
    return units, list(paths(headings))


def html_paths(source):
    """Those of all headings in the main part of a page."""
    page = BeautifulSoup(source, "html.parser")
    main = page.select_one("main, [role=main]") or page
    found = main.find_all(re.compile("^h[1-6]$"))
    return {(), *(path for _, path in paths((0, int(h.name[1]), h.get_text()) for h in found))}


def html_navigation(source):
    """Runs of words that a page has in its navigation, and not in its main part."""
    page = BeautifulSoup(source, "html.parser")
    runs = {each for nav in page.select("nav, [role=navigation]") for each in nav.stripped_strings}
    main = (page.select_one("main, [role=main]") or page).get_text()
    main = " ".join(main.split())
    return {run for run in runs if " " in run and run not in main}


def grammar(suffix):
    module = import_module(f"tree_sitter_{GRAMMARS[suffix]}")
    return module.language_php() if suffix == "php" else module.language()


def code(text, suffix):
    """Each function or method, in Python with its decorators."""
    if suffix == "py":
        return [
            ("function", min(p.lineno for p in [node, *node.decorator_list]) - 1, node.end_lineno)
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        ], []
    data, units = text.encode(), []
    tree = tree_sitter.Parser(tree_sitter.Language(grammar(suffix))).parse(data)
    waiting = [tree.root_node]
    while waiting:
        node = waiting.pop()
        waiting += node.named_children
        if DEFINITION.fullmatch(node.type) and not node.has_error:
            first, last = (data.count(b"\n", 0, at) for at in (node.start_byte, node.end_byte - 1))
            units.append(("function", first, last + 1))
    return units, []
