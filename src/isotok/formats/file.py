"""What a reader is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from isotok import limits
from isotok.errors import SpecError
from isotok.spec import Spec
from isotok.spec.documents import impostor, parse_json_literally
from isotok.spec.problems import past_limit, shown


@dataclass(frozen=True)
class Opened:
    spec: Spec
    # Values of tokenizer_config.json that the format implies, such as `eos_token`.
    config: Mapping[str, Any] = field(default_factory=dict)
    # Warnings for every load, about a file that may be damaged.
    caveats: tuple[str, ...] = ()
    refuses_unknown_ids: bool = False
    # From the Spec as it runs to one that a tokenizer.json can hold, and that suits `tokenizers`.
    for_saving: Callable[[Spec], Spec] = lambda spec: spec
    # Where results would differ from those of the format's own library: as the Spec runs, which
    # is refused at load, and only once it is saved, which is refused at saving.
    differences: tuple[str, ...] = ()
    saved_differences: tuple[str, ...] = ()


@dataclass(frozen=True)
class File:
    path: str
    data: bytes = field(repr=False)
    config: Mapping[str, Any] = field(default_factory=dict)  # the caller's tokenizer_config.json
    companion: File | None = None  # the file beside it that holds the rest of the tokenizer
    format: str = ""  # for messages

    def read_as(self, format: str) -> File:
        """This file, with errors that name `format`."""
        file = replace(self, format=format)
        if what := impostor(self.data[:100].decode("latin-1")):
            raise file.error(f"it {what}")
        return file

    def error(self, problem: str, pointer: str = "") -> SpecError:
        return SpecError(self.path, pointer, f"not a usable {self.format}: {problem}")

    def error_at(self, place: int | str, problem: str) -> SpecError:
        """`place` is a line number or a JSON pointer."""
        if isinstance(place, str):
            return self.error(problem, place)
        return self.error(f"line {place:,}: {problem}")

    def misread(self, number: int, line: str, expected: str) -> SpecError:
        cut_off = not self.data.endswith(b"\n") and number == self.data.count(b"\n") + 1
        hint = "; the file seems cut off, so download it again" if cut_off else ""
        return self.error_at(number, f"found {shown(line)}; expected {expected}{hint}")

    def lines(self) -> list[str]:
        """Only LF and CR LF end a line: tokens may hold any other separator."""
        if (count := self.data.count(b"\n")) > limits.VOCABULARY:
            raise self.error(past_limit(count, "lines", limits.VOCABULARY))
        if not count and b"\r" in self.data:
            raise self.error("its lines end in CR alone; save it with LF or CR LF")
        try:
            text = self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            number = error.object.count(b"\n", 0, error.start) + 1
            raise self.error(f"line {number:,} is not UTF-8 text ({error.reason})") from None
        return text.replace("\r\n", "\n").removesuffix("\n").split("\n")

    def filled_lines(self) -> list[tuple[int, str]]:
        """The lines that are not blank, trimmed, with their numbers."""
        trimmed = (line.strip(" \t\r") for line in self.lines())
        return [(number, line) for number, line in enumerate(trimmed, start=1) if line]

    def json_object(self) -> dict[str, Any]:
        try:
            document = parse_json_literally(self.data, self.path)
        except SpecError as error:
            subject = "" if error.problem.startswith("found") else "it "
            raise self.error(subject + error.problem, error.pointer) from None
        if not isinstance(document, dict):
            raise self.error(f"found {shown(document)}; expected a JSON object")
        return document
