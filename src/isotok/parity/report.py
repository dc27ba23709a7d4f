"""What `verify` found, as text for people and as data for programs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any

from isotok.parity.mistakes import Cause
from isotok.parity.ports import Answer, Refusal
from isotok.parity.spelling import common_start, counted, quoted, some, spelled, token_line
from isotok.parity.subject import Subject

_EXAMPLES = 3


@dataclass(frozen=True)
class Difference:
    feature: str
    text: str
    expected: list[int]
    got: Answer
    studied: bool = False


@dataclass
class Report:
    subject: Subject
    port: str
    inputs: int
    answered: int = 0
    causes: dict[Cause, list[Difference]] = field(default_factory=dict)
    breakdown: str = ""
    breakdown_text: str | None = None
    not_shrunk: str = ""  # the reason

    @property
    def agrees(self) -> bool:
        return not self.causes and not self.breakdown

    @property
    def differing(self) -> int:
        return sum(map(len, self.causes.values()))

    def as_json(self) -> dict[str, Any]:
        breakdown = {"problem": self.breakdown, "text": self.breakdown_text}
        return {
            "version": 1,
            "agrees": self.agrees,
            "port": self.port,
            "inputs": self.inputs,
            "answered": self.answered,
            "differing": self.differing,
            "breakdown": breakdown if self.breakdown else None,
            "causes": [
                {
                    "cause": cause.summary,
                    "file": cause.place and cause.place.file,
                    "pointer": cause.place and cause.place.pointer,
                    "inputs": len(found),
                    "features": _features(found),
                    "examples": [self._example_json(example) for example in _examples(found)],
                }
                for cause, found in self._ranked()
            ],
        }

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _ranked(self) -> list[tuple[Cause, list[Difference]]]:
        return sorted(self.causes.items(), key=lambda item: -len(item[1]))

    def _lines(self) -> Iterator[str]:
        if self.agrees:
            yield f"{self.port} agrees on all {self.inputs:,} inputs"
        if self.breakdown:
            yield f"{self.port} broke down after {self.answered:,} of {self.inputs:,} inputs"
            if self.breakdown_text is not None:
                yield f"   first input without an answer: {spelled(self.breakdown_text)}"
            yield indent(self.breakdown, "   ")
        if self.causes:
            yield f"{self.port} differs on {self.differing:,} of {self.answered:,} inputs"
        for number, (cause, found) in enumerate(self._ranked(), start=1):
            yield f"\n{number}. {cause.summary} ({counted(len(found), 'input')})"
            if cause.place:
                yield f"   look at   {cause.place}"
            yield f"   seen in   {some(_features(found), most=3)}"
            for example in _examples(found):
                yield from self._example_lines(example)
        if self.causes and self.not_shrunk:
            yield f"\nThe texts are not shrunk: {self.not_shrunk}."

    def _example_lines(self, example: Difference) -> Iterator[str]:
        expected, got, tokens = example.expected, example.got, self.subject.tokens
        focus = 0 if isinstance(got, Refusal) else common_start(expected, got)
        yield f"   text      {spelled(example.text)}"
        yield f"     expected  {token_line(expected, tokens(expected), focus)}"
        if isinstance(got, Refusal):
            yield f"     error     {quoted(got.message[:300])}"
        else:
            yield f"     got       {token_line(got, tokens(got), focus)}"

    def _example_json(self, example: Difference) -> dict[str, Any]:
        got, tokens = example.got, self.subject.tokens
        return {
            "text": example.text,
            "expected": example.expected,
            "expected_tokens": tokens(example.expected),
            "got": None if isinstance(got, Refusal) else got,
            "got_tokens": None if isinstance(got, Refusal) else tokens(got),
            "error": got.message if isinstance(got, Refusal) else None,
        }


def _features(found: list[Difference]) -> list[str]:
    return list(dict.fromkeys(difference.feature for difference in found))


def _examples(found: list[Difference]) -> list[Difference]:
    """The shortest texts, but none that merely holds one already chosen."""
    chosen: list[Difference] = []
    studied = [difference for difference in found if difference.studied]
    for difference in sorted(studied or found, key=lambda difference: len(difference.text)):
        if len(chosen) < _EXAMPLES and not any(c.text in difference.text for c in chosen):
            chosen.append(difference)
    return chosen
