"""Keeps compiled tables on disk. Whatever goes wrong here only costs time."""

from __future__ import annotations

import mmap
import os

from isotok._kernel import BUILD
from isotok.native import table_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from isotok.compile.tables import Table

MOST_BYTES = 2**30
_SUFFIX = ".isotok"


def folder() -> str:
    """Empty if the cache is turned off."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("ISOTOK_CACHE", os.path.join(caches, "isotok"))


def read(key: str) -> Table | None:
    if not folder():
        return None
    try:
        with open(_path(key), "rb", buffering=0) as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        tables = table_file.unpack(memoryview(mapped))
    except (OSError, ValueError):
        return None
    return tables if tables.get("key") == BUILD + key else None


def write(key: str, tables: Table) -> None:
    """The file appears whole or not at all, so any number of processes may write and read."""
    from contextlib import suppress
    from tempfile import NamedTemporaryFile

    if not folder():
        return
    with suppress(OSError):  # which also covers deleting a draft that has been renamed
        os.makedirs(folder(), exist_ok=True)
        with NamedTemporaryFile(dir=folder(), suffix=_SUFFIX) as draft:
            draft.write(table_file.pack({**tables, "key": BUILD + key}))
            draft.flush()
            os.chmod(draft.name, 0o644)
            os.replace(draft.name, _path(key))
            _evict()


def _path(key: str) -> str:
    return os.path.join(folder(), f"{key[:40]}-{BUILD[:12]}{_SUFFIX}")


def _evict() -> None:
    """Remove the files that were read longest ago, past `MOST_BYTES`. Mappings stay valid."""
    files = [entry for entry in os.scandir(folder()) if entry.name.endswith(_SUFFIX)]
    total = 0
    for entry in sorted(files, key=lambda entry: -entry.stat().st_atime):
        total += entry.stat().st_size
        if total > MOST_BYTES:
            os.remove(entry.path)
