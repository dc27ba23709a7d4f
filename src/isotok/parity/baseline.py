"""The baseline file: differences that a port is known to have. See schemas/baseline.schema.json.

People edit it and keep it under version control, so each line stands alone, and the same
differences always give the same bytes.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeAlias

from isotok import saving
from isotok.parity import vectors
from isotok.parity.comparing import Comparison
from isotok.parity.lines import checked, numbered_lines
from isotok.parity.ports import Refusal, parsed
from isotok.parity.spelling import spelled
from isotok.parity.subject import Subject
from isotok.spec.problems import shown

FORMAT, VERSION = "isotok-baseline", 1
_LONGEST_VALUE, _START = 1000, 60  # characters of JSON
_OWN_KEYS = ("text", "part", "expected", "got", "error")

Line: TypeAlias = dict[str, Any]
_Key: TypeAlias = tuple[str, str]


@dataclass
class Outcome:
    """What a run has made of a baseline's lines."""

    path: str
    known: list[Comparison] = field(default_factory=list)
    changed: list[Comparison] = field(default_factory=list)  # listed, but with another answer
    mended: list[Comparison] = field(default_factory=list)
    untried: int = 0


class Baseline:
    def __init__(self, path: str) -> None:
        self.path = path
        if not os.path.lexists(path):
            raise ValueError(f"{path}: there is no such baseline; write one with --save-baseline")
        lines = _values(path)
        place, first = next(lines, (path, None))
        if not _is_header(first):
            raise ValueError(
                f"{path} is no baseline: it lacks the first line that --save-baseline writes"
            )
        self._header = checked(place, first, "baseline", "header")
        self._lines = {at: checked(at, line, "baseline", "difference") for at, line in lines}
        self._by_key: dict[_Key, list[Line]] = {}
        for line in self._lines.values():
            self._by_key.setdefault(_key(line), []).append(line)

    def check(self, subject: Subject, texts: Iterable[str]) -> None:
        """Raise unless the model gives what each line expects. `texts` has the long ones in full.

        Other bytes in the model's files are no reason to refuse: git may have changed line ends.
        """
        whole = {_name(text): text for text in texts}
        for place, line in self._lines.items():
            text = whole.get(_name(line["text"]), line["text"])
            if not isinstance(text, str):
                continue
            if _abridged(subject.expected(text, line["part"])) != _abridged(line["expected"]):
                raise ValueError(
                    f"{place}: the model does not give what this line expects for {spelled(text)}; "
                    f"{vectors.why_other(self._header, subject)}"
                )

    def lists(self, difference: Comparison) -> bool:
        line = _line(difference)
        return any(_wrong(each) == _wrong(line) for each in self._by_key.get(_key(line), ()))

    def outcome(self, comparisons: Sequence[Comparison]) -> Outcome:
        outcome, untried = Outcome(self.path), set(self._by_key)
        for each in comparisons:
            key = _name(each.text), each.part
            if key in self._by_key:
                untried.discard(key)
                if not each.differs:
                    outcome.mended.append(each)
                else:
                    (outcome.known if self.lists(each) else outcome.changed).append(each)
        outcome.untried = len(untried)
        return outcome


class Draft:
    """A baseline to be written. It may replace another, even a damaged one, but no other file."""

    def __init__(self, path: str) -> None:
        self.path, self._target = path, Path(os.path.realpath(path))
        is_file = self._target.is_file()
        old = [parsed(line) for _, line in numbered_lines(path)] if is_file else []
        if (old or (self._target.exists() and not is_file)) and not any(map(_is_header, old)):
            raise ValueError(f"{path} is no baseline, so it is not replaced; choose another name")
        self._header_notes: Line = next(filter(_is_header, old), {})
        self._notes = {
            _key(line): {name: value for name, value in line.items() if name not in _OWN_KEYS}
            for line in old
            if isinstance(line, dict) and line.keys() >= {"text", "part"}
        }

    def write(self, subject: Subject, differences: Iterable[Comparison]) -> int:
        """Keys that people have added to a line stay on it. Gives the number of differences."""
        header = {"format": FORMAT, "version": VERSION, **vectors.origin(subject)}
        ordered = sorted(differences, key=lambda each: (each.text, each.part))
        by_key = {_key(line): line for line in map(_line, ordered)}
        lines = [line | self._notes.get(key, {}) for key, line in by_key.items()]
        text = "".join(json.dumps(line) + "\n" for line in [self._header_notes | header, *lines])
        saving.write_folder(self._target.parent, {self._target.name: text.encode()})
        return len(lines)


def _values(path: str) -> Iterator[tuple[str, Any]]:
    """As `json_lines`, but with lone surrogates: a port may have decoded to one."""
    for number, line in numbered_lines(path):
        place, value = f"{path}, line {number}", parsed(line)
        if value is None:
            raise ValueError(f"{place}: found {shown(line)}; expected a JSON object on each line")
        yield place, value


def _is_header(value: Any) -> bool:
    return isinstance(value, dict) and value.get("format") == FORMAT


def _line(difference: Comparison) -> Line:
    got = difference.got
    return {
        "text": _abridged(difference.text),
        "part": difference.part,
        "expected": _abridged(difference.expected),
        **({"error": got.message[:300]} if isinstance(got, Refusal) else {"got": _abridged(got)}),
    }


def _key(line: Line) -> _Key:
    return _name(line["text"]), str(line["part"])


def _name(text: Any) -> str:
    """The same for a text and for its abridged form."""
    return json.dumps(_abridged(text), sort_keys=True)


def _wrong(line: Line) -> Any:
    """All errors are alike: their wording may hold a path or an address."""
    return _abridged(line.get("got"))


def _abridged(value: Any) -> Any:
    written = json.dumps(value)
    if len(written) <= _LONGEST_VALUE:
        return value
    return {"start": written[:_START], "sha256": sha256(written.encode()).hexdigest()}
