"""`tok.chunk`: cut a text into pieces that each fit a budget of tokens.

Token counts do not add up across a cut, so a chunk's ids always come from encoding that very chunk.
Estimates only choose which ends to try: a bad one costs time or leaves room, and breaks no promise.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from isotok.calls import arguments
from isotok.chunking.boundaries import content_start
from isotok.chunking.budget import Budget
from isotok.chunking.names import CONVERTED, STRUCTURES
from isotok.chunking.outline import Outline
from isotok.chunking.packing import Packer
from isotok.chunking.plain import PlainChunker
from isotok.chunking.result import Chunk
from isotok.importing import import_lock

if TYPE_CHECKING:
    from isotok.chunking.converting.page import Page
    from isotok.runtime import Runtime

__all__ = ["Chunk", "as_markdown", "chunk"]


def chunk(
    runtime: Runtime,
    text: str,
    max_tokens: int,
    overlap: int,
    prompt: str,
    literal: bool,
    structure: str,
    prefix_headings: bool,
) -> list[Chunk]:
    if not (isinstance(text, str) and isinstance(prompt, str)):
        name, value = ("prompt", prompt) if isinstance(text, str) else ("text", text)
        raise TypeError(f"{name} must be a str; found {type(value).__name__}")
    max_tokens = arguments.natural("max_tokens", max_tokens)
    overlap = arguments.natural("overlap", overlap)
    if structure not in STRUCTURES:
        raise ValueError(
            f"structure is {structure!r}; it must be 'text', 'markdown' or 'rst' for prose, "
            "'code', 'html' or 'notebook'"
        )
    page = _converted(text, structure) if structure in CONVERTED else None
    text = page.markdown if page else text
    if (marker := runtime.settings["infilling_marker"]) and marker in prompt + text and not literal:
        raise ValueError(f"a chunk with {marker} would be rearranged; pass literal=True")
    budget = Budget(runtime.engine, runtime.specials(literal), max_tokens, prompt)
    taken, room = budget.taken, budget.room
    if room < 1:
        takers = "the prompt and the special tokens" if prompt else "the special tokens"
        raise ValueError(
            f"max_tokens is {max_tokens}, but {takers} take {taken}, which leaves no room for text"
        )
    if overlap >= room:
        raise ValueError(
            f"overlap is {overlap}, but it must be less than the {room} tokens that "
            f"max_tokens={max_tokens} leaves for text"
        )
    by_lines = _with_plain_line_ends(text)
    try:
        if structure == "text" or not text or text.isspace():
            chunks = PlainChunker(text, budget).chunks(overlap)
        else:
            outline = _outline(by_lines, structure, page, prefix_headings)
            chunks = Packer(text, outline, budget, prefix_headings).chunks(overlap)
    except (TypeError, UnicodeEncodeError) as error:  # a lone surrogate, placed within some piece
        raise _fault_in(runtime, text, budget.specials) or error from None
    _number_lines(chunks, by_lines)
    if page:
        for each in chunks:
            each.anchor = page.anchor_at(each.start)
    return chunks


def as_markdown(text: str, structure: str) -> str:
    """What `start`, `end` and `lines` refer to in the chunks of "html" or a "notebook"."""
    if structure not in CONVERTED:
        raise ValueError(f"structure is {structure!r}; it must be 'html' or 'notebook'")
    return _converted(text, structure).markdown


def _converted(text: str, structure: str) -> Page:
    with import_lock:
        from isotok.chunking.converting import html, notebook

    convert = html.convert if structure == "html" else notebook.convert
    return convert(text.removeprefix("\ufeff"))


def _with_plain_line_ends(text: str) -> str:
    """A text of the same length in which only LF ends a line."""
    return text.replace("\r\n", " \n").replace("\r", "\n") if "\r" in text else text


def _outline(text: str, structure: str, page: Page | None, prefix_headings: bool) -> Outline:
    if text.startswith("\ufeff"):  # it must not hide a heading, nor count as an indent
        text = "\n" + text[1:]
        rest, first = _outline(text, structure, page, prefix_headings), content_start(text, 0)
        return rest._replace(section_at=lambda position: rest.section_at(max(position, first)))
    with import_lock:  # their patterns and parsers take a while to load
        from isotok.chunking import code, rst

    if structure in ("code", "rst"):
        return code.outline(text) if structure == "code" else rst.outline(text)
    with import_lock:
        from isotok.chunking import markdown

    cells = page.starts if page and structure == "notebook" else ()
    return markdown.outline(text, cells, with_table_heads=prefix_headings)


def _number_lines(chunks: list[Chunk], text: str) -> None:
    line, position, count = 1, 0, text.count
    for chunk in chunks:
        _, start, end, _ = chunk
        line += count("\n", position, start) if position <= start else -count("\n", start, position)
        chunk.lines = line, (line := line + count("\n", start, end))
        position = end


def _fault_in(runtime: Runtime, text: str, specials: int) -> TypeError | None:
    try:
        runtime.engine.count([text], True, specials, None)
    except TypeError as error:
        return error
    return None
