"""Say what differs between two tokenizers, with a short text that shows it where one is found."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from isotok.cli import FINE, FOUND, options, streams
from isotok.parity.changes import Change, changes
from isotok.parity.spelling import counted, spelled
from isotok.parity.subject import Subject

EXAMPLE = "isotok diff google-bert/bert-base-uncased google-bert/bert-base-cased"


def configure(parser: ArgumentParser) -> None:
    for side in "ab":
        parser.add_argument(side, metavar=side.upper(), help="a hub name, a folder or a file")
        parser.add_argument(
            f"--revision-{side}", metavar="REV", help=f"a branch, tag or commit of {side.upper()}"
        )
    parser.add_argument("--as-written", action="store_true", help="run the files' own pipelines")
    options.add_engine(parser)
    options.add_json(parser, 'an object with "same" and "changes"')


def run(given: Namespace) -> int:
    a, b = (
        Subject(options.tokenizer(Namespace(model=model, revision=revision, **vars(given))))
        for model, revision in ((given.a, given.revision_a), (given.b, given.revision_b))
    )
    found = changes(a, b)
    if given.json:
        streams.print_json({"version": 1, "same": not found, "changes": [*map(_as_json, found)]})
    else:
        verdict = f"differ in {counted(len(found), 'part')}" if found else "are the same"
        lines = [f"A ({given.a}) and B ({given.b}) {verdict}"]
        print(streams.harmless("\n".join(lines + [line for c in found for line in _lines(c)])))
    return FOUND if found else FINE


def _lines(change: Change) -> Iterator[str]:
    yield f"\n{change.part}"
    yield from (f"  {detail}" for detail in change.details)
    if witness := change.witness:
        yield f"  text  {spelled(witness.text)}"
        yield from (f"    {side}   {line}" for side, line in zip("AB", witness.lines, strict=True))


def _as_json(change: Change) -> dict[str, Any]:
    witness = change.witness
    shown = witness and {"text": witness.text, "a": witness.results[0], "b": witness.results[1]}
    return {"part": change.part, "details": change.details, "witness": shown}
