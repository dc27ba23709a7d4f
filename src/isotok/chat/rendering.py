"""Render conversations, leaving the last message open if it is to be continued."""

import re
from collections.abc import Mapping
from typing import Any

from isotok.chat import sandbox
from isotok.chat.messages import REASONING_FIELDS, Message, conversations, variables
from isotok.chat.sandbox import Rendered
from isotok.chat.tracing import Trust

# Put after the last message to find its end. The space shows whether the template trims it.
_END = "CONTINUE_FINAL_MESSAGE_TAG "


def render_all(
    template: str,
    conversation: Any,
    specials: Mapping[str, str],
    given: Mapping[str, Any],
    continued: bool | str,
    control: re.Pattern[str] | None,
) -> tuple[list[Rendered], bool]:
    """Also says whether it was a batch. With the pattern of `control` tokens, texts are traced."""
    chats, plain, batched = prepared(conversation, specials, given)
    return render_each(template, chats, plain, specials, continued, control), batched


def prepared(
    conversation: Any, specials: Mapping[str, str], given: Mapping[str, Any]
) -> tuple[list[list[Message]], dict[str, Any], bool]:
    """The conversations and the variables as plain data, and whether it was a batch."""
    chats, batched = conversations(conversation)
    return chats, variables({**specials, **given}), batched


def render_each(
    template: str,
    chats: list[list[Message]],
    plain: Mapping[str, Any],
    specials: Mapping[str, str],
    continued: bool | str,
    control: re.Pattern[str] | None,
) -> list[Rendered]:
    if continued and plain["add_generation_prompt"]:
        raise ValueError("continue_final_message and add_generation_prompt exclude each other")
    trust = Trust(control, frozenset(specials)) if control else None
    field = (continued if isinstance(continued, str) else "content") if continued else None
    return [render(template, chat, plain, field, trust) for chat in chats]


def render(
    template: str,
    messages: list[Message],
    variables: Mapping[str, Any],
    continued_field: str | None,
    trust: Trust | None,
) -> Rendered:
    """With `trust`, the text is traced."""
    if continued_field is None:
        return sandbox.run(template, {**variables, "messages": messages}, trust)
    unfinished = _mark_end(messages[-1] if messages else {}, continued_field, template)
    text, generated, own = sandbox.run(template, {**variables, "messages": messages}, trust)
    end = text.rfind(_END.strip())
    if end < 0 or unfinished.strip() not in text:
        raise ValueError("cannot continue the final message: the template drops or rewrites it")
    if not text.startswith(_END, end):
        end = len(text[:end].rstrip())
    own = [(start, min(stop, end)) for start, stop in own if start < end]
    return Rendered(text[:end], generated, own)


def _mark_end(message: Message, field: str, template: str) -> str:
    """Append the mark to the text that is to be continued, and give that text."""
    value = message.get(field)
    if value is None:
        raise ValueError(f"cannot continue the final message: it has no {field!r}")
    fields = [field]
    if field in REASONING_FIELDS:
        fields = [name for name in REASONING_FIELDS if message.get(name) == value]
    if not any(name in template for name in fields):
        raise ValueError(f"cannot continue the final message: the template never reads {field!r}")
    if isinstance(value, list | tuple):
        blocks = [block for block in value if "text" in block]
        if not blocks:
            raise ValueError("cannot continue the final message: none of its parts has a text")
        message, fields = blocks[-1], ["text"]
    unfinished: str = message[fields[0]]
    message.update(dict.fromkeys(fields, unfinished + _END))
    return unfinished
