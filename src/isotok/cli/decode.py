"""Print the text of token ids. No line end is added, except on a terminal."""

import re
import reprlib
import sys
from argparse import ArgumentParser, Namespace

from isotok.cli import FINE, options, streams
from isotok.tokenizer import Tokenizer

EXAMPLE = "isotok decode openai-community/gpt2 15496 11 995"
_WORD = re.compile(r"[^\s,\[\]\ufeff]+")  # so that a JSON list is read too


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("ids", metavar="ID", nargs="*", help="default: those on standard input")
    parser.add_argument("--skip-special-tokens", action="store_true", help="leave them out")
    options.add_json(parser, "a string")


def run(given: Namespace) -> int:
    tok = options.tokenizer(given)
    listed = streams.given_text(" ".join(given.ids) if given.ids else None)
    ids = [_token_id(tok, *numbered) for numbered in enumerate(_WORD.findall(listed), start=1)]
    text = tok.decode(ids, skip_special_tokens=given.skip_special_tokens)
    if given.json:
        streams.print_json(text)
    elif sys.stdout.isatty():
        print(streams.harmless(text))
    else:
        sys.stdout.write(text)
    return FINE


def _token_id(tok: Tokenizer, position: int, word: str) -> int:
    """`decode` skips an unknown id in silence, but one that was typed is most likely a mistake."""
    if not re.fullmatch("[0-9]{1,9}", word) or tok.convert_ids_to_tokens(int(word)) is None:
        raise ValueError(f"item {position}, {reprlib.repr(word)}, is not the id of a token")
    return int(word)
