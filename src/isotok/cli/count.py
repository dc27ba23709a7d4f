"""Print the number of tokens in each file, and the total if there are several."""

from argparse import ArgumentParser, Namespace

from isotok.cli import FINE, options, streams


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("files", metavar="FILE", nargs="*", help="default: standard input")
    parser.add_argument("--limit", type=options.natural, help="stop counting a file at this number")
    options.add_encoding(parser)
    options.add_json(parser, 'a list of {"file", "tokens"}')


def run(given: Namespace) -> int:
    tok = options.tokenizer(given)

    def count(file: str) -> int:
        text = streams.read_text(file)
        return int(
            tok.count(text, given.add_special_tokens, limit=given.limit, literal=given.literal)
        )

    counts = [(file, count(file)) for file in given.files or [streams.STANDARD_INPUT]]
    if given.json:
        streams.print_json([{"file": file, "tokens": tokens} for file, tokens in counts])
    elif len(counts) == 1:
        print(counts[0][1])
    else:
        for name, tokens in [*counts, ("total", sum(tokens for _, tokens in counts))]:
            print(f"{tokens}\t{streams.harmless(name)}")
    return FINE
