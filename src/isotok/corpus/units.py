"""Divide the input into units: a large file into several, and many small files into one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from isotok.corpus.options import Options
from isotok.reading.base import Span
from isotok.reading.files import File
from isotok.reading.readers import reader_of


class Part(NamedTuple):
    file: File
    span: Span


class Unit(NamedTuple):
    name: str
    parts: list[Part]

    @property
    def stored(self) -> int:
        return sum(part.span.stored for part in self.parts)


def units_of(
    files: Sequence[File], options: Options, files_share: bool, first: int = 0
) -> list[Unit]:
    groups = list(_groups(files, options, files_share))
    digits = max(6, len(str(len(groups))))
    return [Unit(f"{number:0{digits}}", parts) for number, parts in enumerate(groups, first)]


def spans_of(file: File, options: Options) -> list[Span]:
    """The id of a chunk depends on those before it in its file, which is then not divided."""
    with file.named_in_errors():
        reader = reader_of(file, options.field)
        spans = reader.spans(options.shard_size)
        return [reader.whole_file()] if options.has_chunk_ids and len(spans) > 1 else spans


def _groups(files: Sequence[File], options: Options, files_share: bool) -> Iterator[list[Part]]:
    small: list[Part] = []
    size = 0
    for file in files:
        spans = spans_of(file, options)
        size += file.size
        is_small = files_share and len(spans) <= 1
        if small and not (is_small and size <= options.shard_size):
            yield small
            small = []
        if not small:
            size = file.size
        if is_small:
            small += [Part(file, span) for span in spans]
        else:
            yield from ([Part(file, span)] for span in spans)
    if small:
        yield small
