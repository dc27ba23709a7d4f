"""Print the number of tokens in each file, and the total if there are several."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import starmap, takewhile
from math import inf
from typing import Any

from isotok.cli import FINE, inputs, options, streams
from isotok.memory import keep_freed_blocks
from isotok.reading.ahead import in_pool
from isotok.reading.base import Block, Reader
from isotok.reading.documents import blocks_of, texts_in, texts_of
from isotok.reading.files import File, Kind
from isotok.reading.readers import reader_of
from isotok.reading.rounds import in_rounds
from isotok.tokenizer import Tokenizer, runtime_of

EXAMPLE = "isotok count openai-community/gpt2 README.md docs 'data/*.jsonl'"
_BATCH_CHARACTERS = 2**22
_BLOCK_BYTES = 2**21
_CALLS_AT_ONCE = 2  # one fills the cores that the other leaves idle as it ends
_WORTH_A_THREAD = 2**20  # bytes on disk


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
        if given.limit is not None:
            return _count_to_limit(tok, texts_of(file, found.field), given)
        return _count_rows(tok, reader_of(file, found.field), given)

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


def _count_rows(tok: Tokenizer, reader: Reader, given: Namespace) -> int:
    """While the kernel's threads count one block, this thread reads and parses the next."""

    def count(block: Block, texts: Any) -> int:
        if texts is not None:
            with suppress(ValueError):
                return sum(tok.count(texts, given.add_special_tokens, literal=given.literal))
        with reader.errors_placed():
            texts = list(texts_in(reader, block))
        return sum(tok.count(texts, given.add_special_tokens, literal=given.literal))

    def parsed() -> Iterator[tuple[Block, Any]]:
        with reader.errors_placed():
            for block in reader.blocks(reader.whole_file(), _BLOCK_BYTES):
                yield block, reader.texts_at_once(block)

    if reader.file.size < _WORTH_A_THREAD and not reader.file.is_stream:
        return sum(starmap(count, parsed()))
    keep_freed_blocks()
    with ThreadPoolExecutor(_CALLS_AT_ONCE) as counter:
        return sum(
            in_pool(counter, lambda: 2 * _CALLS_AT_ONCE, lambda pair: count(*pair), parsed())
        )


def _count_to_limit(tok: Tokenizer, texts: Iterator[str], given: Namespace) -> int:
    total, limit = 0, int(given.limit)
    for batch in _batches(texts):
        total += sum(tok.count(batch, given.add_special_tokens, limit=limit, literal=given.literal))
        if total >= limit:
            return limit
    return total


def _batches(texts: Iterator[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch
