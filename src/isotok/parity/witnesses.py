"""Find a short text on which two tokenizers differ, and differ because of one given part."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from isotok.parity.cases import derive
from isotok.parity.shrinking import shrunk
from isotok.parity.spelling import common_start, quoted, token_line
from isotok.parity.subject import Subject

_MOST_TRIED = 1500
_LONGEST_TRIED = 1000  # characters; one part at a time runs on the slow engine


@dataclass(frozen=True)
class Witness:
    """`results` has what each of two tokenizers makes of `text`: ids, or a decoded text."""

    text: str
    results: tuple[Any, Any]
    lines: tuple[str, str]


class Pair:
    def __init__(self, a: Subject, b: Subject) -> None:
        self.a, self.b = a, b

    def witness(self, part: str, hints: Iterable[str] = ()) -> Witness | None:
        """A text whose ids also change when only one tokenizer's `part`, a Spec field, is swapped.

        That keeps a difference in one part from standing witness for another.
        """
        a, b = self.a, self.b
        swapped = a.variant(replace(a.spec, **{part: getattr(b.spec, part)}))

        def shows(text: str) -> bool:
            return self._differ(text) and a.ids_by(swapped, text) != a.ids(text)

        return self._encoded(self._search(hints, shows))

    def any_witness(self, hints: Iterable[str]) -> Witness | None:
        """The first of `hints` that the two encode differently."""
        return self._encoded(next(filter(self._differ, hints), None))

    def decoding_witness(self) -> Witness | None:
        def decoded(text: str) -> tuple[str, str]:
            ids = self.a.ids(text) or []
            return self.a.tok.decode(ids), self.b.tok.decode(ids)

        def shows(text: str) -> bool:
            return not self._differ(text) and len(set(decoded(text))) == 2

        text = next(filter(shows, self._texts), None)
        if text is None:
            return None
        text = shrunk(text, shows)
        a, b = decoded(text)
        return Witness(text, (a, b), (f"decodes as {quoted(a)}", f"decodes as {quoted(b)}"))

    def _search(self, hints: Iterable[str], shows: Callable[[str], bool]) -> str | None:
        def candidates() -> Iterable[str]:  # a generator, so that a good hint saves deriving texts
            yield from islice(hints, _MOST_TRIED)
            yield from self._texts

        text = next(filter(shows, candidates()), None)
        return text and shrunk(text, shows)

    def _differ(self, text: str) -> bool:
        is_random = self.a.is_random or self.b.is_random
        return not is_random and self.a.ids(text) != self.b.ids(text)

    def _encoded(self, text: str | None) -> Witness | None:
        if text is None:
            return None
        a, b = self.a.ids(text), self.b.ids(text)
        focus = common_start(a or [], b or [])
        return Witness(text, (a, b), (_line(self.a, a, focus), _line(self.b, b, focus)))

    @cached_property
    def _texts(self) -> list[str]:
        """The inputs of both, shortest first."""
        sides = [side for side in (self.a, self.b) if not side.is_random]
        texts = dict.fromkeys(case.text for side in sides for case in derive(side))
        return sorted((text for text in texts if len(text) <= _LONGEST_TRIED), key=len)


def _line(subject: Subject, ids: list[int] | None, focus: int) -> str:
    return "an error" if ids is None else token_line(ids, subject.tokens(ids), focus)
