"""The documents of a file one by one, for a command that stops at the first bad row."""

from collections.abc import Iterator

from isotok.reading.base import BadRow, Block, Reader
from isotok.reading.files import File, Kind
from isotok.reading.readers import reader_of
from isotok.reading.whole import pieces_of

_BLOCK_BYTES = 2**20


def blocks_of(file: File) -> Iterator[str]:
    """Of a file that is one text. A pipe or a `.txt` file keeps any byte order mark."""
    with file.named_in_errors():
        yield from pieces_of(file, keep_mark=file.is_stream or file.suffix == ".txt")


def texts_of(file: File, field: str) -> Iterator[str]:
    if file.kind is Kind.TEXT:
        yield "".join(blocks_of(file))
        return
    reader = reader_of(file, field)
    with reader.errors_placed():
        for block in reader.blocks(reader.whole_file(), _BLOCK_BYTES):
            yield from texts_in(reader, block)


def texts_in(reader: Reader, block: Block) -> Iterator[str]:
    for row in reader.rows(block):
        if isinstance(row, BadRow):
            raise row
        yield row.text
