"""Parse a command line in which flags, other arguments and `--` come in any order.

argparse's intermixed parsing forgets a `--`, and its plain parsing lets no flag stand between two
other arguments. So what follows `--` gets a mark in front, with which it cannot look like a flag.
"""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence

_MARK = "\0"  # no argument of a process can have it
_END_OF_FLAGS = f"--{_MARK}"  # itself a flag, so that the one before it takes no more values


def parse(parser: ArgumentParser, arguments: Sequence[str]) -> Namespace:
    if "--" in arguments:
        end = arguments.index("--")
        parser.add_argument(_END_OF_FLAGS, action="store_true", default=SUPPRESS, help=SUPPRESS)
        arguments = [*arguments[:end], _END_OF_FLAGS, *(_MARK + it for it in arguments[end + 1 :])]
    given, extra = parser.parse_known_intermixed_args(arguments)
    if extra:
        parser.error(f"unrecognized arguments: {' '.join(extra).replace(_MARK, '')}")
    return Namespace(**{name: _unmarked(value) for name, value in vars(given).items()})


def _unmarked(value: object) -> object:
    if isinstance(value, list):
        return [_unmarked(item) for item in value]
    return value.removeprefix(_MARK) if isinstance(value, str) else value
