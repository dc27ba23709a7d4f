"""Change a folder all at once: in a copy beside it, which then takes its place."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from isotok.corpus.folder import STATE, Folder

_AT_FDCWD, _EXCHANGE = -100, 2


@contextmanager
def draft_of(folder: Folder) -> Iterator[Folder]:
    """The copy is made of hard links, which is safe as no file is ever written in place."""
    path = folder.path
    if os.path.ismount(path):
        raise ValueError(f"--update cannot replace the mount point {path}; use a folder inside it")
    if Path.cwd().is_relative_to(path):
        raise ValueError(f"--update replaces the folder {path}; run it from outside of that")
    workshop = Folder(path.with_name(f".{path.name}.update"))
    new, old = workshop.path / "new", workshop.path / "old"
    with workshop.locked():
        if old.exists() and not path.exists():  # killed between the two steps of `_swap`
            old.rename(path)
        _remove(new, old)
        try:
            with folder.locked() if path.exists() else nullcontext():
                copied = _files_in(path)
                _copy(path, new)
                yield Folder(new)
            for name, _ in _files_in(path) - copied:
                raise ValueError(f"{name} was saved during the update; run it again")
            _swap(path, new, old)  # Windows renames no folder with a lock in it
        finally:
            _remove(new, *[old] * path.exists())
    if not old.exists():
        _remove(workshop.path)


def _files_in(folder: Path) -> set[tuple[Path, int]]:
    """With their inodes. A file that someone adds or replaces would be missing from the copy."""
    paths = (each for each in folder.rglob("*") if STATE not in each.relative_to(folder).parts)
    return {(each, each.lstat().st_ino) for each in paths}


def _copy(source: Path, target: Path) -> None:
    def lock_in(folder: str, names: list[str]) -> list[str]:
        return ["lock"] if Path(folder) == source / STATE else []

    if source.exists():
        shutil.copytree(source, target, symlinks=True, ignore=lock_in, copy_function=_link)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has them
        shutil.copy2(source, target)


def _swap(path: Path, new: Path, old: Path) -> None:
    if not path.exists():
        new.rename(path)
    elif not _exchanged(os.fsencode(path), os.fsencode(new)):
        path.rename(old)
        try:
            new.rename(path)
        except BaseException:
            old.rename(path)
            raise


def _exchanged(one: bytes, other: bytes) -> bool:
    """In one step, if the system and the file system can."""
    system = None if sys.platform == "win32" else ctypes.CDLL(None)
    if rename := getattr(system, "renameat2", None):
        return not rename(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE)
    if rename := getattr(system, "renamex_np", None):
        return not rename(one, other, _EXCHANGE)
    return False


def _remove(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
