"""Print the number of tokens in each file, and the total if there are several."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import takewhile
from math import inf

from isotok.cli import FINE, inputs, options, streams
from isotok.reading.documents import blocks_of, texts_of
from isotok.reading.files import File, Kind
from isotok.reading.rounds import in_rounds
from isotok.tokenizer import Tokenizer, runtime_of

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
    found = inputs.checked(given.files, inputs.rules(given, json_may_be_text=True))

    def count(file: File) -> int:
        if file.kind is Kind.TEXT:
            return _count_text(tok, blocks_of(file), given)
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


def _count_text(tok: Tokenizer, blocks: Iterator[str], given: Namespace) -> int:
    """The count of the whole text, of which only the part since the last seam is held."""
    runtime, total = runtime_of(tok), 0
    how = given.add_special_tokens, runtime.specials(given.literal)
    limit = inf if given.limit is None else given.limit

    def take(text: str, start: int, ends: bool) -> int:
        nonlocal total
        if total >= limit:
            return start
        count, stop = runtime.engine.count_block(text, start, ends, *how)
        total += count
        return stop

    in_rounds(takewhile(lambda _: total < limit, blocks), take)
    return int(min(total, limit))


def _batches(texts: Iterator[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch
