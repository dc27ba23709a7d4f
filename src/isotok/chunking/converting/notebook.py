"""The cells of a Jupyter notebook, with the text of their outputs and without their pictures."""

import json
import re
from collections.abc import Iterator
from typing import Any

from isotok.chunking.converting import html
from isotok.chunking.converting.page import Page, fenced

_PICTURE = re.compile(
    r"!\[([^\[\]]*)\]\(\s*(?:data|attachment):[^()]*\)|<img\s[^<>]*?src=[\"']?data:[^<>]*>"
)
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_OBJECT = re.compile(r"<[^<>\n]*(?:\bobject|\bat 0x[0-9a-fA-F]+)>")  # says nothing of what is shown


def convert(text: str) -> Page:
    page = Page()
    if not text.strip():
        return page
    try:
        notebook = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"not a notebook, as its JSON is invalid: {error}") from None
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}]}:
            language = _language(notebook.get("metadata"))
        case _:
            raise ValueError("not a notebook, as it has no list of cells")
    for number, cell in enumerate(cells, 1):
        try:
            blocks = [block for block in _blocks(cell, language) if block.strip()]
        except (AttributeError, KeyError, TypeError):
            raise ValueError(f"cell {number} is not in the format of a notebook") from None
        for block in blocks:
            page.mark(f"cell-{number}")
            page.add(block)
    return page


def _language(metadata: Any) -> str:
    match metadata:
        case {"language_info": {"name": str(name)}} | {"kernelspec": {"language": str(name)}}:
            return re.sub(r"[\s`]", "", name)
    return ""


def _blocks(cell: Any, language: str) -> Iterator[str]:
    """`input` and cells that are headings are those of format 3."""
    source = _joined(cell.get("source") or cell.get("input"))
    match cell["cell_type"]:
        case "markdown":
            yield _without_pictures(source)
        case "heading":
            yield f"{'#' * min(cell['level'], 6)} {source}"
        case "code":
            yield fenced(source, language)
            yield from map(_shown, cell.get("outputs") or ())
        case _:
            yield fenced(source)


def _shown(output: Any) -> str:
    if "ename" in output:
        return fenced(_COLOURS.sub("", f"{output['ename']}: {output.get('evalue', '')}"))
    data = output.get("data") or {}
    if "png" in output or any(type.startswith(("image/", "video/", "audio/")) for type in data):
        return ""
    if "text/markdown" in data:
        return _without_pictures(_joined(data["text/markdown"]))
    plain = _COLOURS.sub("", _joined(output.get("text") or data.get("text/plain")))
    if plain.strip() and not _OBJECT.fullmatch(plain.strip()):
        return fenced("\n".join(map(_last_drawn, plain.split("\n"))))
    if "text/html" in data:
        return html.convert(_joined(data["text/html"])).markdown
    return _joined(data.get("text/latex"))


def _last_drawn(line: str) -> str:
    """A progress bar draws its line again and again."""
    return line.rstrip("\r").rpartition("\r")[2]


def _without_pictures(markdown: str) -> str:
    return _PICTURE.sub(lambda picture: picture[1] or "", markdown).strip("\n").rstrip()


def _joined(lines: str | list[str] | None) -> str:
    """An output that was cut short may end in half a surrogate pair."""
    return "".join(lines or "").replace("\r\n", "\n").encode(errors="replace").decode()
