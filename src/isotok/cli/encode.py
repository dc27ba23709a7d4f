"""Print the token ids of a text, on one line."""

from argparse import ArgumentParser, Namespace

from isotok.cli import FINE, options, streams


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("text", metavar="TEXT", nargs="?", help="default: all of standard input")
    options.add_encoding(parser)
    options.add_json(parser, "a list of ids")


def run(given: Namespace) -> int:
    tok = options.tokenizer(given)
    text = streams.given_text(given.text)
    ids = tok.encode(text, add_special_tokens=given.add_special_tokens, literal=given.literal)
    if given.json:
        streams.print_json(ids)
    else:
        print(" ".join(map(str, ids)))
    return FINE
