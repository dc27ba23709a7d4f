"""The files in tables/: a header, then one `key: value` a line, with code points in hexadecimal."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import cycle, repeat
from operator import add

from isotok.unicode.charset import CharSet

FOLDER = os.path.join(os.path.dirname(__file__), "tables")
HEADER = "# isotok Unicode table, format 1"


@cache
def rows(table: str) -> dict[str, str]:
    """The values stay text, so a caller pays only for those it parses."""
    return dict(line.rsplit(":", 1) for line in _body(table).splitlines())


def format_charset(members: CharSet) -> str:
    """Inclusive ranges, as in `30-39 5F-5F`."""
    return " ".join(f"{start:X}-{stop - 1:X}" for start, stop in members.ranges())


def parse_charset(value: str) -> CharSet:
    return CharSet(tuple(map(add, _numbers(value.replace("-", " ")), cycle((0, 1)))))


def format_text(text: str) -> str:
    return " ".join(f"{ord(char):X}" for char in text)


def parse_text(value: str) -> str:
    return "".join(map(chr, _numbers(value)))


def mapping(table: str) -> dict[int, str]:
    """Parsed as one text, in which U+0000 ends each line: no table maps to or from it."""
    text = parse_text(_body(table).replace(":", "").replace("\n", " 0 "))
    return {ord(line[0]): line[1:] for line in text.split("\0")[:-1]}


def _body(table: str) -> str:
    with open(os.path.join(FOLDER, f"{table}.txt"), encoding="utf-8") as file:
        _header = file.readline()
        return file.read()


def _numbers(value: str) -> Iterator[int]:
    return map(int, value.split(), repeat(16))
