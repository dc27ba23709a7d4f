"""Write a tokenizer as a C library or a JavaScript package that gives the same ids.

The target js builds WebAssembly, once, and needs the extra [wasm] for that.
"""

import os
from argparse import ArgumentParser, Namespace

from isotok import saving
from isotok.cli import FINE, options, output, streams
from isotok.embedding import EmbeddingInputs
from isotok.errors import SpecError
from isotok.runtime.engines import has_kernel
from isotok.tokenizer import from_source

EXAMPLE = "isotok export sentence-transformers/all-MiniLM-L6-v2 --target js --out tokenizer"


def configure(parser: ArgumentParser) -> None:
    options.add_source(parser)
    parser.add_argument(
        "--target", choices=["c", "js"], required=True, help="the language to call it from"
    )
    output.add_arguments(parser)


def run(given: Namespace) -> int:
    has_kernel(required=True)
    from isotok import export  # it cannot be imported without the kernel

    tok = from_source(options.source(given), "auto")
    contents = export.files(tok, _embedding(given), given.target)
    _refuse_replacing_an_app(given.out, contents, export.MODEL)
    if not given.force:
        saving.refuse_replacing(given.out, contents)
    for path in saving.write_folder(given.out, contents, main=export.MODEL):
        print(streams.harmless(path))
    return FINE


def _refuse_replacing_an_app(folder: saving.Folder, contents: saving.Contents, model: str) -> None:
    """An app has a `package.json` or `CMakeLists.txt` of its own, which no flag should cost it."""
    if os.path.lexists(os.path.join(folder, model)):
        return
    if path := saving.in_the_way(folder, contents):
        raise FileExistsError(
            f"{path} would be replaced, but is no part of an export, as there is no {model} "
            "beside it; give --out a folder of its own"
        )


def _embedding(given: Namespace) -> EmbeddingInputs | str:
    """Most models are not for embedding, so a refusal waits for the call that asks for that."""
    if os.path.isfile(given.model):
        return "this was exported from a single file, which has no settings for embedding"
    try:
        return EmbeddingInputs.from_pretrained(
            given.model, revision=given.revision, as_written=given.as_written
        )
    except SpecError as error:
        return f"the model's settings for embedding are unclear, so go without: {error.problem}"
