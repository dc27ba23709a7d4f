"""Keeps compiled tables on disk. Whatever goes wrong here only costs time, and one warning."""

from __future__ import annotations

import os

from isotok._kernel import BUILD, BadTable, Tables, pack
from isotok.errors import warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST_BYTES = 2**30
_SUFFIX = ".isotok"
# A write into a mapped file would change the ids of running processes. The umask narrows this.
# Windows refuses that write itself, and could neither replace nor remove a read-only file.
_MODE = 0o666 if os.name == "nt" else 0o444
failures: dict[str, str] = {}  # by folder: why tables could not be written to it


def folder() -> str:
    """Empty if the cache is turned off."""
    of_windows = os.name == "nt" and os.environ.get("LOCALAPPDATA")
    caches = os.environ.get("XDG_CACHE_HOME") or of_windows or os.path.expanduser("~/.cache")
    return os.environ.get("ISOTOK_CACHE", os.path.join(caches, "isotok"))


def read(key: str) -> Tables | None:
    if not folder():
        return None
    try:
        tables = Tables.open(os.fsencode(_path(key)))
        return tables if tables.field("key") == key.encode() else None
    except (OSError, BadTable):
        return None


def keep(key: str, tree: dict[str, Any]) -> Tables:
    """The mapped copy is shared between processes, so it takes the place of `tree`."""
    from contextlib import suppress

    if folder():
        try:
            _write(_path(key), pack({**tree, "key": key}))
        except OSError as error:
            if not read(key):  # Windows cannot replace the file that another process has just made
                _complain(error)
        else:
            with suppress(OSError):  # another process may be removing the same files
                _evict()
    return read(key) or Tables.of(tree)


def entries() -> list[os.DirEntry[str]]:
    return [entry for entry in os.scandir(folder()) if entry.name.endswith(_SUFFIX)]


def _complain(error: OSError) -> None:
    if folder() not in failures:
        failures[folder()] = problem = f"cannot store tables in {folder()} ({error.strerror})"
        warn(
            f"{problem}, so isotok compiles them at each start. Set ISOTOK_CACHE to a folder that "
            "can be written or that `isotok compile` has filled, or to nothing for no cache",
            RuntimeWarning,
        )


def _write(path: str, data: bytes) -> None:
    """The file appears whole or not at all, so any number of processes may write and read."""
    os.makedirs(folder(), exist_ok=True)
    draft = os.path.join(folder(), os.urandom(12).hex() + _SUFFIX)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, _MODE)) as file:
            file.write(data)
        os.replace(draft, path)
    finally:
        if os.path.lexists(draft):
            os.remove(draft)


def _path(key: str) -> str:
    return os.path.join(folder(), f"{key[:40]}-{BUILD[:12]}{_SUFFIX}")


def _evict() -> None:
    """Remove the files that were read longest ago, past `MOST_BYTES`. Mappings stay valid."""
    total = 0
    for entry in sorted(entries(), key=lambda entry: -entry.stat().st_atime):
        total += entry.stat().st_size
        if total > MOST_BYTES:
            try:
                os.remove(entry.path)
            except PermissionError:  # on Windows, one that is in use
                continue
