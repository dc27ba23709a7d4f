"""What `verify` found, as text for people and as data for programs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any

from isotok.parity.baseline import Outcome
from isotok.parity.comparing import Comparison
from isotok.parity.mistakes import Cause
from isotok.parity.ports import Refusal
from isotok.parity.spelling import (
    common_start,
    counted,
    excerpt,
    quoted,
    some,
    spelled,
    token_line,
)
from isotok.parity.subject import Part, Subject

_EXAMPLES, _MOST_NAMED = 3, 10


@dataclass
class Report:
    subject: Subject
    port: str
    inputs: int
    answered: int = 0
    is_complete: bool = False  # whether each input has had its answer
    comparisons: list[Comparison] = field(default_factory=list)
    new: list[Comparison] = field(default_factory=list)  # the differences that no baseline lists
    causes: dict[Cause, list[Comparison]] = field(default_factory=dict)  # of those
    baseline: Outcome | None = None
    breakdown: str = ""
    breakdown_text: str | None = None
    not_shrunk: str = ""  # the reason

    @property
    def agrees(self) -> bool:
        return not self.new and not self.breakdown

    @property
    def differences(self) -> list[Comparison]:
        return [each for each in self.comparisons if each.differs]

    @property
    def compared(self) -> list[Part]:
        return list(dict.fromkeys(each.part for each in self.comparisons))

    def as_json(self) -> dict[str, Any]:
        breakdown = {"problem": self.breakdown, "text": self.breakdown_text}
        return {
            "version": 1,
            "agrees": self.agrees,
            "port": self.port,
            "inputs": self.inputs,
            "answered": self.answered,
            "compared": self.compared,
            "differing": _inputs(self.new),
            "breakdown": breakdown if self.breakdown else None,
            "baseline": self.baseline and self._baseline_json(self.baseline),
            "causes": [
                {
                    "cause": cause.summary,
                    "part": found[0].part,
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

    def _ranked(self) -> list[tuple[Cause, list[Comparison]]]:
        return sorted(self.causes.items(), key=lambda item: -len(item[1]))

    def _lines(self) -> Iterator[str]:
        yield from self._verdict()
        for number, (cause, found) in enumerate(self._ranked(), start=1):
            yield f"\n{number}. {cause.summary} ({counted(len(found), 'input')})"
            if cause.place:
                yield f"   look at   {cause.place}"
            yield f"   seen in   {some(_features(found), most=3)}"
            for example in _examples(found):
                yield from self._example_lines(example)
        if self.causes and self.not_shrunk:
            yield f"\nThe texts are not shrunk: {self.not_shrunk}."
        if self.baseline:
            yield from self._baseline_lines(self.baseline)

    def _verdict(self) -> Iterator[str]:
        parts = f" ({', '.join(self.compared)})" if len(self.compared) > 1 else ""
        known = _inputs(self.baseline.known) if self.baseline else 0
        if self.agrees and known:
            yield f"{self.port} has no new difference on {self.inputs:,} inputs{parts}"
        elif self.agrees:
            yield f"{self.port} agrees on all {self.inputs:,} inputs{parts}"
        if self.breakdown:
            yield f"{self.port} broke down after {self.answered:,} of {self.inputs:,} inputs"
            if self.breakdown_text is not None:
                yield f"   first input without an answer: {spelled(self.breakdown_text)}"
            yield indent(self.breakdown, "   ")
        if self.new:
            how = "has new differences" if self.baseline else "differs"
            yield f"{self.port} {how} on {_inputs(self.new):,} of {self.answered:,} inputs{parts}"

    def _baseline_lines(self, baseline: Outcome) -> Iterator[str]:
        """New inputs are named as they are: a shrunk one may show only an old fault of theirs."""
        changed = set(map(id, baseline.changed))
        unlisted = [each for each in self.new if id(each) not in changed]
        yield f"\n{baseline.path}: {counted(len(baseline.known), 'difference')} as listed"
        for title, found in (
            ("not listed", unlisted),
            ("listed, but now wrong in another way", baseline.changed),
            ("mended; take them out, so that they cannot come back", baseline.mended),
        ):
            if found:
                yield f"   {len(found):,} {title}"
                shortest = sorted(found, key=lambda each: len(each.text))[:_MOST_NAMED]
                yield from (f"     {each.part:<9} {spelled(each.text)}" for each in shortest)
            if len(found) > _MOST_NAMED:
                yield f"     and {len(found) - _MOST_NAMED:,} more; --json has all"
        if baseline.untried:
            yield f"   {baseline.untried:,} listed, but not compared in this run"

    def _baseline_json(self, baseline: Outcome) -> dict[str, Any]:
        def named(found: list[Comparison]) -> list[dict[str, str]]:
            return [{"text": each.text, "part": each.part} for each in found]

        return {
            "file": baseline.path,
            "known": len(baseline.known),
            "new": named(self.new),
            "changed": named(baseline.changed),
            "mended": named(baseline.mended),
            "untried": baseline.untried,
        }

    def _example_lines(self, example: Comparison) -> Iterator[str]:
        expected, got = example.expected, example.got
        focus = 0 if isinstance(got, Refusal) else common_start(expected, got)
        yield f"   text      {spelled(example.text)}"
        yield f"     expected  {self._spelled(example, expected, focus)}"
        if isinstance(got, Refusal):
            yield f"     error     {quoted(got.message[:300])}"
        else:
            yield f"     got       {self._spelled(example, got, focus)}"

    def _spelled(self, example: Comparison, value: Any, focus: int) -> str:
        if example.part == "decoded":
            return excerpt(value, focus)
        cells = [f"{start}:{end}" for start, end in value] if example.part == "offsets" else value
        tokens = self._tokens(example, value) + [None] * len(cells)
        return token_line(cells, tokens[: len(cells)], focus)

    def _tokens(self, example: Comparison, value: Any) -> list[str | None]:
        """Where another part than the ids differs, both sides have the same tokens."""
        ids = value if example.part == "ids" else self.subject.tok.encode(example.text)
        return self.subject.tokens(ids)

    def _example_json(self, example: Comparison) -> dict[str, Any]:
        got = example.got
        return {
            "text": example.text,
            "expected": example.expected,
            "expected_tokens": self._tokens(example, example.expected),
            "got": None if isinstance(got, Refusal) else got,
            "got_tokens": None if isinstance(got, Refusal) else self._tokens(example, got),
            "error": got.message if isinstance(got, Refusal) else None,
        }


def _inputs(found: list[Comparison]) -> int:
    return len({each.text for each in found})


def _features(found: list[Comparison]) -> list[str]:
    return list(dict.fromkeys(difference.feature for difference in found))


def _examples(found: list[Comparison]) -> list[Comparison]:
    """The shortest texts, but none that merely holds one already chosen."""
    chosen: list[Comparison] = []
    studied = [difference for difference in found if difference.studied]
    for difference in sorted(studied or found, key=lambda difference: len(difference.text)):
        if len(chosen) < _EXAMPLES and not any(c.text in difference.text for c in chosen):
            chosen.append(difference)
    return chosen
