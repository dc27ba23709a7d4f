"""The input files of a run."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from isotok.corpus.options import Options
from isotok.reading.files import File, Kind
from isotok.reading.paths import listing
from isotok.reading.readers import reader_of
from isotok.reading.stores import Type

_KINDS = {
    ".jsonl": Kind.JSON,
    ".ndjson": Kind.JSON,
    ".json": Kind.JSON,
    ".csv": Kind.TABLE,
    ".txt": Kind.LINES,
    ".parquet": Kind.PARQUET,
}
_NAMES = "names end in .parquet, or in .jsonl, .ndjson, .json, .csv or .txt and perhaps .gz or .zst"
_PATIENCE = 10_000  # rows to search for a good one, in a run that ends at the first bad one anyway


def find(arguments: Iterable[str], out: Path) -> list[File]:
    """In the order of the arguments, and by path within each. Nothing in `out` is an input."""
    found: dict[str, File] = {}
    for argument in arguments:
        store, entries, is_one_file = listing(argument, str(out))
        files, left_out = [], []
        for entry in entries:
            path = entry.path if store.scheme else os.path.abspath(entry.path)
            file = File(store, path, entry.size, entry.modified_ns)
            kind = _KINDS.get(file.suffix)
            if entry.type is Type.FILE and kind and not (file.codec and kind is Kind.PARQUET):
                files.append(replace(file, kind=kind))
            elif is_one_file:
                raise ValueError(f"{argument}: not a file of a known kind; {_NAMES}")
            else:
                left_out.append(file.name)
        if left_out:
            warnings.warn(f"left out, as not of a known kind: {_some(left_out)}", stacklevel=1)
        files = [file for file in files if not _is_inside(file.name, out)]
        if not files:
            raise FileNotFoundError(f"{argument}: found no input outside of --out; {_NAMES}")
        if twice := [file.name for file in files if file.name in found]:
            warnings.warn(f"named twice, but read once: {_some(twice)}", stacklevel=1)
        found |= {file.name: file for file in files}
    return list(found.values())


def _is_inside(name: str, out: Path) -> bool:
    return "://" not in name and Path(name).parent.resolve().is_relative_to(out)


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def check(files: Sequence[File], options: Options) -> None:
    """A file that is wrong as a whole stops a run before any shard binds the folder to it."""
    for file in files:
        reader_of(file, options.field, options.keep).check(None if options.skip_bad else _PATIENCE)
