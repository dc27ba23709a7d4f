"""Render one conversation, leaving its last message open if it is to be continued."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from isotok.chat import sandbox
from isotok.chat.messages import REASONING_FIELDS, Message

# Put after the last message to find its end. The space shows whether the template trims it.
_END = "CONTINUE_FINAL_MESSAGE_TAG "


class Rendered(NamedTuple):
    text: str
    generated: list[tuple[int, int]]  # the spans of the `generation` blocks


def render(
    template: str,
    messages: list[Message],
    variables: Mapping[str, Any],
    continued_field: str | None,
    control: re.Pattern[str] | None,
) -> Rendered:
    """With `control`, the pattern of the control tokens, the text is traced."""
    if continued_field is None:
        return Rendered(*sandbox.run(template, {**variables, "messages": messages}, control))
    unfinished = _mark_end(messages[-1] if messages else {}, continued_field, template)
    text, generated = sandbox.run(template, {**variables, "messages": messages}, control)
    end = text.rfind(_END.strip())
    if end < 0 or unfinished.strip() not in text:
        raise ValueError("cannot continue the final message: the template drops or rewrites it")
    if not text.startswith(_END, end):
        end = len(text[:end].rstrip())
    return Rendered(text[:end], generated)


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
