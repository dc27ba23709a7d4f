"""The files in tables/: a header, then one `key: value` a line, with code points in hexadecimal."""

import os
from functools import cache

from isotok.unicode.charset import CharSet

FOLDER = os.path.join(os.path.dirname(__file__), "tables")
HEADER = "# isotok Unicode table, format 1"


@cache
def rows(table: str) -> dict[str, str]:
    """The values stay text, so a caller pays only for those it parses."""
    with open(os.path.join(FOLDER, f"{table}.txt"), encoding="ascii") as file:
        _header, *lines = file.read().splitlines()
    return {key: value for key, _, value in (line.rpartition(":") for line in lines)}


def format_charset(members: CharSet) -> str:
    """Inclusive ranges, as in `30-39 5F-5F`."""
    return " ".join(f"{start:X}-{stop - 1:X}" for start, stop in members.ranges())


def parse_charset(value: str) -> CharSet:
    bounds = value.replace("-", " ").split()
    return CharSet(tuple(int(bound, 16) + index % 2 for index, bound in enumerate(bounds)))


def format_text(text: str) -> str:
    return " ".join(f"{ord(char):X}" for char in text)


def parse_text(value: str) -> str:
    return "".join([chr(int(code, 16)) for code in value.split()])


def mapping(table: str) -> dict[int, str]:
    return {int(key, 16): parse_text(value) for key, value in rows(table).items()}
