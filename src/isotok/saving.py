"""Write the files of a folder all together or not at all, and never by mistake over others."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

Folder: TypeAlias = str | os.PathLike[str]
Contents: TypeAlias = Mapping[str, bytes]  # by path within the folder


def refuse_replacing(folder: Folder, contents: Contents, rivals: Iterable[str] = ()) -> None:
    """Raise if a file in `folder` would change. `rivals` are other files that must not be there."""
    if path := in_the_way(folder, contents, rivals):
        raise FileExistsError(
            f"{path} belongs to another tokenizer; pass --force to replace it, or choose "
            "another --out"
        )


def in_the_way(folder: Folder, contents: Contents, rivals: Iterable[str] = ()) -> Path | None:
    """The first file in `folder` that would change, or is one of `rivals`."""
    paths = (Path(folder, name) for name in (*changes(folder, contents), *rivals))
    return next(filter(os.path.lexists, paths), None)


def changes(folder: Folder, contents: Contents) -> list[str]:
    """The files of `contents` that `folder` lacks, or holds with other bytes."""
    return [name for name, data in contents.items() if not _holds(Path(folder, name), data)]


def write_folder(
    folder: Folder, contents: Contents, remove: Sequence[str] = (), main: str = ""
) -> list[str]:
    """Write `contents`, delete `remove`, and give the paths. A failure leaves all as it was.

    Files are renamed into place, so none is written through a link into the hub's cache. The `main`
    file is the first to go and the last to come, so while it is there, old and new files are never
    mixed, even if this process is killed.
    """
    root = Path(folder)
    if remove or changes(root, contents):
        with ExitStack() as undo:
            _make_folder(root, undo)
            with _blaming(root):
                stage = Path(tempfile.mkdtemp(prefix=".isotok-", dir=root))
            undo.callback(stage.rmdir)  # not rmtree: an old file that cannot go back must survive
            in_order = {name: contents[name] for name in sorted(contents, key=main.__eq__)}
            _swap(root, stage, in_order, remove, undo)
            undo.pop_all()
        shutil.rmtree(stage, ignore_errors=True)
    return [str(root / name) for name in contents]


def sync(file: BinaryIO) -> None:
    """What was written reaches the disk before whatever is written next."""
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # its fsync leaves the drive free to reorder
        import fcntl

        _if_possible(fcntl.fcntl, file, fcntl.F_FULLFSYNC)  # not every file system has it


def _swap(
    root: Path, stage: Path, contents: Contents, remove: Sequence[str], undo: ExitStack
) -> None:
    drafts = {name: stage / f"new-{number}" for number, name in enumerate(contents)}
    for name, draft in drafts.items():
        _make_folder((root / name).parent, undo)
        undo.callback(draft.unlink, missing_ok=True)
        with _blaming(root / name):
            _write_draft(draft, contents[name], root / name)
    for number, name in enumerate(reversed([*remove, *contents])):
        with _blaming(root / name), suppress(FileNotFoundError):
            if (root / name).is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
            _move(root / name, stage / f"old-{number}", undo)
    for name, draft in drafts.items():
        with _blaming(root / name):
            _move(draft, root / name, undo)


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for each in reversed([folder, *folder.parents]):
        if not each.is_dir():
            each.mkdir(exist_ok=True)
            undo.callback(_if_possible, each.rmdir)


def _write_draft(draft: Path, data: bytes, target: Path) -> None:
    """A new file gets its mode from the umask, and one that replaces another from that one."""
    with open(draft, "xb") as file:
        file.write(data)
        sync(file)  # a full disk may show no sooner
    with suppress(FileNotFoundError):
        old = target.stat()
        if hasattr(os, "chown"):
            _if_possible(os.chown, draft, -1, old.st_gid)
            _if_possible(os.chown, draft, old.st_uid, -1)
        _if_possible(draft.chmod, stat.S_IMODE(old.st_mode))  # some file systems have no modes


def _move(origin: Path, target: Path, undo: ExitStack) -> None:
    """The way back is noted first, since Ctrl-C can come right after the move."""
    undo.callback(_move_back, origin, target)
    origin.replace(target)


def _move_back(origin: Path, target: Path) -> None:
    if os.path.lexists(target) and not os.path.lexists(origin):
        target.replace(origin)


def _if_possible(action: Callable[..., object], *arguments: object) -> None:
    with suppress(OSError):
        action(*arguments)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Errors name the file that the caller knows, not its draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
