"""The arguments that several commands share."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from isotok.runtime.engines import CHOICES
from isotok.source import Source
from isotok.tokenizer import Tokenizer, from_source


def add_model(parser: ArgumentParser) -> None:
    add_source(parser)
    add_engine(parser)


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a hub name, a folder or a file")
    parser.add_argument("--revision", help="a branch, tag or commit of a hub model")
    parser.add_argument(
        "--as-written",
        action="store_true",
        help="run the file's own pipeline, not the one that transformers rebuilds",
    )


def add_engine(parser: ArgumentParser) -> None:
    parser.add_argument("--engine", choices=CHOICES, default="auto", help="default: auto")


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--no-special-tokens",
        dest="add_special_tokens",
        action="store_false",
        help="leave out the tokens that the template adds",
    )
    add_literal(parser)


def add_literal(parser: ArgumentParser) -> None:
    parser.add_argument("--literal", action="store_true", help="let no text give a special id")


def add_json(parser: ArgumentParser, shape: str) -> None:
    parser.add_argument("--json", action="store_true", help=f"print JSON: {shape}")


def natural(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def source(options: Namespace) -> Source:
    """The files of the MODEL argument."""
    if os.path.exists(options.model) and not os.path.isdir(options.model):
        return Source.file(options.model)
    return Source.pretrained(
        options.model, revision=options.revision, as_written=options.as_written
    )


def tokenizer(options: Namespace) -> Tokenizer:
    return from_source(source(options), options.engine)
