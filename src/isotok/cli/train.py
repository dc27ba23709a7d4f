"""Train a byte-level BPE tokenizer, and save it as a folder that transformers loads too."""

import os
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from isotok.cli import FINE, inputs, options, output, streams
from isotok.formats import dlib
from isotok.loading.rules import load
from isotok.loading.save import files_for
from isotok.reading.documents import texts_of
from isotok.reading.files import File, Kind
from isotok.reading.finding import Output
from isotok.reading.whole import pieces_of
from isotok.source import Source, files
from isotok.source.files import TOKENIZER
from isotok.tokenizer import runtime_of
from isotok.train import recipe, texts
from isotok.train.run import run as run_training
from isotok.train.split import DEFAULT_SPLIT

EXAMPLE = "isotok train docs --vocab-size 1000 --special-token '<|end|>' --out my-tokenizer"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="files, folders or globs; - is standard input")
    inputs.add_flags(parser)
    add(
        "--vocab-size",
        metavar="N",
        type=options.natural,
        required=True,
        help="256 bytes and N - 256 merges; special tokens come on top",
    )
    output.add_arguments(parser)
    pipeline = parser.add_mutually_exclusive_group().add_argument
    pipeline(
        "--split",
        metavar="PATTERN",
        default=DEFAULT_SPLIT,
        help="the regular expression for words, or 'none'; default: that of GPT-4",
    )
    pipeline("--no-split", action="store_true", help="let tokens span words")
    pipeline("--like", metavar="MODEL", help="take its pipeline and special tokens")
    pipeline("--preset", choices=["dlib"], help=f"train as dlib does; also write {dlib.FILE_NAME}")
    add(
        "--special-token",
        metavar="TOKEN",
        dest="special_tokens",
        action="append",
        default=[],
        help="add a special token; may be repeated",
    )
    add("--verbose", action="store_true", help="list each merge with its count")
    add("--quiet", action="store_true", help="show no progress bar")
    add("--threads", metavar="N", type=options.natural, help="default: all usable cores")
    options.add_engine(parser)


def run(given: Namespace) -> int:
    split = None if given.no_split or given.split.lower() == "none" else given.split
    chosen = recipe.choose(split, given.special_tokens, given.like, given.preset)
    out = Path(given.out).resolve()
    _require_writable(Path(given.out))
    if given.like and Path(given.like).resolve() in (out, out / TOKENIZER):
        raise ValueError(f"the result would overwrite {given.like}; choose another --out")
    wanted = given.vocab_size - 256
    # A refusal should come before the work. Only what this recipe can give again must wait.
    earlier = chosen.source_like(out / TOKENIZER, wanted)
    output.check(given, _files(given, earlier), earlier)
    found = inputs.checked(given.files, inputs.rules(given), Output(given.out, _is_of_tokenizer))
    tok = run_training(
        chosen,
        _texts(found),
        given.vocab_size,
        progress=not given.quiet,
        verbose=given.verbose,
        engine=given.engine,
        threads=given.threads,
    )
    output.write(given, _files(given, runtime_of(tok).source), runtime_of(tok).source)
    merges = len(tok) - len(chosen.outline.added_tokens) - 256
    if merges < wanted:
        streams.tell(f"stopped after {merges:,} of {wanted:,} merges, as no pair is left")
    return FINE


def _files(given: Namespace, source: Source) -> dict[str, bytes]:
    loaded = load(source)
    for_dlib = {dlib.FILE_NAME: dlib.write(loaded.spec)} if given.preset else {}
    return files_for(loaded, given.out) | for_dlib


def _is_of_tokenizer(path: str) -> bool:
    is_known = path in (*files.NAMES, *files.COMPANIONS) or path.endswith(".jinja")
    return is_known or bool(files.vocabularies([path]))


def _require_writable(out: Path) -> None:
    """A mistyped path should not cost a whole run."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ValueError(f"cannot write to {out}: {nearest} is not a writable folder")


def _texts(found: inputs.Inputs) -> Iterator[texts.Text]:
    has_warned = False

    def pieces(file: File) -> Iterator[str]:
        nonlocal has_warned
        with file.named_in_errors():
            for piece in pieces_of(file):
                if not has_warned and "\r\n" in piece:
                    message = f"{file.title} has CR LF line ends; they are learnt as they are"
                    warnings.warn(message, stacklevel=1)
                    has_warned = True
                yield piece

    for file in found.files:
        if file.kind is Kind.TEXT:
            yield texts.Blocks(pieces(file))
        else:
            yield from texts_of(file, found.field)
