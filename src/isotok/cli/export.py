"""Write a tokenizer as a C library or a JavaScript package that gives the same ids.

A wheel holds the WebAssembly for the target js. An install from source builds it, once, and needs
the extra [wasm] for that.
"""

from argparse import ArgumentParser, Namespace

from isotok import saving
from isotok.cli import FINE, options, output, streams
from isotok.embedding import EmbeddingInputs
from isotok.errors import SpecError
from isotok.runtime.engines import has_kernel
from isotok.source import Source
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
    from isotok.export import ownership

    source = options.source(given)
    tok, embedding = from_source(source, "auto"), _embedding(source)
    contents = export.files(tok, embedding, given.target)
    ownership.refuse_replacing_others(given.out, contents, given.target)
    if not given.force:
        saving.refuse_replacing(given.out, contents)
    for path in saving.write_folder(given.out, contents, main=export.MODEL):
        print(streams.harmless(path))
    if not source.is_single_file:
        _tell_refusals(embedding)
    return FINE


def _embedding(source: Source) -> EmbeddingInputs | str:
    """Most models are not for embedding, so a refusal waits for the call that asks for that."""
    if source.is_single_file:
        return "this was exported from a single file, which has no settings for embedding"
    try:
        return EmbeddingInputs.from_pretrained(
            source.name, revision=source.commit, as_written=source.as_written
        )
    except SpecError as error:
        return f"the model's settings for embedding are unclear, so go without: {error.problem}"


def _tell_refusals(embedding: EmbeddingInputs | str) -> None:
    from isotok.export.embedding_calls import refusals

    if isinstance(embedding, str):
        streams.tell(f"warning: the export refuses all calls for embedding: {embedding}")
        return
    refused = refusals(embedding)
    for reason in dict.fromkeys(refused.values()):
        names = [name for name in refused if refused[name] == reason]
        ways = ("no prompt name" if name is None else f"the prompt {name!r}" for name in names)
        calls = f"calls for embedding with {' or '.join(ways)}"
        if len(names) > len(embedding.prompts):
            calls = "all calls for embedding"
        streams.tell(f"warning: the export refuses {calls}, as {reason}")
