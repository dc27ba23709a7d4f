"""Cut documents into pieces that fit a budget of tokens, prompt and special tokens included."""

import os
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from isotok.chunking import Chunk
from isotok.chunking.ids import ChunkIds, content_of
from isotok.chunking.names import structure_of
from isotok.cli import FINE, inputs, options, streams
from isotok.embedding import EmbeddingInputs, chunks, files, of_tokenizer, prepared, rules
from isotok.errors import SpecError
from isotok.reading.documents import texts_of
from isotok.reading.files import Kind
from isotok.tokenizer import from_source

EXAMPLE = "isotok chunk sentence-transformers/all-MiniLM-L6-v2 docs --jsonl > chunks.jsonl"


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="files, folders or globs; default: standard input"
    )
    inputs.add_flags(parser)
    parser.add_argument("--max-tokens", type=options.natural, help="default: the model's limit")
    parser.add_argument(
        "--overlap", type=options.natural, default=0, help="tokens that neighbours may share"
    )
    prompts = parser.add_mutually_exclusive_group()
    prompts.add_argument("--prompt", help="text to put before each chunk")
    prompts.add_argument("--prompt-name", help="one of the model's prompts, such as document")
    inputs.add_structure_flags(parser)
    options.add_literal(parser)
    parser.add_argument(
        "--jsonl",
        action="store_true",
        help="print JSON Lines: each chunk with its file, place, headings, ids and chunk_id",
    )
    options.add_json(parser, "a list for one file, and for more as --jsonl")


def run(given: Namespace) -> int:
    model, call = prepared(_inputs(given), given.prompt_name, given.prompt, given.literal)
    max_tokens = model.max_length if given.max_tokens is None else given.max_tokens
    if max_tokens is None:
        raise ValueError("this model states no limit, so pass --max-tokens")
    if max_tokens > (model.max_length or max_tokens):
        message = f"--max-tokens is {max_tokens}, but the model takes only {model.max_length}"
        warnings.warn(message, stacklevel=1)
    reading = inputs.rules(given, json_may_be_text=True).for_chunks()
    found = inputs.checked(given.files, reading)
    is_one_text = found.is_one_file and found.files[0].kind is Kind.TEXT
    is_bare = is_one_text and not given.jsonl
    structures = [given.structure or structure_of(file.path) for file in found.files]
    if given.prefix_headings and set(structures) == {"text"}:
        warnings.warn("no input is read as Markdown; add --structure markdown", stacklevel=1)

    def rows() -> Iterator[dict[str, Any]]:
        for file, structure in zip(found.files, structures, strict=True):
            ids = ChunkIds(file.within)
            for document, text in enumerate(texts_of(file, found.field)):
                place = {} if is_bare else {"file": file.name, "document": document}
                with file.named_in_errors() if structure == "notebook" else nullcontext():
                    cut = chunks.chunk(
                        model,
                        call,
                        text,
                        max_tokens,
                        given.overlap,
                        structure,
                        given.prefix_headings,
                    )
                for chunk in cut:
                    if is_bare and structure == "text":
                        yield dict(zip(chunk._fields, chunk, strict=True))
                    else:
                        yield place | _row(chunk, given) | {"chunk_id": ids.next(content_of(chunk))}

    if given.jsonl or (given.json and not found.is_one_file):
        for row in rows():
            streams.print_json(row)
    elif given.json:
        streams.print_json(list(rows()))
    else:
        for row in rows():
            _show(row)
    return FINE


def _row(chunk: Chunk, given: Namespace) -> dict[str, Any]:
    row = chunk._asdict()
    if not given.prefix_headings:
        del row["prefix"]
    return row


def _show(row: dict[str, Any]) -> None:
    facts = [row["file"], f"document {row['document']}"] if "file" in row else []
    if row.get("anchor"):
        facts.append(f"#{row['anchor']}")
    if "lines" in row:
        facts.append("lines {} to {}".format(*row["lines"]))
    facts += [f"characters {row['start']} to {row['end']}", f"{len(row['input_ids'])} tokens"]
    headings = f": {' > '.join(row['headings'])}" if row.get("headings") else ""
    print(f"--- {streams.on_one_line(', '.join(facts) + headings)}")
    print(streams.harmless(row["text"].replace("\r\n", "\n")))


def _inputs(given: Namespace) -> EmbeddingInputs:
    """An embedding model's settings, or for any other model those of its tokenizer."""
    if not _has_embedding_settings(given):
        source = options.source(given)
        model = of_tokenizer(from_source(source, given.engine))
        if given.max_tokens is None:
            rules.refuse_disputed_limit(source, model.max_length, None, "--max-tokens")
        return model
    return EmbeddingInputs.from_pretrained(
        given.model, revision=given.revision, as_written=given.as_written, engine=given.engine
    )


def _has_embedding_settings(given: Namespace) -> bool:
    """Settings that are refused, or not cached, need not stop someone who states the budget."""
    if os.path.exists(given.model) and not os.path.isdir(given.model):
        return False
    try:
        return files.read(given.model, revision=given.revision).has_settings
    except (SpecError, OSError) as error:
        if given.max_tokens is None:
            raise
        options.source(given)  # if the tokenizer is missing too, that is the thing to say
        warnings.warn(f"{error}; the model's prompts and casing are not applied", stacklevel=1)
        return False
