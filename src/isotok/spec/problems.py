"""Say what is wrong with a file, and where."""

import json
import reprlib
from collections.abc import Iterable
from itertools import islice

from isotok import limits
from isotok.errors import SpecError

_brief = reprlib.Repr()
_brief.maxlevel, _brief.maxstring = 2, 80


def shown(value: object) -> str:
    """A value for a message: short, on one line, and with control characters escaped."""
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, bytes):  # a number as the file spells it
        return _brief.repr(value.decode())[1:-1]
    return _brief.repr(value)


def below(pointer: str, *steps: str | int) -> str:
    """`pointer`, continued by keys and indices (RFC 6901)."""
    return pointer + "".join("/" + str(s).replace("~", "~0").replace("/", "~1") for s in steps)


def past_limit(count: int, things: str, limit: int) -> str:
    return f"found {count:,} {things}; at most {limit:,} are supported"


class Report:
    """Collects the problems of one file, so that a check can go on after the first."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.problems: list[SpecError] = []

    def add(self, pointer: str, problem: str) -> None:
        self.extend([(pointer, problem)])

    def extend(self, found: Iterable[tuple[str, str]]) -> None:
        """Take (pointer, problem) pairs, and stop looking once there are too many to read."""
        room = limits.PROBLEMS - len(self.problems)
        self.problems += [SpecError(self.file, *each) for each in islice(found, room)]
