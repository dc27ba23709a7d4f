"""The text of a heading as a reader sees it: without badges, anchors and the targets of links."""

import re
from functools import cached_property
from typing import Any

import pyromark

_LONGEST_SOURCE = 2000  # characters
_ATTRIBUTE = r"""(?: [\#.][^\s{}]+ | [\w-]+=(?:"[^"]*"|'[^']*'|[^\s{}"']+) | - )"""
_LAST_ATTRIBUTES = re.compile(
    rf"""(?: \\?\{{ :? [ ]? {_ATTRIBUTE} (?:[ ]{_ATTRIBUTE})* [ ]? \}}  # MkDocs, Pandoc, kramdown
           | \{{/\* [^{{}}]* \*/\}}                                    # MDX
           | \{{[%{{] [ ]? \#[^\s{{}}]+ [ ]? [%}}]\}}                  # Markdoc, mdBook
           | (?<!\\)\[ (?: \#[^\s\[\]]+ | !?toc ) \]                   # Nextra, Fumadocs
           | <!-- [^<>]* -->
         )$""",
    re.VERBOSE,
)
_MOST_ATTRIBUTES = 4  # groups of them
_CLOSING_HASHES = re.compile(r"(?:^| )#+$")
# An underscore in a word opens nothing, nor does anything in a span of code.
_WITHOUT_MARKUP = re.compile(r"(?:[^\\&<\[*_`~]++|(?<=[^\W_])_|`[^`]++`(?!`))*+")
_OPTIONS = pyromark.Options.ENABLE_STRIKETHROUGH
_PERMALINKS = {"", "#", "¶"}
# Any other tag that is not closed may be text, as in `Vec<T>`.
_UNSEEN_HTML = re.compile(
    r"""<(?: !-- | / | [^>]*(?:=|/>)
           | (?:a|abbr|b|br|code|del|div|em|i|ins|kbd|mark|s|samp|small|span
               |strong|su[bp]|tt|u|var)>
         )""",
    re.VERBOSE,
)


def _seen_of(tag: str, title: str) -> str:
    if tag.startswith("<br"):
        return " "
    return "" if _UNSEEN_HTML.match(tag) or f"</{tag[1:]}" in title else tag


class Titles:
    def __init__(self, document: str) -> None:
        self._document = document

    def of(self, heading: str) -> str:
        """`heading` has its hashes or its underline."""
        lines, _, last = heading.strip().rpartition("\n")
        source = " ".join((lines or last.lstrip("#"))[:_LONGEST_SOURCE].split())
        if not lines and source.endswith("#"):
            source = _CLOSING_HASHES.sub("", source)
        for _ in range(_MOST_ATTRIBUTES):
            if not (
                source.endswith(("}", "]", "-->")) and (found := _LAST_ATTRIBUTES.search(source))
            ):
                break
            source = source[: found.start()].rstrip()
        return source if _WITHOUT_MARKUP.fullmatch(source) else self._rendered(source)

    def _rendered(self, source: str) -> str:
        """Code keeps its backticks."""
        data = f"# {source} #".encode("utf-8", "replace")
        pieces: list[str] = []
        starts: list[int] = []  # in `pieces`, of the links and images that are open
        events: Any = pyromark.events_with_range(
            data.decode(), options=_OPTIONS, broken_link_callback=self._target
        )
        for event, span in events:
            ((name, value),) = event.items()
            if name == "Text":
                pieces.append(value)
            elif name == "InlineHtml":
                pieces.append(_seen_of(value, source))
            elif name == "Code":
                pieces.append(data[span["start"] : span["end"]].decode())
            elif name == "Start" and ("Link" in value or "Image" in value):
                starts.append(len(pieces))
            elif name == "End" and value in ("Link", "Image"):
                first = starts.pop()
                if value == "Image" or "".join(pieces[first:]) in _PERMALINKS:
                    del pieces[first:]
        return " ".join("".join(pieces).split())

    def _target(self, link: Any) -> tuple[str, str] | None:
        return ("", "") if link["reference"].casefold() in self._labels else None

    @cached_property
    def _labels(self) -> set[str]:
        valid = self._document.encode("utf-8", "replace").decode()
        return {label.casefold() for label in pyromark.reference_definitions(valid)}
