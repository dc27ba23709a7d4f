"""One input file: what its name says, and its bytes without compression."""

import io
import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple, Self

from isotok.reading import charsets, deflate
from isotok.reading.stores import StandardInput, Store, require_arrow

HEAD_BYTES = 2**16
_LARGEST_PAGE = 2**25
LONG_WINDOW = "Frame requires too much memory"  # Zstandard's words for a window above 128 MiB


class Kind(Enum):
    TEXT = auto()  # the file is one
    LINES = auto()  # each line is a text
    JSON = auto()
    TABLE = auto()
    PARQUET = auto()


class Reason(Enum):
    """Why a file is not read."""

    NO_TEXT = "no UTF-8 text"
    PRIVATE_KEY = "a private key"
    POINTER = "a Git LFS pointer; `git lfs pull` fetches the file"
    PRINTED_TO = "the command's own output"


class Dialect(NamedTuple):
    """What the user has said of the rows."""

    quoting: str | None = None  # double, backslash or none
    column: int | None = None  # that of the text, from 1; then there is no header
    chats: bool = False  # the field holds messages, and the row's other values go with them
    charsets: bool = False  # a web page is read in the encoding that it states


_CODECS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}


@lru_cache(16)  # each step asks several times about one file
def _endings(path: str) -> tuple[str, str | None]:
    """The suffix and the codec."""
    stem, last = os.path.splitext(path.lower())
    return (os.path.splitext(stem)[1], _CODECS[last]) if last in _CODECS else (last, None)


class NotUtf8(ValueError):
    """Its argument is the line."""


class Opened(NamedTuple):
    stream: io.BufferedReader
    stored_so_far: Callable[[], int]  # how many bytes on disk have been read


class _Start(io.RawIOBase):
    """The first `size` bytes of a file."""

    def __init__(self, file: Any, size: int) -> None:
        self._file, self._size = file, size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        left = max(0, self._size - self._file.tell())
        return int(self._file.readinto(memoryview(buffer)[:left]))


@dataclass(frozen=True, slots=True)
class File:
    store: Store
    path: str
    size: int
    modified_ns: int | None
    is_stream: bool = False  # it can be read only once
    kind: Kind | None = None  # one without is left out
    reason: Reason | None = None  # with a kind too, it holds a place in a corpus but has no rows
    dialect: Dialect = Dialect()  # noqa: RUF009
    within: str = ""  # its path below the folder that was named, or else its name

    @property
    def absolute(self) -> Self:
        return self if self.store.scheme else replace(self, path=os.path.abspath(self.path))

    @property
    def name(self) -> str:
        return self.store.scheme + self.path

    @property
    def title(self) -> str:
        """For messages."""
        return "standard input" if isinstance(self.store, StandardInput) else self.name

    @property
    def codec(self) -> str | None:
        return _endings(self.path)[1]

    @property
    def suffix(self) -> str:
        """In lower case, and before that of the compression."""
        return _endings(self.path)[0]

    @contextmanager
    def stored(self) -> Iterator[BinaryIO]:
        """No more than was listed: a file that grows may be the command's own output."""
        with self.store.open(self.path) as whole:
            if self.is_stream or self.store.scheme:
                yield whole
            else:
                yield io.BufferedReader(_Start(whole, self.size))

    @contextmanager
    def open(self) -> Iterator[Opened]:
        with self.stored() as stored:
            position = (lambda: 0) if self.is_stream else stored.tell
            stream: Any = self._unpacked(stored)
            if self.dialect.charsets and self._is_page:
                stream = io.BytesIO(charsets.as_utf8(stream.read()))
            if self.kind is Kind.TEXT:  # on a terminal, each buffer would need its own Ctrl-D
                yield Opened(stream, position)
                return
            stream = io.BufferedReader(stream, HEAD_BYTES)
            try:
                yield Opened(stream, position)
            finally:
                stream.detach()  # or it would close standard input

    @property
    def _is_page(self) -> bool:
        """And one that is small enough to be read at once."""
        is_size_known = not (self.is_stream or self.codec)
        return self.suffix in charsets.SUFFIXES and is_size_known and self.size < _LARGEST_PAGE

    def _unpacked(self, stored: BinaryIO) -> Any:
        if self.codec == "zstd":
            require_arrow(self.name)
            import pyarrow as pa

            return pa.CompressedInputStream(stored, self.codec)
        return deflate.GzipFile(fileobj=stored) if self.codec else stored

    def head(self, size: int = HEAD_BYTES) -> bytes:
        """Without a byte order mark."""
        with self.open() as (stream, _):
            return stream.read(size).removeprefix(BOM_UTF8)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """A library's message, such as that for a cut-off archive, does not say which file."""
        try:
            yield
        except EOFError:
            raise ValueError(f"{self.title}: Truncated archive: it ends too early") from None
        except NotUtf8 as error:
            raise ValueError(f"{self.title} is not UTF-8, in line {error.args[0]}") from None
        except (OSError, ValueError, NotImplementedError, deflate.error) as error:
            problem = str(getattr(error, "strerror", None) or error)
            if LONG_WINDOW in problem:
                problem = (
                    "compressed with a window of more than 128 MiB, as by `zstd --long=31`; unpack "
                    "it with `zstd -d --long=31`, and compress it without --long if you wish"
                )
            raise ValueError(f"{self.title}: {problem}") from None
