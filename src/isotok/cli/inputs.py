"""The input of the commands that read documents."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from isotok.reading import finding
from isotok.reading.base import PATIENCE
from isotok.reading.files import File
from isotok.reading.readers import reader_of
from isotok.reading.stores import STANDARD_INPUT


class Inputs(NamedTuple):
    files: list[File]
    field: str
    is_one_file: bool  # by what was typed, however many a folder or a glob turns out to have


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--field",
        metavar="NAME",
        help=f"the column or key with the text; default: {finding.DEFAULT_FIELD}",
    )
    parser.add_argument(
        "--whole", action="store_true", help="read every file as one text, also JSON and CSV"
    )


def add_structure_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--structure",
        choices=("text", "markdown", "code"),
        help="what chunks follow; default: what the file's name says",
    )
    parser.add_argument(
        "--prefix-headings",
        action="store_true",
        help="encode the Markdown headings that a chunk is under before its text",
    )


def checked(arguments: Sequence[str], rules: finding.Rules, out: str | None = None) -> Inputs:
    """A mistyped path or a file that is wrong as a whole should not cost any work."""
    found: list[File] = []
    for argument in arguments or [STANDARD_INPUT]:
        files, is_one_file = finding.find(argument, rules, out)
        files = [file for file in files if is_one_file or not _is_our_output(file)]
        finding.require_input(argument, files, rules.field)
        found += files
    finding.warn_of_left_out(found, rules.field)
    field = finding.DEFAULT_FIELD if rules.field is None else rules.field
    files = [file for file in found if file.kind]
    for file in files:
        if not file.is_stream:
            reader_of(file, field).check(PATIENCE)
    return Inputs(files, field, is_one_file and len(arguments) <= 1)


def _is_our_output(file: File) -> bool:
    """`isotok chunk MODEL . > chunks.jsonl` would otherwise never end."""
    with suppress(OSError):  # standard output may be no file at all
        output = os.fstat(sys.stdout.fileno())
        return not file.store.scheme and os.path.samestat(os.stat(file.path), output)
    return False
