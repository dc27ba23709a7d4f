"""Print the number of tokens in each file, and the total if there are several."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from isotok.cli import FINE, inputs, options, streams
from isotok.reading.documents import texts_of
from isotok.reading.files import File
from isotok.reading.finding import Rules

EXAMPLE = "isotok count openai-community/gpt2 README.md docs 'data/*.jsonl'"
_BATCH_CHARACTERS = 2**22


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="files, folders or globs; default: standard input"
    )
    inputs.add_flags(parser)
    parser.add_argument("--limit", type=options.natural, help="stop counting a file at this number")
    options.add_encoding(parser)
    options.add_json(parser, 'a list of {"file", "tokens"}')


def run(given: Namespace) -> int:
    tok = options.tokenizer(given)
    found = inputs.checked(given.files, Rules(given.field, given.whole, json_may_be_text=True))

    def count(file: File) -> int:
        total, limit = 0, given.limit
        for texts in _batches(texts_of(file, found.field)):
            total += sum(
                tok.count(texts, given.add_special_tokens, limit=limit, literal=given.literal)
            )
            if limit is not None and total >= limit:
                return int(limit)
        return total

    counts = [(file.name, count(file)) for file in found.files]
    if given.json:
        streams.print_json([{"file": file, "tokens": tokens} for file, tokens in counts])
    elif found.is_one_file:
        print(counts[0][1])
    else:
        for name, tokens in [*counts, ("total", sum(tokens for _, tokens in counts))]:
            print(f"{tokens}\t{streams.on_one_line(name)}")
    return FINE


def _batches(texts: Iterator[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch
