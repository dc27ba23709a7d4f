"""Run this tokenizer's test inputs through another implementation, by default transformers.

A port reads a line {"text": ...} for each input, and writes and flushes a line with a JSON array of
ids, special tokens included, or with {"ids": ..., "offsets": ..., "decoded": ...}.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import AbstractContextManager, nullcontext

from isotok.cli import FINE, FOUND, options, streams
from isotok.cli.vectors import add_corpus, corpus
from isotok.parity import vectors
from isotok.parity.baseline import Baseline, Draft
from isotok.parity.cases import derive
from isotok.parity.ports import Port, reference_library
from isotok.parity.ports.command import Command
from isotok.parity.ports.recording import Recording
from isotok.parity.report import Report
from isotok.parity.spelling import counted
from isotok.parity.subject import Subject
from isotok.parity.verification import verify

EXAMPLE = "isotok verify openai-community/gpt2 --against './my-port tokenizer.json'"
_A_DAY = 86_400


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    port = parser.add_mutually_exclusive_group()
    port.add_argument("--against", metavar="COMMAND", help="start this port once, with no shell")
    port.add_argument("--results", metavar="FILE", help="the lines that a port has recorded")
    add_corpus(parser)
    parser.add_argument("--vectors", metavar="FILE", help="use the inputs of this stored file")
    parser.add_argument(
        "--baseline", metavar="FILE", help="fail only on differences that this file does not list"
    )
    parser.add_argument(
        "--save-baseline", metavar="FILE", help="write this run's differences as a baseline"
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=_seconds,
        default=30.0,
        help="how long COMMAND may stay silent (default: 30)",
    )
    options.add_json(parser, 'an object with "agrees", "breakdown" and "causes"')


def run(given: Namespace) -> int:
    if given.vectors and given.corpus:
        raise ValueError("--vectors fixes the inputs; give --corpus to `isotok vectors` instead")
    texts = corpus(given)
    baseline = None if given.baseline is None else Baseline(given.baseline)
    draft = None if given.save_baseline is None else Draft(given.save_baseline)
    subject = Subject(options.tokenizer(given))
    with _port(given, subject) as port:  # a command starts up while the inputs are made
        cases = vectors.read(subject, given.vectors) if given.vectors else derive(subject, texts)
        report = verify(subject, cases, port, baseline)
    if draft:
        _save(draft, report)
    if given.json:
        streams.print_json(report.as_json())
    else:
        print(streams.harmless(str(report)))
    is_accepted = draft and not baseline and not report.breakdown
    return FINE if report.agrees or is_accepted else FOUND


def _save(draft: Draft, report: Report) -> None:
    if report.is_complete:
        count = draft.write(report.subject, report.differences)
        streams.tell(f"{draft.path} now lists {counted(count, 'difference')}")
    else:
        streams.tell(f"{draft.path} is not written, since the port broke down")


def _port(given: Namespace, subject: Subject) -> AbstractContextManager[Port]:
    if given.against is not None:
        return Command(given.against, given.timeout)
    if given.results is not None:
        return nullcontext(Recording(given.results))
    return nullcontext(reference_library.load(subject.source))


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= _A_DAY:
        raise ArgumentTypeError(f"{text!r} is not a number of seconds, above 0 and up to {_A_DAY}")
    return float(text)
