"""The input of the commands that read documents."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import NamedTuple

from isotok.cli import options
from isotok.reading import finding
from isotok.reading.base import PATIENCE
from isotok.reading.files import Dialect, File, Kind
from isotok.reading.kinds import DEFAULT_FIELD, Rules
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
        help=f"the column or key with the text; default: {DEFAULT_FIELD}",
    )
    parser.add_argument(
        "--whole", action="store_true", help="read every file as one text, also JSON and CSV"
    )
    parser.add_argument(
        "--column",
        metavar="N",
        type=options.positive,
        help="the column with the text, from 1, in tables without a header",
    )
    parser.add_argument(
        "--quoting",
        choices=("double", "backslash", "none"),
        help='how tables write a quote: as "" or \\" within quotes, or as plain text',
    )
    parser.add_argument(
        "--follow-links",
        action="store_true",
        help="also follow links that lead out of the inputs, or to something hidden",
    )


def rules(
    given: Namespace, txt: Kind = Kind.TEXT, json_may_be_text: bool = False, chats: bool = False
) -> Rules:
    if given.column and (given.whole or given.field is not None):
        raise ValueError("--column is for tables without a header; leave out --field and --whole")
    dialect = Dialect(given.quoting, given.column, chats)
    return Rules(
        given.field, given.whole, txt, json_may_be_text, given.follow_links, dialect=dialect
    )


def add_structure_flags(parser: ArgumentParser) -> None:
    from isotok.chunking.names import STRUCTURES  # with all of chunking, which `count` is spared

    parser.add_argument(
        "--structure",
        choices=STRUCTURES,
        help="what chunks follow; default: what the file's name says",
    )
    parser.add_argument(
        "--prefix-headings",
        action="store_true",
        help="encode the headings that a chunk is under before its text",
    )


def checked(arguments: Sequence[str], rules: Rules, out: finding.Output | None = None) -> Inputs:
    """A mistyped path or a file that is wrong as a whole should not cost any work."""
    found, is_one_file = finding.find(arguments or [STANDARD_INPUT], rules, out)
    finding.warn_of_left_out(found, rules.field)
    field = DEFAULT_FIELD if rules.field is None else rules.field
    files = [file for file in found if file.kind]
    for file in files:
        if not file.is_stream:
            reader_of(file, field).check(PATIENCE)
    return Inputs(files, field, is_one_file)
