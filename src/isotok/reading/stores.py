"""Where files are kept: on this machine, or in one of Arrow's file systems."""

import errno
import os
import stat
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from enum import Enum, auto
from importlib.util import find_spec
from typing import Any, BinaryIO, NamedTuple, Protocol

STANDARD_INPUT = "-"
_TAGS = ("md5Hash", "crc32c", "ETag")  # as Arrow names them for Google's store, S3 and Azure


class Type(Enum):
    FILE = auto()
    FOLDER = auto()
    STREAM = auto()  # a pipe or a device, which can be read only once
    BROKEN_LINK = auto()


class Entry(NamedTuple):
    path: str
    type: Type
    size: int = 0
    modified_ns: int | None = None


class Store(Protocol):
    scheme: str  # what stands before a path to make it a name

    def entry(self, path: str) -> Entry | None: ...

    def entries(self, folder: str, deep: bool) -> list[Entry]:
        """What is directly in `folder`. With `deep`, the folders below will be asked for next."""

    def open(self, path: str) -> AbstractContextManager[BinaryIO]: ...

    def tag(self, path: str) -> str | None:
        """The store's own mark of a file's content, if it keeps one."""


def joined(folder: str, name: str) -> str:
    """With `/` on Windows too, so that files have the same names and order on every system."""
    return os.path.join(folder, name).replace(os.sep, "/")


class Local:
    scheme = ""

    def entry(self, path: str) -> Entry | None:
        try:
            status = os.stat(path or os.curdir)
        except (FileNotFoundError, NotADirectoryError):
            return Entry(path, Type.BROKEN_LINK) if os.path.islink(path) else None
        except OSError as error:
            if error.errno == errno.EINVAL:  # a name that Windows allows no file, such as `?.txt`
                return None
            raise
        types = {stat.S_IFREG: Type.FILE, stat.S_IFDIR: Type.FOLDER}
        type = types.get(stat.S_IFMT(status.st_mode), Type.STREAM)
        if type is Type.FILE and not status.st_size and _is_made_when_read(path):
            type = Type.STREAM
        return Entry(path, type, status.st_size, status.st_mtime_ns)

    def entries(self, folder: str, deep: bool) -> list[Entry]:
        paths = (joined(folder, name) for name in os.listdir(folder or os.curdir))
        return list(filter(None, map(self.entry, paths)))

    def open(self, path: str) -> AbstractContextManager[BinaryIO]:
        return open(path, "rb")

    def tag(self, path: str) -> None:
        return None


def _is_made_when_read(path: str) -> bool:
    """As the files in /proc, which have content but no size."""
    with suppress(OSError), open(path, "rb") as file:
        return bool(file.read(1)) and not os.fstat(file.fileno()).st_size
    return False


def standard_input() -> BinaryIO:
    if sys.stdin is None:
        raise OSError(errno.EBADF, "it is closed", "standard input")
    return sys.stdin.buffer


class StandardInput(Local):
    def open(self, path: str) -> AbstractContextManager[BinaryIO]:
        return nullcontext(standard_input())


class Remote:
    def __init__(self, scheme: str, filesystem: Any) -> None:
        self.scheme, self._filesystem = scheme, filesystem
        self._listed: dict[str, list[Entry]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Remote, (self.scheme, self._filesystem)  # a worker needs no listing

    def entry(self, path: str) -> Entry | None:
        return _entry_of(self._filesystem.get_file_info(path))

    def entries(self, folder: str, deep: bool) -> list[Entry]:
        """One deep listing takes far fewer requests than one for each folder."""
        from pyarrow.fs import FileSelector

        folder = folder.rstrip("/")
        if folder not in self._listed:
            found = self._filesystem.get_file_info(FileSelector(folder, recursive=deep))
            listed: dict[str, list[Entry]] = {folder: []}
            for entry in filter(None, map(_entry_of, found)):
                listed.setdefault(entry.path.rpartition("/")[0], []).append(entry)
            self._listed |= listed
        return self._listed[folder]

    def open(self, path: str) -> BinaryIO:
        file: BinaryIO = self._filesystem.open_input_file(path)
        return file

    def tag(self, path: str) -> str | None:
        with self._filesystem.open_input_file(path) as file:
            known = file.metadata()
        return next((f"{key}:{known[key].decode()}" for key in _TAGS if known.get(key)), None)


def _entry_of(info: Any) -> Entry | None:
    type = {"File": Type.FILE, "Directory": Type.FOLDER}.get(info.type.name)
    return type and Entry(info.path.rstrip("/"), type, info.size or 0, info.mtime_ns)


def store_of(uri: str) -> tuple[Store, str]:
    """The store that `uri` names, and the path in it."""
    require_arrow(uri)
    from pyarrow.fs import FileSystem

    filesystem, path = FileSystem.from_uri(uri)
    if filesystem.type_name == "local":
        return Local(), path
    return Remote(uri.partition("://")[0] + "://", filesystem), path


def require_arrow(name: str) -> None:
    if not find_spec("pyarrow"):
        raise ImportError(f'{name}: reading this needs pyarrow: pip install ".[corpus]"')
