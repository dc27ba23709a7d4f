"""The text of a heading as a reader sees it: without badges, anchors and the targets of links."""

import re
from functools import cached_property
from typing import Any

import pyromark

_LONGEST_SOURCE = 2000  # characters
_ATTRIBUTE = r"""(?:[\#.][^\s{}]+ | [\w-]+=(?:"[^"]*"|'[^']*'|[^\s{}"']+))"""
_ATTRIBUTES = re.compile(
    rf"""(?: \\?\{{ :? [ ]? {_ATTRIBUTE} (?:[ ]{_ATTRIBUTE})* [ ]? \}}  # MkDocs, Pandoc, kramdown
           | \{{/\* [^{{}}]* \*/\}}                                    # MDX
           | (?<!\\)\[\#[^\s\[\]]+\]                                   # Nextra, Fumadocs
         )$""",
    re.VERBOSE,
)
_HASHES = re.compile(r"\A#{1,6}(?: |$)")
_CLOSING_HASHES = re.compile(r"(?:^| )#+$")
_MARKUP = re.compile(r"[\\&<\[*]|_(?<![^\W_]_)")  # an underscore in a word opens nothing
_PERMALINKS = {"", "#", "¶"}
# Any other tag may be text, as in `Vec<T>`.
_UNSEEN_HTML = re.compile(
    r"""<(?: !-- | / | [^>]*(?:=|/>)
           | (?:a|abbr|b|br|code|del|div|em|i|ins|kbd|mark|s|samp|small|span
               |strong|su[bp]|tt|u|var)>
         )""",
    re.VERBOSE,
)


class Titles:
    def __init__(self, document: str) -> None:
        self._document = document

    def of(self, heading: str) -> str:
        """`heading` has its hashes or its underline."""
        lines, _, underline = heading.strip().rpartition("\n")
        source = " ".join((lines or underline)[:_LONGEST_SOURCE].split())
        if not lines:
            source = _HASHES.sub("", source)
            source = _CLOSING_HASHES.sub("", source) if source.endswith("#") else source
        if source.endswith(("}", "]")):
            source = _ATTRIBUTES.sub("", source).rstrip()
        return self._rendered(source) if _MARKUP.search(source) else source

    def _rendered(self, source: str) -> str:
        """Code keeps its backticks."""
        data = f"# {source} #".encode("utf-8", "replace")
        pieces: list[str] = []
        starts: list[int] = []  # in `pieces`, of the links and images that are open
        events: Any = pyromark.events_with_range(data.decode(), broken_link_callback=self._target)
        for event, span in events:
            ((name, value),) = event.items()
            if name == "Text" or (name == "InlineHtml" and not _UNSEEN_HTML.match(value)):
                pieces.append(value)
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
