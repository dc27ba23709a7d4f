"""The cells of a Jupyter notebook, with the text of their outputs and without their pictures."""

import json
import re
from collections.abc import Iterator
from typing import Any

from isotok.chunking.converting import html
from isotok.chunking.converting.page import Page, fenced

_PICTURE = re.compile(
    r"""!\[([^\[\]]*)\]\(\s*(?:data|attachment):(?:[^()]|\([^()]*\))*+\)
      | <img\s[^<>]*?src=["']?(?:data|attachment):[^<>]*>""",
    re.VERBOSE,
)
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# It says nothing of what is shown.
_OBJECT = re.compile(r"<(?:[^<>\n]*(?:\bobject|\bat 0x[0-9a-fA-F]+)|Figure size [^<>\n]*)>")
_OLD_TYPES = {"png": "image/png", "jpeg": "image/jpeg", "svg": "image/svg+xml"}  # up to format 3
_OLD_TYPES |= {"text": "text/plain", "html": "text/html", "latex": "text/latex"}


def convert(text: str) -> Page:
    page = Page()
    if not text.strip():
        return page
    try:
        notebook = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"not a notebook, as its JSON is invalid: {error}") from None
    cells, language = _cells(notebook), _language(notebook.get("metadata"))
    line_end = "\n" if notebook.get("nbformat") == 2 else ""  # its lists of lines lack them
    for number, cell in enumerate(cells, 1):
        try:
            blocks = [block for block in _blocks(cell, language, line_end) if block.strip()]
        except (AttributeError, KeyError, TypeError):
            raise ValueError(f"cell {number} is not in the format of a notebook") from None
        for block in blocks:
            page.mark(f"cell-{number}")
            page.add(block)
    return page


def _cells(notebook: Any) -> list[Any]:
    match notebook:
        case {"cells": list(cells)}:
            return cells
        case {"worksheets": list(sheets)}:
            return [cell for sheet in sheets for cell in _cells(sheet)]
    raise ValueError("not a notebook, as it has no list of cells")


def _language(metadata: Any) -> str:
    match metadata:
        case {"language_info": {"name": str(name)}} | {"kernelspec": {"language": str(name)}}:
            return re.sub(r"[\s`]", "", name)
    return ""


def _blocks(cell: Any, language: str, line_end: str) -> Iterator[str]:
    """`input`, and cells of headings or HTML, are those of formats 2 and 3."""
    source = _joined(cell.get("source") or cell.get("input"), line_end)
    match cell["cell_type"]:
        case "markdown":
            yield _without_pictures(source)
        case "heading":
            yield f"{'#' * min(cell['level'], 6)} {' '.join(source.split())}"
        case "html":
            yield html.convert(source).markdown
        case "code":
            yield fenced(source, language or _language({"kernelspec": cell}))
            yield from (_shown(output, line_end) for output in cell.get("outputs") or ())
        case _:
            yield fenced(source)


def _shown(output: Any, line_end: str) -> str:
    if "ename" in output:
        return fenced(_COLOURS.sub("", f"{output['ename']}: {output.get('evalue', '')}"))
    data = output.get("data") or {
        new: output[old] for old, new in _OLD_TYPES.items() if old in output
    }
    if any(type.startswith(("image/", "video/", "audio/")) for type in data):
        return ""
    if "text/markdown" in data:
        return _without_pictures(_joined(data["text/markdown"], line_end))
    plain = _COLOURS.sub("", _joined(data.get("text/plain"), line_end))
    if plain.strip() and not _OBJECT.fullmatch(plain.strip()):
        return fenced("\n".join(map(_last_drawn, plain.split("\n"))))
    if "text/html" in data:
        return html.convert(_joined(data["text/html"], line_end)).markdown
    return _joined(data.get("text/latex"), line_end)


def _last_drawn(line: str) -> str:
    """A progress bar draws its line again and again."""
    return line.rstrip("\r").rpartition("\r")[2]


def _without_pictures(markdown: str) -> str:
    return _PICTURE.sub(lambda picture: picture[1] or "", markdown).strip("\n").rstrip()


def _joined(lines: str | list[str] | None, line_end: str) -> str:
    """An output that was cut short may end in half a surrogate pair."""
    text = lines if isinstance(lines, str) else line_end.join(lines or ())
    return text.replace("\r\n", "\n").encode(errors="replace").decode()
