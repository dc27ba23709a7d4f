"""A file that is one text: Markdown, source code or any other."""

import codecs
import os
from collections import deque
from collections.abc import Iterator

from isotok.reading.base import LONGEST_ROW, BadRow, Block, GoodRow, Reader, Span
from isotok.reading.files import File, NotUtf8

FILE = "file"
_PIECE_BYTES = 2**21
_TOO_LONG = f"as one document, it may have less than {LONGEST_ROW >> 20} MiB"


def pieces_of(file: File, keep_mark: bool = False) -> Iterator[str]:
    """Its text, however long. `keep_mark` keeps a byte order mark."""
    decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
    mark = "" if keep_mark else "\ufeff"
    is_size_known = not (file.is_stream or file.codec or file.store.scheme)
    size = min(_PIECE_BYTES, file.size + 1) if is_size_known else _PIECE_BYTES  # `read` reserves it
    try:
        with file.open() as (stream, _):
            while data := stream.read(size):
                yield decoder.decode(data).removeprefix(mark)
                line, mark = line + data.count(b"\n"), ""
                if len(data) < size:  # a terminal would wait for more
                    break
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise NotUtf8(line) from None


def path_of(file: File) -> str:
    """Its name as valid text, whatever bytes it has and whatever the locale."""
    return (
        file.name if file.store.scheme else os.fsencode(file.name).decode(errors="backslashreplace")
    )


class WholeReader(Reader):
    def check(self, most_rows: int | None) -> None:
        with self.errors_placed():
            self.check_encoding()
            deque(pieces_of(self.file), maxlen=0)

    def spans(self, size: int) -> list[Span]:
        if self.file.size >= LONGEST_ROW:
            raise ValueError(_TOO_LONG)
        return super().spans(size)

    def blocks(self, span: Span, size: int) -> Iterator[Block]:
        pieces, length = [], 0
        for piece in pieces_of(self.file):
            pieces.append(piece)
            if (length := length + len(piece)) >= LONGEST_ROW:  # only now known, if compressed
                raise ValueError(_TOO_LONG)
        text = "".join(pieces)
        lines = text.count("\n") + (not text.endswith("\n"))
        yield Block(text, 0, lines, len(text.encode()), span.stored)

    def rows(self, block: Block) -> Iterator[GoodRow | BadRow]:
        yield GoodRow(0, block.data, {FILE: path_of(self.file), self.field: block.data})
