"""A tokenizer for programs in other languages: its tables, with the runtime that reads them."""

from isotok.export import ownership, sources
from isotok.export.model_file import model_file
from isotok.export.targets import c, java, js, swift
from isotok.export.tasks import Embedding
from isotok.tokenizer import Tokenizer

MODEL = "model.isotok"
_TARGETS = {"c": c.files, "java": java.files, "js": js.files, "swift": swift.files}


def files(tok: Tokenizer, embedding: Embedding, name: str, target: str) -> dict[str, bytes]:
    """By path."""
    contents = {MODEL: model_file(tok, embedding, name, sources.layout())}
    return ownership.with_list(contents | _TARGETS[target](name), target)
