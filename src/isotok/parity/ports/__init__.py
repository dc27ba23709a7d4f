"""The other implementation: a function, a running command, or what one has recorded."""

import json
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from isotok.spec.problems import shown


class Refusal(NamedTuple):
    """The port failed on this input, and can go on with the next."""

    message: str


Answer: TypeAlias = list[int] | Refusal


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
    def __init__(self, encode: Callable[[str], Iterable[int]], name: str) -> None:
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
            return list(map(operator.index, result))
        except TypeError:
            return Refusal(f"it returned {shown(result)}, not a sequence of ids")


def parsed(line: str | bytes) -> Any:
    """The line's JSON value; None if it has none."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def answer_in(value: Any) -> Answer | None:
    """An array of ids, bare or under "ids", or an "error". Anything else is no answer."""
    if isinstance(value, dict) and value.get("error") is not None:
        return Refusal(str(value["error"]))
    ids = value.get("ids") if isinstance(value, dict) else value
    return ids if isinstance(ids, list) and all(type(id) is int for id in ids) else None
