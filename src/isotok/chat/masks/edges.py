"""Where an answer begins and ends in a *gap*: what the template wrote from one mark to the next.

The template is asked: what it writes after that mark if the chat stops before the answer, and if
it stops after it. Only those ends are compared, so it may rewrite earlier turns as it likes.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import takewhile
from operator import itemgetter
from typing import NamedTuple

from isotok.chat.masks.shadows import ASSISTANT, MARK, TAG, Shadow
from isotok.chat.messages import REASONING_FIELDS, Message
from isotok.chat.sandbox import RENDERING_ERRORS

Render = Callable[[Sequence[Message], bool], str]  # with a generation prompt or without
_THOUGHT = "5502817364"


class HiddenAnswerError(ValueError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"cannot tell which tokens the assistant wrote: {reason}. A chat template with "
            "{% generation %} and {% endgeneration %} around them would say so"
        )


class _Habits(NamedTuple):
    """What a plain chat shows of a template."""

    chat: list[Message]
    opening: str  # what stands before the first question
    prompt: str
    closer: str  # what ends the assistant's turn
    trailer: str  # what follows that at the end of a chat
    handover: str  # what stands between an answer and the next question
    has_end_token: bool  # perhaps only in the last turn


class Edges:
    """For one template with one set of variables."""

    def __init__(self, render: Render, control: re.Pattern[str], eos: str | None) -> None:
        self._render, self._control, self._eos = render, control, eos
        self._tag = re.compile(f"{control.pattern}|{TAG}")
        self._units = re.compile(rf"{self._tag.pattern}|\w+|.", re.DOTALL).findall

    def start(self, before: Sequence[Message], mark: str, gap: str) -> int:
        """The end of the generation prompt, as far as the turn has it. `gap` follows `mark`."""
        prompted = self._after(mark, before, prompt=True)
        is_after_tool = bool(before) and before[-1].get("role") == "tool"
        if prompted is None:  # not every template takes a chat without a question
            prompted, plain = self._habits.prompt, ""
        elif gap.startswith(prompted):
            usual, end = self._habits.prompt, len(prompted)
            if is_after_tool or usual.strip() in prompted or not gap[end:].strip():
                return end
            if prompted != self._after(mark, before, prompt=False):
                return end
            return self._prompt_end(usual, gap, end) or end  # some prompt only after a question
        else:
            plain = self._after(mark, before, prompt=False) or ""
        shared, opening = (len(self._shared(prompted, other)) for other in (gap, plain))
        prompt = prompted[opening:]
        if not prompt.strip() and prompted:
            return shared
        if (found := self._prompt_end(prompt, gap, min(shared, opening))) is not None:
            return found
        if not gap[shared:].strip() or (is_after_tool and shared >= opening > 0):
            return shared  # the turn goes on without a new prompt
        raise HiddenAnswerError(
            f"messages[{len(before)}] does not begin with the generation prompt, {prompt[-60:]!r}"
        )

    def _prompt_end(self, prompt: str, gap: str, at: int) -> int | None:
        """A prompt may begin with an instruction or end in a `<think>` that a turn lacks."""
        units = self._units(prompt)
        for skipped in range(len(units)):
            if re.search(r"\w", tail := "".join(units[skipped:])) and gap.startswith(tail, at):
                return at + len(tail)
        places = []
        for size in range(len(units), 0, -1):
            head = "".join(units[:size])
            if size < len(units) and head.strip() in self._habits.opening:
                break  # any turn may begin so
            found = gap.find(head, at) if re.search(r"\w", head) else -1
            if found >= 0 and self._shared(head, gap[found:]) == head:  # and no longer word
                places.append((found, found + len(head)))
        # The longest at the first place, since a later one opens a later turn.
        return min(places, key=itemgetter(0))[1] if places else None

    def past_reasoning(self, text: str, start: int, stop: int) -> int:
        """A model whose prompt has closed the reasoning writes none, whatever the turn holds."""
        ending = self._end_of_reasoning
        tag = ending.strip()
        if not tag or text[:start].rstrip().endswith(tag):
            return start
        found = text.find(tag, start, stop)
        return start if found < 0 else found + len(self._shared(ending, text[found:stop]))

    def end(
        self, through: Sequence[Message], mark: str, gap: str, start: int, hands_over: bool
    ) -> int:
        """The end of the token that ends the last turn of `through`, which is past `start`.

        It `hands_over` if a message of another role follows.
        """
        habits, written = self._habits, self._after(mark, through, prompt=False)
        if written is None:
            written = gap[:start] + habits.closer
        written = written.removesuffix(habits.trailer).rstrip()
        stop = self._tag.findall(habits.closer)[-1:]
        if stop and (found := written.rfind(stop[0], start)) >= 0:
            written = written[: found + len(stop[0])]
        shared = self._shared(written, gap)
        rest, end = written[len(shared) :].strip(), len(shared)
        if rest:  # the turn is written otherwise when it is the last
            if end >= start and self._tag.fullmatch(rest):
                other_end_token = self._past(self._tag, gap, end, hands_over)
                if other_end_token > end:
                    return other_end_token
            closing = self._units(written)[-1]
            if self._tag.fullmatch(closing) and (found := gap.find(closing, max(start, end))) >= 0:
                end = found + len(closing)
            elif start or self._tag.sub("", rest).strip():
                raise HiddenAnswerError(f"nothing shows where messages[{len(through) - 1}] ends")
            else:  # it goes on after the next message
                return self._past(self._control, gap, len(shared.rstrip()), hands_over)
        # Without an end token, a model stops by writing the token that opens the next turn.
        return end if habits.has_end_token else self._past(self._control, gap, end, hands_over)

    def _past(self, kind: re.Pattern[str], gap: str, at: int, hands_over: bool) -> int:
        """The end of a token of that kind that comes next, unless it opens another answer."""
        token = kind.match(gap, len(gap) - len(gap[at:].lstrip()))
        is_stop = token and (hands_over or self._habits.handover.startswith(token[0]))
        return token.end() if token and is_stop else at

    @cached_property
    def _habits(self) -> _Habits:
        chat, question, answer = _plain_chat(in_parts=False)
        if self._after(answer, chat[:2], prompt=False) is None:
            chat, question, answer = _plain_chat(in_parts=True)
        opening = (self._after("", chat[:1], prompt=False) or "").partition(question)[0]
        prompted = self._after(question, chat[:1], prompt=True) or ""
        plain = self._after(question, chat[:1], prompt=False) or ""
        last = self._after(answer, chat[:2], prompt=False) or ""
        handover = self._after(answer, chat, prompt=False) or last
        closer = self._shared(last, handover).rstrip()
        closer = self._closing(closer, last[len(closer) :].strip(), opening, plain)
        always_prompts = prompted == plain and last == plain != self._eos
        trailer = last[len(closer) :] if closer or always_prompts else ""
        prompt = prompted[len(self._shared(prompted, plain)) :]
        has_end_token = bool(last.removesuffix(trailer).strip())
        return _Habits(chat, opening, prompt, closer, trailer, handover.lstrip(), has_end_token)

    def _closing(self, shared: str, rest: str, opening: str, after_question: str) -> str:
        """What ends a turn, of all that follows an answer: some templates go on to open the next.

        The last turn has the `rest` too.
        """
        theirs = self._tag.findall(after_question)
        opened = opening.partition(theirs[0])[0] if theirs else opening
        known = [self._eos, *takewhile(lambda tag: tag not in opened, theirs)]
        tags = list(self._tag.finditer(shared))
        opens = any(tag[0] in opening and tag[0] not in known for tag in tags[1:])
        if not tags or not (opens or rest not in ("", self._eos)):
            return shared
        return shared[: max((tag.end() for tag in tags if tag[0] in known), default=tags[0].end())]

    @cached_property
    def _end_of_reasoning(self) -> str:
        """The end of a prompt that closes the reasoning, as every turn then does. Else empty."""
        chat, prompt = self._habits.chat, self._habits.prompt
        question, answer = MARK.findall(str(chat[:2]))
        tags = list(self._tag.finditer(prompt))
        if not tags or prompt.strip() not in (self._after(question, chat[:2], prompt=False) or ""):
            return ""
        thoughtful = [chat[0], chat[1] | dict.fromkeys(REASONING_FIELDS, _THOUGHT)]
        between = (self._after(_THOUGHT, thoughtful, prompt=False) or "").partition(answer)[0]
        return prompt[tags[-1].start() :] if between.strip() == tags[-1][0] else ""

    def _after(self, mark: str, messages: Sequence[Message], prompt: bool) -> str | None:
        """What follows the mark, or all if that is empty. None if the template cannot say."""
        try:
            text = self._render(messages, prompt) if messages else None
        except RENDERING_ERRORS:
            return None
        if text is None or not mark:
            return text
        _, found, rest = text.rpartition(mark)
        return rest if found else None

    def _shared(self, one: str, other: str) -> str:
        """The start of both, in whole words and tags."""
        pairs = zip(self._units(one), self._units(other), strict=False)
        return "".join(unit for unit, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _plain_chat(in_parts: bool) -> tuple[list[Message], str, str]:
    """With the marks of its first question and its answer."""
    content = [{"type": "text", "text": "text"}] if in_parts else "text"
    messages = [{"role": role, "content": content} for role in ("user", ASSISTANT, "user")]
    shadow = Shadow(messages, {}, cues={}, by_word=False)
    question, answer, _ = shadow.texts
    return shadow.messages, question, answer
