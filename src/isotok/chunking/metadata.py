"""What the adapters for LangChain and LlamaIndex read from a document, and write to its chunks."""

from collections.abc import Mapping
from typing import Any

from isotok.chunking.names import structure_of
from isotok.chunking.result import Chunk

KEYS = "headings", "first_line", "last_line", "anchor"
_NAME_KEYS = "file_name", "file_path", "source"
_FIRST_CHARACTERS = {"html": "<", "notebook": "{"}


def structure_for(text: str, metadata: Mapping[str, Any]) -> str:
    """That of the file's name, unless a loader has turned the page or notebook into text."""
    name = next((str(metadata[key]) for key in _NAME_KEYS if metadata.get(key)), "")
    structure = structure_of(name)
    is_raw = text.lstrip("\ufeff \t\r\n").startswith(_FIRST_CHARACTERS.get(structure, ""))
    return structure if is_raw else "text"


def of_chunk(chunk: Chunk) -> dict[str, str | int]:
    """Only strings and numbers, as many vector stores take nothing else."""
    values: tuple[str | int, ...] = " > ".join(chunk.headings), *chunk.lines, chunk.anchor
    return dict(zip(KEYS, values, strict=True))
