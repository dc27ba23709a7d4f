"""Find the files that paths, folders, globs and URIs stand for."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pyarrow import fs

_KINDS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".txt": "text",
    ".parquet": "parquet",
}
_CODECS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_NAMES = "names end in .parquet, or in .jsonl, .ndjson, .json, .csv or .txt and perhaps .gz or .zst"
_FROM_FIRST_WILDCARD = re.compile(r"[^/]*[*?[].*")


@dataclass(frozen=True, slots=True)
class Input:
    name: str  # an absolute path or a URI
    filesystem: fs.FileSystem
    path: str
    kind: str
    codec: str | None
    size: int
    modified_ns: int | None

    def has_changed(self) -> bool:
        now = self.filesystem.get_file_info(self.path)
        return (now.size, now.mtime_ns) != (self.size, self.modified_ns)


def find(arguments: Iterable[str], out: Path) -> list[Input]:
    """In the order of the arguments, and by path within each. Nothing in `out` is an input."""
    found: dict[str, Input] = {}
    for argument in arguments:
        files = [file for file in _files(argument) if not _is_inside(file.name, out)]
        if not files:
            raise FileNotFoundError(f"{argument}: found no input outside of --out; {_NAMES}")
        if twice := [file.name for file in files if file.name in found]:
            warnings.warn(f"named twice, but read once: {_some(twice)}", stacklevel=1)
        found |= {file.name: file for file in files}
    return list(found.values())


def _files(argument: str) -> Iterator[Input]:
    filesystem, root, pattern = _locate(argument)
    scheme = "" if filesystem.type_name == "local" else argument.partition("://")[0] + "://"
    named = filesystem.get_file_info(root)
    if named.type == fs.FileType.NotFound:
        raise FileNotFoundError(f"{argument}: no such file or folder")
    if named.type != fs.FileType.Directory:
        if not (file := _input(filesystem, scheme, named)):
            raise ValueError(f"{argument}: not a file of a known kind; {_NAMES}")
        yield file
        return
    left_out = []
    for info in sorted(_below(filesystem, root, pattern), key=lambda info: info.path):
        steps = PurePosixPath(info.path).relative_to(root).parts
        if info.type == fs.FileType.Directory or any(step.startswith(".") for step in steps):
            continue
        if file := _input(filesystem, scheme, info):
            yield file
        else:
            left_out.append(scheme + info.path)
    if left_out:
        warnings.warn(f"left out, as not of a known kind: {_some(left_out)}", stacklevel=1)


def _locate(argument: str) -> tuple[fs.FileSystem, str, str]:
    """The file system, the path up to any wildcard, and the pattern that follows."""
    exact = os.path.exists(argument) or ("://" in argument and "?" in argument)  # a URI's options
    wild = None if exact else _FROM_FIRST_WILDCARD.search(argument)
    root, pattern = (argument[: wild.start()], wild[0]) if wild else (argument, "")
    if "://" in root:
        filesystem, path = fs.FileSystem.from_uri(root)
        return filesystem, path, pattern
    return fs.LocalFileSystem(), Path(os.path.abspath(root)).as_posix(), pattern


def _below(filesystem: fs.FileSystem, root: str, pattern: str) -> list[fs.FileInfo]:
    """What is in the folder `root`, or else what `pattern` matches there, with its content."""
    if not pattern:
        return list(filesystem.get_file_info(fs.FileSelector(root, recursive=True)))
    from fsspec.utils import glob_translate

    pattern = pattern.rstrip("/")
    matches = re.compile(glob_translate(pattern)).match
    selector = fs.FileSelector(root, recursive="/" in pattern or "**" in pattern)
    found: dict[str, fs.FileInfo] = {}
    for info in filesystem.get_file_info(selector):
        if matches(str(PurePosixPath(info.path).relative_to(root))):
            inside = _below(filesystem, info.path, "") if info.type == fs.FileType.Directory else []
            found |= {each.path: each for each in (info, *inside)}
    return list(found.values())


def _input(filesystem: fs.FileSystem, scheme: str, info: fs.FileInfo) -> Input | None:
    name = PurePosixPath(info.base_name.lower())
    codec = _CODECS.get(name.suffix)
    kind = _KINDS.get((name.with_suffix("") if codec else name).suffix)
    if not info.is_file or not kind or (codec and kind == "parquet"):
        return None
    return Input(scheme + info.path, filesystem, info.path, kind, codec, info.size, info.mtime_ns)


def _is_inside(name: str, out: Path) -> bool:
    return "://" not in name and Path(name).parent.resolve().is_relative_to(out)


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
