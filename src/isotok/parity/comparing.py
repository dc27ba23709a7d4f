"""Hold a port's answer against the model's, one part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from isotok.parity.cases import Case
from isotok.parity.ports import Answer, Refusal
from isotok.parity.subject import Part, Subject


@dataclass(frozen=True)
class Comparison:
    """`expected` and `got` are values of `part`. For the ids, `got` may also be a `Refusal`."""

    feature: str
    text: str
    part: Part
    expected: Any
    got: Any
    studied: bool = False

    @property
    def differs(self) -> bool:
        return bool(self.got != self.expected)


def compare(subject: Subject, case: Case, answer: Answer) -> Iterator[Comparison]:
    """Offsets and decoded text follow from the ids, so they count only where those agree."""
    parts: dict[Part, Any] = {"ids": answer} if isinstance(answer, Refusal) else answer
    for part, got in parts.items():
        if (expected := subject.expected(case.text, part)) is not None:
            yield Comparison(*case, part, expected, got)
        if part == "ids" and got != expected:
            return
