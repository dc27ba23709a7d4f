"""The assistant's turns in a skeleton, and from there in the real text."""

import marshal
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

from isotok.calls.plan import remember
from isotok.chat import sandbox
from isotok.chat.masks.edges import Edges, HiddenAnswerError
from isotok.chat.masks.shadows import ASSISTANT, MARK, Shadow, spellings
from isotok.chat.masks.tokens import Span
from isotok.chat.messages import Message
from isotok.chat.sandbox import RENDERING_ERRORS

_OTHER_ROLES = ("system", "developer", "user", "tool")
_DATA = ("tools", "documents")
_MOST_KEPT = 2048


class _Mark(NamedTuple):
    text: str
    start: int
    end: int
    message: int


class _Fit(NamedTuple):
    """A shadow whose skeleton makes up the real text, and where its parts start in that."""

    shadow: Shadow
    parts: list[str]
    starts: list[int]


class _Skeleton(NamedTuple):
    parts: list[str]  # the template's text and the marks, by turns
    spans: list[list[tuple[int, int]]]  # each place of a Span, as an offset in one of the former
    anchors: dict[str, str]  # as in `Shadow.texts`


class Turns:
    """Those of one template with one tokenizer, whose `control` tokens the pattern finds."""

    def __init__(self, template: str, control: str) -> None:
        self._template, self._control = template, re.compile(control)
        self._cues: dict[str, list[str]] = {}
        for cue in sandbox.cues(template):
            self._cues.setdefault(cue[0], []).append(cue)
        self._skeletons: dict[bytes, _Skeleton] = {}
        self._edges: dict[bytes, Edges] = {}
        self._places: dict[tuple[Any, ...], int] = {}

    def spans(self, messages: list[Message], variables: Mapping[str, Any], text: str) -> list[Span]:
        """`text` is what the template made of the messages and variables."""
        shadow = Shadow(messages, variables, self._cues, by_word=False)
        shape = _key([shadow.messages, shadow.variables])
        known = self._skeletons.get(shape)
        if known and (starts := _starts(known.parts, shadow.texts | known.anchors, text)):
            return _moved(known, starts)
        for by_word in False, True:
            shadow = Shadow(messages, variables, self._cues, by_word) if by_word else shadow
            if fit := self._fit(shadow, text):
                shadow, parts, starts = self._anchored(fit, text)
                anchors = {mark: "" for mark, hidden in shadow.texts.items() if not hidden}
                skeleton = _Skeleton(parts, self._spans_in(parts, shadow), anchors)
                if not by_word:
                    remember(self._skeletons, shape, skeleton, _MOST_KEPT)
                return _moved(skeleton, starts)
        raise HiddenAnswerError("the template rewrites the words of the messages")

    def _fit(self, shadow: Shadow, text: str) -> _Fit | None:
        try:
            parts = MARK.split(self._render(shadow.variables, shadow.messages, None))
        except RENDERING_ERRORS:
            return None
        starts = _starts(parts, shadow.texts, text)
        return _Fit(shadow, parts, starts) if starts else None

    def _anchored(self, fit: _Fit, text: str) -> _Fit:
        """Messages that show no text, as an image does, get anchors if the template takes them.

        Otherwise only the template's words tell their turns apart. A call gets none, as a template
        may put its text after the results.
        """
        shown = set(map(fit.shadow.writers.get, fit.parts[1::2]))
        silent = defaultdict(list)
        for index, message in enumerate(fit.shadow.messages):
            if index not in shown and not message.get("tool_calls"):
                silent[_outline(message)].append(index)
        for indices in silent.values():
            fit = self._fit(fit.shadow.anchored(indices), text) or fit
        return fit

    def _render(
        self, variables: Mapping[str, Any], messages: Sequence[Message], prompt: bool | None
    ) -> str:
        given = {**variables, "messages": messages}
        if prompt is not None:
            given["add_generation_prompt"] = prompt
        return sandbox.run(self._template, given, None).text

    def _spans_in(self, parts: list[str], shadow: Shadow) -> list[list[tuple[int, int]]]:
        starts = [0, *accumulate(map(len, parts))][:-1]
        variables = shadow.variables
        key = _key(variables)
        edges = self._edges.get(key) or remember(
            self._edges,
            key,
            Edges(partial(self._render, variables), self._control, variables.get("eos_token")),
        )
        settings = {name: bool(v) if name in _DATA else v for name, v in variables.items()}
        mood = _key([settings, sorted(shadow.cues_given)])

        def once(find: Callable[[], int], *situation: Any) -> int:
            """Asking the template at each turn would take a long chat quadratic time."""
            known = self._places.get((mood, *situation))
            if known is None:
                known = remember(self._places, (mood, *situation), find(), _MOST_KEPT)
            return known

        def placed(offset: int) -> tuple[int, int]:
            part = (bisect_right(starts, offset) - 1) & ~1
            return part // 2, offset - starts[part]

        answers = _Answers("".join(parts), _marks(parts, starts, shadow), shadow, edges, once)
        return [list(map(placed, span)) for span in answers.spans()]


def _key(value: Any) -> bytes:
    return marshal.dumps(value, 2)  # later versions give other bytes for shared objects


def _outline(message: Message) -> tuple[str, ...]:
    """Its role and the fields that are not empty, by which a template decides how to write it."""
    return str(message.get("role")), *(name for name, value in message.items() if value)


def _marks(parts: list[str], starts: list[int], shadow: Shadow) -> list[_Mark]:
    """With an empty one at either end."""
    marks, size = [_Mark("", 0, 0, -1)], starts[-1] + len(parts[-1])
    for mark, start in zip(parts[1::2], starts[1::2], strict=True):
        message = shadow.writers.get(mark)
        if doubt := shadow.doubts.get(mark):
            raise HiddenAnswerError(
                f"the template prints {doubt!r} of messages[{message}], which may be a tool's text"
            )
        if message is not None:
            marks.append(_Mark(mark, start, start + len(mark), message))
    return [*marks, _Mark("", size, size, len(shadow.messages))]


class _Answers:
    def __init__(
        self, text: str, marks: list[_Mark], shadow: Shadow, edges: Edges, once: Callable[..., int]
    ) -> None:
        self._text, self._marks, self._messages = text, marks, shadow.messages
        self._edges, self._once = edges, once
        self._roles = [str(message.get("role")) for message in self._messages]
        self._outlines = list(map(_outline, self._messages))
        self._runs: dict[int, list[range]] = {}  # the neighbouring marks of each message
        for message, run in groupby(range(len(marks)), lambda index: marks[index].message):
            indices = list(run)
            self._runs.setdefault(message, []).append(range(indices[0], indices[-1] + 1))

    def spans(self) -> list[Span]:
        if ASSISTANT not in self._roles and (odd := set(self._roles) - set(_OTHER_ROLES)):
            raise ValueError(f"no message has the role {ASSISTANT!r}; is it {min(odd)!r} here?")
        for index, role in enumerate(self._roles):
            if role != ASSISTANT and role.strip().lower() == ASSISTANT:
                raise ValueError(f"the role of messages[{index}] is {role!r}, not {ASSISTANT!r}")
        answers = [index for index, role in enumerate(self._roles) if role == ASSISTANT]
        spans = sorted((span, index) for index in answers for span in self._spans_of(index))
        for (one, index), (following, _) in pairwise(spans):
            if one.end > following.start:
                raise HiddenAnswerError(f"nothing shows where messages[{index}] ends")
        return [span for span, _ in spans]

    def _spans_of(self, index: int) -> list[Span]:
        """More than one if the template puts the results of tools inside the turn."""
        marks, runs = self._marks, self._runs.get(index, [])
        if runs and marks[runs[0].start - 1].message < index:
            first, runs = runs[0], runs[1:]
        else:  # it begins with no text of its own
            earlier = next(each for each in range(index - 1, -2, -1) if each in self._runs)
            first = range(after := self._runs[earlier][-1].stop, after)
        opening = self._span(index, first, self._start(index, first.start - 1))
        start = self._edges.past_reasoning(self._text, opening.start, opening.end)
        spans = [opening._replace(start=start)]
        spans += [self._span(index, run, marks[run.start].start) for run in runs]
        return [span for span in spans if span.start < span.end]

    def _start(self, index: int, after: int) -> int:
        before, gap = self._marks[after], self._gap(after)
        find = partial(self._edges.start, self._messages[:index], before.text, gap)
        outlines = self._outlines[max(before.message, 0) : index]
        return before.end + self._once(find, "start", gap, before.message <= 0, *outlines)

    def _span(self, index: int, run: range, start: int) -> Span:
        before, last = self._marks[run.start - 1], self._marks[run.stop - 1]
        gap, begun = self._gap(run.stop - 1), max(start - last.end, 0)
        done = max(index, before.message) + 1  # a result may stand before the text of its call
        following = self._roles[done : done + 1]
        hands_over = following not in ([], [ASSISTANT])
        find = partial(self._edges.end, self._messages[:done], last.text, gap, begun, hands_over)
        outlines = self._outlines[max(last.message, 0) : done]
        end = last.end + self._once(find, "end", gap, begun, *outlines, *following)
        return Span(start, end, before.end, self._marks[run.stop].start)

    def _gap(self, after: int) -> str:
        return self._text[self._marks[after].end : self._marks[after + 1].start]


def _moved(skeleton: _Skeleton, starts: list[int]) -> list[Span]:
    return [
        Span(starts[a] + start, starts[b] + end, starts[c] + floor, starts[d] + ceiling)
        for (a, start), (b, end), (c, floor), (d, ceiling) in skeleton.spans
        if starts[a] + start < starts[b] + end  # an anchor takes no room
    ]


def _starts(parts: list[str], texts: dict[str, str], text: str) -> list[int] | None:
    """Where each part that is no mark starts in `text`. None if they do not make up that text."""
    marks, pieces = parts[1::2], parts.copy()
    pieces[1::2] = map(texts.get, marks, marks)  # the schema of a tool may have such a number
    if "".join(pieces) != text:
        at = len(parts[0])
        for index in range(1, len(parts), 2):
            part = parts[index + 1]
            fitting = (one for one in spellings(pieces[index]) if text.startswith(one + part, at))
            if (spelling := next(fitting, None)) is None:
                return None
            pieces[index], at = spelling, at + len(spelling) + len(part)
        if "".join(pieces) != text:
            return None
    return [0, *accumulate(map(len, pieces))][::2]
