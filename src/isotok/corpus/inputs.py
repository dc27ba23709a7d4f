"""The input files of a run."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from isotok.reading import finding
from isotok.reading.files import File


def find(arguments: Iterable[str], rules: finding.Rules, out: Path) -> list[File]:
    """In the order of the arguments, each once, and with those that are left out."""
    found: dict[str, File] = {}
    for argument in arguments:
        files, is_one_file = finding.find(argument, rules, str(out))
        if is_one_file and files[0].is_stream:
            raise ValueError(f"{argument}: an input is read more than once, so it cannot be a pipe")
        outside = [_absolute(file) for file in files if not _is_inside(file, out)]
        if files and not outside:
            raise FileNotFoundError(f"{argument}: found no input outside of --out")
        finding.require_input(argument, outside, rules.field)
        if twice := [file for file in outside if file.name in found and found[file.name].kind]:
            warnings.warn(f"named twice, but read once: {finding.some_of(twice)}", stacklevel=1)
        read_already = {file.name for file in twice}
        found |= {file.name: file for file in outside if file.name not in read_already}
    return list(found.values())


def _absolute(file: File) -> File:
    return file if file.store.scheme else replace(file, path=os.path.abspath(file.path))


def _is_inside(file: File, out: Path) -> bool:
    return not file.store.scheme and Path(file.path).parent.resolve().is_relative_to(out)
