"""Print the token ids of a text, on one line."""

from argparse import ArgumentParser, Namespace

from isotok.cli import FINE, options, streams
from isotok.paragraphs import encode_paragraphs


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("text", metavar="TEXT", nargs="?", help="default: all of standard input")
    options.add_encoding(parser)
    parser.add_argument(
        "--paragraphs",
        action="store_true",
        help="encode each line that is not empty as literal text between <text> and </text>",
    )
    options.add_json(parser, "a list of ids")


def run(given: Namespace) -> int:
    tok = options.tokenizer(given)
    text = streams.given_text(given.text)
    if not given.paragraphs:
        ids = tok.encode(text, add_special_tokens=given.add_special_tokens, literal=given.literal)
    elif given.add_special_tokens:
        ids = encode_paragraphs(tok, text)
    else:
        raise ValueError("--paragraphs always adds special tokens; leave out --no-special-tokens")
    if given.json:
        streams.print_json(ids)
    else:
        print(" ".join(map(str, ids)))
    return FINE
