"""Text on its way to the model. Every character remembers which part of the input it came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from isotok.reference.matching import matcher
from isotok.spec.patterns import Pattern
from isotok.unicode.charset import CharSet

Span: TypeAlias = tuple[int, int]
# An output character, and how many input characters it uses up. See `Piece.rewritten`.
Edit: TypeAlias = tuple[str, int]


@dataclass(frozen=True)
class Piece:
    """`spans` has one range of the input's code points for each character of `text`.

    `origin` is where the piece began when it was cut. `added_id` marks an added token, which
    later stages leave alone.
    """

    text: str
    spans: list[Span]
    origin: int = 0
    added_id: int | None = None

    @staticmethod
    def of(text: str) -> Piece:
        return Piece(text, [(index, index + 1) for index in range(len(text))])

    def cut(self, start: int, stop: int, added_id: int | None = None) -> Piece:
        return Piece(self.text[start:stop], self.spans[start:stop], self.spans[start][0], added_id)

    def rewritten(self, edits: Iterable[Edit], skip: int = 0) -> Piece:
        """Pair new characters with the old ones by position, after the first `skip` of those.

        A character takes the span of the first old one it uses up or, if it uses up none, of the
        one before.
        """
        self._check_rewritable()
        chars, spans, position = [], [], skip
        for char, used in edits:
            chars.append(char)
            spans.append(self.spans[position] if used else self._span_before(position))
            position += used
        return Piece("".join(chars), spans, self.origin)

    def mapped(self, outputs: Callable[[str], str]) -> Piece:
        """Put `outputs(char)`, which may be empty, in place of each character, with its span."""
        self._check_rewritable()
        parts = [outputs(char) for char in self.text]
        spans = [span for part, span in zip(parts, self.spans, strict=True) for _ in part]
        return Piece("".join(parts), spans, self.origin)

    def without(self, deleted: CharSet) -> Piece:
        return self.mapped(lambda char: "" if ord(char) in deleted else char)

    def prepended(self, prefix: str) -> Piece:
        """The prefix shares the first character's span. An empty one takes that span away."""
        if not self.text:
            return self
        first = self.spans[0] if prefix else self._span_before(0)
        spans = [first] * (len(prefix) + 1) + self.spans[1:]
        return replace(self, text=prefix + self.text, spans=spans)

    def replaced(self, pattern: Pattern, content: str) -> Piece:
        """All of `content` takes the span of the character before the match's end."""
        parts, spans, done = [], [], 0
        for start, stop in find(pattern, self.text):
            parts += [self.text[done:start], content]
            spans += self.spans[done:start] + [self._span_before(stop)] * len(content)
            done = stop
        return Piece("".join(parts) + self.text[done:], spans + self.spans[done:], self.origin)

    def _check_rewritable(self) -> None:
        if self.spans and self.spans[0][0] == self.spans[0][1]:
            raise ValueError(
                "a normalizer put text at the start that stands for no input (an empty match of "
                "Replace, or an empty Prepend); `tokenizers` panics or repeats text when a later "
                "step rewrites it"
            )

    def _span_before(self, position: int) -> Span:
        return self.spans[position - 1] if position else (self.origin, self.origin)


def find(pattern: Pattern, text: str) -> list[Span]:
    """All matches. Nothing matches in an empty text, not even an empty pattern."""
    return _matcher_of(pattern)(text) if text else []


def run_length(chars: Iterable[str], members: CharSet) -> int:
    """How many of `chars` are members before the first that is not."""
    count = 0
    for char in chars:
        if ord(char) not in members:
            break
        count += 1
    return count


@lru_cache(maxsize=256)
def _matcher_of(pattern: Pattern) -> Callable[[str], list[Span]]:
    return matcher(pattern.tree)
