"""Cut a file into pieces that each fit a budget of tokens, prompt and special tokens included."""

import os
import warnings
from argparse import ArgumentParser, Namespace

from isotok.cli import FINE, options, streams
from isotok.embedding import EmbeddingInputs, files, rules
from isotok.errors import SpecError
from isotok.tokenizer import Tokenizer


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="default: standard input"
    )
    parser.add_argument("--max-tokens", type=options.natural, help="default: the model's limit")
    parser.add_argument(
        "--overlap", type=options.natural, default=0, help="tokens that neighbours may share"
    )
    prompts = parser.add_mutually_exclusive_group()
    prompts.add_argument("--prompt", help="text to put before each chunk")
    prompts.add_argument("--prompt-name", help="one of the model's prompts, such as document")
    options.add_literal(parser)
    options.add_json(parser, 'a list of {"text", "start", "end", "input_ids"}')


def run(given: Namespace) -> int:
    inputs = _inputs(given)
    max_tokens = inputs.max_length if given.max_tokens is None else given.max_tokens
    if max_tokens is None:
        raise ValueError("this model states no limit, so pass --max-tokens")
    if max_tokens > (inputs.max_length or max_tokens):
        message = f"--max-tokens is {max_tokens}, but the model takes only {inputs.max_length}"
        warnings.warn(message, stacklevel=1)
    prompt = inputs._prompt(given.prompt_name, given.prompt, given.literal)
    text = streams.read_text(given.file)
    chunks = inputs.tokenizer.chunk(text, max_tokens, given.overlap, prompt, literal=given.literal)
    if given.json:
        streams.print_json([chunk._asdict() for chunk in chunks])
        return FINE
    for chunk in chunks:
        print(f"--- characters {chunk.start} to {chunk.end}, {len(chunk.input_ids)} tokens")
        print(streams.harmless(chunk.text.replace("\r\n", "\n")))
    return FINE


def _inputs(given: Namespace) -> EmbeddingInputs:
    """An embedding model's settings, or for any other model those of its tokenizer."""
    if not _has_embedding_settings(given):
        source = options.source(given)
        tok = Tokenizer._from_source(source, given.engine)
        limit = rules.limit_of(tok)
        if given.max_tokens is None:
            rules.refuse_disputed_limit(source, limit, None, "--max-tokens")
        return EmbeddingInputs(tok, limit, files.EMPTY_PROMPTS, None)
    return EmbeddingInputs.from_pretrained(
        given.model, revision=given.revision, as_written=given.as_written, engine=given.engine
    )


def _has_embedding_settings(given: Namespace) -> bool:
    """Settings that are refused, or not cached, need not stop someone who states the budget."""
    if os.path.exists(given.model) and not os.path.isdir(given.model):
        return False
    try:
        return files.read(given.model, revision=given.revision).transformer is not None
    except (SpecError, OSError) as error:
        if given.max_tokens is None:
            raise
        options.source(given)  # if the tokenizer is missing too, that is the thing to say
        warnings.warn(f"{error}; the model's prompts and casing are not applied", stacklevel=1)
        return False
