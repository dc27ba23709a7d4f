"""Show a text after every stage of a tokenizer, down to each merge, or a chat's loss mask."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from isotok.cli import FINE, options, streams
from isotok.parity.page import page
from isotok.parity.spelling import quoted
from isotok.parity.subject import Subject
from isotok.parity.trace import Part, Trace, trace

EXAMPLE = 'isotok explain openai-community/gpt2 "Hello, world"'
_BACKGROUNDS = (153, 223, 157, 218, 183, 229)  # pale ones of the 256 colours, under black text
_LONGEST = 100_000


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("text", metavar="TEXT", nargs="?", help="default: all of standard input")
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write a page to this file")
    parser.add_argument("--chat", metavar="FILE", help="show a chat with the trained part marked")
    parser.add_argument(
        "--row", metavar="N", type=options.positive, help="which chat of the file; default: 1"
    )
    options.add_literal(parser)


def run(given: Namespace) -> int:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    if given.chat is not None:
        if given.text is not None or given.html:
            raise ValueError("--chat takes neither a TEXT nor --html")
        from isotok.cli.explain_chat import explained

        tok = options.tokenizer(given)
        print(explained(tok, given.chat, given.row or 1, given.literal, colour))
        return FINE
    if given.row or given.literal:
        raise ValueError("--row and --literal need --chat")
    text = streams.given_text(given.text)
    if len(text) > _LONGEST:
        raise ValueError(f"the text has {len(text):,} characters; explain takes up to {_LONGEST:,}")
    traced = trace(Subject(options.tokenizer(given)), text)
    if given.html:
        given.html.write_bytes(page(traced).encode(errors="replace"))
    print("\n".join(_lines(traced, colour)))
    return FINE


def _lines(traced: Trace, colour: bool) -> Iterator[str]:
    def styled(style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    def cell(index: int, part: Part) -> str:
        background = _BACKGROUNDS[index % len(_BACKGROUNDS)]
        id = "" if part.id is None else styled("2", f"={part.id}")
        return styled(f"30;48;5;{background}", quoted(part.text)) + id

    yield f"{styled('1', 'input')}\n  {quoted(traced.text)}"
    previous = [Part(traced.text)]
    for stage in traced.stages:
        yield f"{styled('1', stage.role)}  {styled('2', stage.detail)}"
        for piece, moves in stage.work:
            yield f"    {quoted(piece)}"
            yield from (f"      {move}" for move in moves)
        cells = " ".join(cell(index, part) for index, part in enumerate(stage.parts))
        yield f"  {'no change' if stage.parts == previous else cells or 'nothing'}"
        previous = stage.parts
    yield f"{styled('1', 'ids')}\n  {' '.join(str(token.id) for token in traced.tokens)}"
    yield f"{styled('1', 'decoded')}\n  {quoted(traced.decoded)}"
