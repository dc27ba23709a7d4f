"""The other implementation: a function, a running command, or what one has recorded."""

import json
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from isotok.parity.subject import Part
from isotok.spec.problems import shown


class Refusal(NamedTuple):
    """The port failed on this input, and can go on with the next."""

    message: str


Answer: TypeAlias = dict[Part, Any] | Refusal  # the ids come first; the other parts may be absent
Encode: TypeAlias = Callable[[str], Iterable[int] | Mapping[str, Any]]


class Breakdown(Exception):
    """The port cannot go on: it crashed, hangs, or its answers no longer match the inputs."""


class Port:
    name: str
    cannot_shrink = ""  # why it takes no further inputs, if so

    def answers(self, texts: Sequence[str]) -> Iterator[Answer]:
        """One for each text, in order, unless it raises `Breakdown`."""
        raise NotImplementedError

    def finish(self) -> None:
        """Raises `Breakdown` if the port has more answers than there were inputs."""


class Function(Port):
    def __init__(self, encode: Encode, name: str) -> None:
        self._encode, self.name = encode, name

    def answers(self, texts: Sequence[str]) -> Iterator[Answer]:
        return map(self._answer, texts)

    def _answer(self, text: str) -> Answer:
        try:
            result = self._encode(text)
        except BaseException as error:
            # A panic in a Rust extension is no `Exception`, and each has a class of its own.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            return Refusal(f"{type(error).__name__}: {error}")
        try:
            if isinstance(result, Mapping):
                return answer_in(json.loads(json.dumps(dict(result), default=_plain)))
            return {"ids": list(map(operator.index, result))}
        except TypeError:
            return Refusal(f"it returned {shown(result)}, not a sequence of ids")
        except ValueError as error:
            return Refusal(f"it returned {shown(result)}, {error}")


def _plain(value: Any) -> Any:
    """For an array, or a number out of one."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


def parsed(line: str | bytes) -> Any:
    """The line's JSON value; None if it has none."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def answer_in(value: Any) -> Answer:
    """The answer in a line's value. If it has none, the `ValueError` words what it is instead."""
    given = value if isinstance(value, dict) else {"ids": value}
    if given.get("error") is not None:
        return Refusal(str(given["error"]))
    ids, offsets, decoded = map(given.get, ("ids", "offsets", "decoded"))
    if not _are_numbers(ids):
        raise ValueError('not a JSON array of ids, nor an object with one as "ids"')
    if offsets is not None and not (isinstance(offsets, list) and all(map(_is_pair, offsets))):
        raise ValueError('whose "offsets" are not an array of pairs [start, end]')
    if not isinstance(decoded, str | None):
        raise ValueError('whose "decoded" is not a string')
    parts: dict[Part, Any] = {"ids": ids, "offsets": offsets, "decoded": decoded}
    return {part: got for part, got in parts.items() if got is not None}


def _are_numbers(value: Any) -> bool:
    return isinstance(value, list) and all(type(item) is int for item in value)


def _is_pair(value: Any) -> bool:
    return _are_numbers(value) and len(value) == 2
