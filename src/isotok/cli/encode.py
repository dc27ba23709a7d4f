"""Print the token ids of a text, on one line."""

from argparse import ArgumentParser, Namespace

from isotok.cli import FINE, options, streams
from isotok.paragraphs import encode_paragraphs

EXAMPLE = 'isotok encode openai-community/gpt2 "Hello, world" --tokens'


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("text", metavar="TEXT", nargs="?", help="default: all of standard input")
    options.add_encoding(parser)
    parser.add_argument(
        "--paragraphs",
        action="store_true",
        help="encode each line that is not empty as literal text between <text> and </text>",
    )
    parser.add_argument(
        "--tokens", action="store_true", help="print each id and its token on a line"
    )
    options.add_json(parser, "a list of ids, or of tokens")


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
        streams.print_json(tok.convert_ids_to_tokens(ids) if given.tokens else ids)
    elif given.tokens:
        for id, token in zip(ids, tok.convert_ids_to_tokens(ids), strict=True):
            print(f"{id}\t{streams.on_one_line(token or '')}")
    else:
        print(" ".join(map(str, ids)))
    return FINE
