"""Write a tokenizer as a library for C, JavaScript, Swift or Java that gives the same ids.

A wheel holds the WebAssembly for the target js. An install from source builds it, once, and needs
the extra [wasm] for that.
"""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from isotok import saving
from isotok.cli import FINE, options, output, streams
from isotok.runtime.engines import has_kernel
from isotok.source import Source, files
from isotok.tokenizer import from_source

EXAMPLE = "isotok export sentence-transformers/all-MiniLM-L6-v2 --target js --out tokenizer"


def configure(parser: ArgumentParser) -> None:
    options.add_source(parser)
    parser.add_argument(
        "--target",
        choices=["c", "java", "js", "swift"],
        required=True,
        help="the language to call it from",
    )
    output.add_arguments(parser)
    parser.add_argument(
        "--name", type=_text, help="what the export calls the model; by default as MODEL does"
    )
    parser.add_argument(
        "--max-length",
        type=options.positive,
        metavar="N",
        help="the most ids of an input for embedding, in place of the model's limit",
    )
    parser.add_argument(
        "--prompt",
        type=_prompt,
        action="append",
        default=[],
        metavar="NAME=TEXT",
        help='a prompt for embedding, as in query="query: "; give the flag once for each',
    )
    parser.add_argument(
        "--no-embedding", action="store_true", help="export the tokenizer without such settings"
    )


def run(given: Namespace) -> int:
    has_kernel(required=True)
    from isotok import export  # it cannot be imported without the kernel
    from isotok.export import embedding_settings, ownership, tasks

    if len(prompts := dict(given.prompt)) < len(given.prompt):
        raise ValueError("--prompt has the same name twice")
    if given.no_embedding and (given.max_length or prompts):
        raise ValueError("--no-embedding leaves no use for --max-length and --prompt")
    source = options.source(given)
    tok = from_source(source, "auto")
    remarks: list[str] = []
    if given.no_embedding:
        embedding = tasks.refusing("this model was exported with --no-embedding")
    else:
        embedding, remarks = embedding_settings.read(tok, given.max_length, prompts)
    contents = export.files(tok, embedding, given.name or _name_of(source), given.target)
    ownership.refuse_replacing_others(given.out, contents, given.target)
    if not given.force:
        saving.refuse_replacing(given.out, contents)
    for path in saving.write_folder(given.out, contents, main=export.MODEL):
        print(streams.harmless(path))
    for remark in remarks:
        streams.tell(f"warning: {remark}")
    return FINE


def _name_of(source: Source) -> str:
    """An app that ships the export must not give away the folders above the model's."""
    if not os.path.exists(source.name):
        return source.name
    path = Path(os.path.abspath(source.name))
    name = path.parent.name if path.name == files.TOKENIZER else path.name
    return os.fsencode(name).decode(errors="replace")


def _text(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ArgumentTypeError(f"{text!r} is not UTF-8") from None
    return text


def _prompt(argument: str) -> tuple[str, str]:
    name, equals, text = _text(argument).partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f'{argument!r} is not NAME=TEXT, as in query="query: "')
    return name, text
