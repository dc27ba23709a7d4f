"""A tokenizer for programs in other languages: its tables, with the runtime that reads them."""

from isotok.embedding import EmbeddingInputs
from isotok.export import ownership, sources
from isotok.export.model_file import model_file
from isotok.export.targets import c, js
from isotok.tokenizer import Tokenizer

MODEL = "model.isotok"
_TARGETS = {"c": c.files, "js": js.files}


def files(tok: Tokenizer, embedding: EmbeddingInputs | str, target: str) -> dict[str, bytes]:
    """By name. `embedding` has the model's settings for that use, or says why there are none."""
    contents = {MODEL: model_file(tok, embedding, sources.layout())}
    return ownership.with_list(contents | _TARGETS[target]("export"), target)
