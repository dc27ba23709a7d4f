"""Write test inputs for a port of this tokenizer, with their ids, as JSON Lines."""

import json
import sys
from argparse import ArgumentParser, Namespace
from itertools import chain, cycle
from pathlib import Path
from typing import Any

from isotok.cli import FINE, options, requests
from isotok.parity import vectors
from isotok.parity.cases import Case, derive
from isotok.parity.lines import as_line, read_corpus
from isotok.parity.subject import Subject
from isotok.source import Source, files
from isotok.tokenizer import from_source

EXAMPLE = "isotok vectors openai-community/gpt2 --out vectors.jsonl"
_SPARE_ROOM = (0, -1, 1, 3, -3, -(2**30))  # a request's length, less the number of its ids


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    add_corpus(parser)
    parser.add_argument("--offsets", action="store_true", help="add each token's offsets")
    parser.add_argument("--decoded", action="store_true", help="add the decoded text")
    parser.add_argument(
        "--requests", action="store_true", help="write the input and output of `isotok requests`"
    )
    parser.add_argument(
        "--out",
        metavar="PATH",
        type=Path,
        help="a file, or with --requests a folder for requests.json and answers.json",
    )


def add_corpus(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--corpus",
        metavar="FILE",
        action="append",
        default=[],
        help='add your own texts: each line, or the "text" of each line of a .jsonl file',
    )


def corpus(given: Namespace) -> list[str]:
    return list(chain.from_iterable(map(read_corpus, given.corpus)))


def run(given: Namespace) -> int:
    if given.requests and (given.offsets or given.decoded):
        raise ValueError("--requests has neither offsets nor decoded text")
    texts, source = corpus(given), options.source(given)
    source = _as_requests_reads(source) if given.requests else source
    subject = Subject(from_source(source, given.engine))
    cases = derive(subject, texts)
    if given.requests:
        _write_requests(subject, cases, given.out)
    else:
        records = vectors.records(subject, cases, given.offsets, given.decoded)
        _write("".join(map(as_line, records)), given.out)
    return FINE


def _as_requests_reads(source: Source) -> Source:
    if files.CONFIG not in source.files or files.TOKENIZER not in source.files:
        raise ValueError(f"--requests needs a model with a {files.TOKENIZER} and a {files.CONFIG}")
    return Source.file(source.path(files.TOKENIZER), source.path(files.CONFIG))


def _write_requests(subject: Subject, cases: list[Case], folder: Path | None) -> None:
    tok = subject.tok
    if tok.pad_token_id is None:
        raise ValueError(f"requests are padded, but {files.CONFIG} names no pad_token")
    shortest = tok.num_special_tokens_to_add()
    asked: list[dict[str, Any]] = [
        {
            "id": f"{number}-{feature}",
            "text": text,
            "sequence_length": max(tok.count(text) + spare, shortest, 1),
        }
        for number, ((feature, text), spare) in enumerate(zip(cases, cycle(_SPARE_ROOM)), start=1)
    ]
    both = {"requests": asked, "answers": [requests.answer(tok, r, shortest) for r in asked]}
    if folder is None:
        header = vectors.header(subject, len(cases)) | {"format": "isotok-requests"}
        sys.stdout.write(as_line(header | both))
        return
    folder.mkdir(parents=True, exist_ok=True)
    for name, items in both.items():
        _write("[\n" + ",\n".join(map(json.dumps, items)) + "\n]\n", folder / f"{name}.json")


def _write(text: str, path: Path | None) -> None:
    if path is None:
        sys.stdout.write(text)
    else:
        path.write_bytes(text.encode())
