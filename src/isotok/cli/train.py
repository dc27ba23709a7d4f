"""Train a byte-level BPE tokenizer, and save it as a folder that transformers loads too.

A file is one text. If its name ends in .jsonl, or with --field, each line holds one as JSON.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from isotok.cli import FINE, options, output, streams
from isotok.formats import dlib
from isotok.loading.rules import load
from isotok.loading.save import files_for
from isotok.source import Source
from isotok.source.files import TOKENIZER
from isotok.train import recipe, texts
from isotok.train.run import run as run_training
from isotok.train.split import DEFAULT_SPLIT


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="UTF-8 text; - is standard input")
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
    add("--field", metavar="NAME", help="the key of the text in JSON Lines; default: text")
    add("--verbose", action="store_true", help="list each merge with its count")
    add("--quiet", action="store_true", help="show no progress bar")
    add("--threads", metavar="N", type=options.natural, help="default: all usable cores")
    options.add_engine(parser)


def run(given: Namespace) -> int:
    split = None if given.no_split or given.split.lower() == "none" else given.split
    chosen = recipe.choose(split, given.special_tokens, given.like, given.preset)
    out = Path(given.out).resolve()
    _check_paths(given.files, Path(given.out))
    if given.like and Path(given.like).resolve() in (out, out / TOKENIZER):
        raise ValueError(f"the result would overwrite {given.like}; choose another --out")
    wanted = given.vocab_size - 256
    # A refusal should come before the work. Only what this recipe can give again must wait.
    earlier = chosen.source_like(out / TOKENIZER, wanted)
    output.check(given, _files(given, earlier), earlier)
    tok = run_training(
        chosen,
        _texts(given.files, given.field),
        given.vocab_size,
        progress=not given.quiet,
        verbose=given.verbose,
        engine=given.engine,
        threads=given.threads,
    )
    output.write(given, _files(given, tok._source), tok._source)
    merges = len(tok) - len(chosen.outline.added_tokens) - 256
    if merges < wanted:
        streams.tell(f"stopped after {merges:,} of {wanted:,} merges, as no pair is left")
    return FINE


def _files(given: Namespace, source: Source) -> dict[str, bytes]:
    loaded = load(source)
    for_dlib = {dlib.FILE_NAME: dlib.write(loaded.spec)} if given.preset else {}
    return files_for(loaded, given.out) | for_dlib


def _check_paths(files: Sequence[str], out: Path) -> None:
    """A mistyped path should not cost a whole run."""
    for path in files:
        if path != streams.STANDARD_INPUT and not Path(path).is_fifo():
            Path(path).open("rb").close()
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ValueError(f"cannot write to {out}: {nearest} is not a writable folder")


def _texts(files: Sequence[str], field: str | None) -> Iterator[texts.Text]:
    for path in files:
        is_standard = path == streams.STANDARD_INPUT
        with nullcontext(sys.stdin.buffer) if is_standard else open(path, "rb") as file:
            if field is not None or path.lower().endswith(".jsonl"):
                yield from texts.read_lines(file, streams.name_of(path), field or "text")
            else:
                yield texts.read_whole(file, streams.name_of(path))
