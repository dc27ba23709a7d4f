"""`literal=True` for chats: only the template itself may write a control token.

Control tokens are the special tokens, and the other added tokens that the template spells out
(or that `chat_control_tokens` lists), since some models do not flag their role markers as special.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from isotok.chat import sandbox, tracing
from isotok.chat.messages import Message
from isotok.request import LITERAL, Request
from isotok.runtime import Runtime

if TYPE_CHECKING:
    from isotok.loading.settings import AddedTokenFields
    from isotok.request import Trusted


def control_tokens(runtime: Runtime, template: str) -> re.Pattern[str]:
    special = [token for token in runtime.settings["added_tokens"] if token["special"]]
    return _pattern(tuple(token["content"] for token in special + _unflagged(runtime, template)))


def trusting_specials(variables: Mapping[str, Any], specials: Mapping[str, str]) -> dict[str, Any]:
    """`bos_token` and its kind are the template's own."""
    return {
        name: tracing.own(value) if name in specials and isinstance(value, str) else value
        for name, value in variables.items()
    }


def trusting_roles(messages: Sequence[Message], control: re.Pattern[str]) -> list[Message]:
    """Templates build tokens such as `<|user|>` from the role, so a role of one word is trusted."""

    def is_word(role: Any) -> bool:
        return isinstance(role, str) and role.isidentifier() and not control.search(role)

    return [
        message | {"role": tracing.own(message["role"])}
        if is_word(message.get("role"))
        else message
        for message in messages
    ]


def prepared(
    runtime: Runtime, template: str, traced: Sequence[str]
) -> tuple[Runtime, list[str], Trusted]:
    """A runtime to encode the texts literally, the plain texts, and their trusted ranges."""
    ids = {token["id"] for token in _unflagged(runtime, template)}
    if ids and any(_is_forged(runtime, text, ids) for text in traced):
        flagged = [{**token, "special": True} for token in _unflagged(runtime, template)]
        runtime = runtime.with_tokens(flagged, special=True)
    return runtime, list(map(tracing.untraced, traced)), list(map(tracing.own_ranges, traced))


def _unflagged(runtime: Runtime, template: str) -> list[AddedTokenFields]:
    listed = runtime.settings["chat_control_tokens"]
    control = sandbox.constants(template) if listed is None else listed
    return [
        token
        for token in runtime.settings["added_tokens"]
        if not token["special"] and token["content"].strip() and token["content"] in control
    ]


def _is_forged(runtime: Runtime, traced: str, ids: set[int]) -> bool:
    """Whether one of `ids` comes from text that is not the template's own."""
    columns = ("input_ids", "offset_mapping")
    request = Request(columns=columns, add_special_tokens=False, specials=LITERAL)
    texts, trusted = [tracing.untraced(traced)], [tracing.own_ranges(traced)]
    answer = runtime.engine.encoder(request).batch(texts, None, trusted)
    return any(
        token_id in ids and not tracing.is_own(tracing.stripped(traced[start:end]))
        for token_id, (start, end) in zip(*(answer[name][0] for name in columns), strict=True)
    )


@lru_cache(maxsize=16)
def _pattern(tokens: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(tokens, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
