"""`literal=True` for chats: only the template itself may write a control token.

Control tokens are the special tokens, and the other added tokens that the template spells out
(or that `chat_control_tokens` lists), since some models do not flag their role markers as special.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from isotok.calls.encode import PartlyTrusted
from isotok.chat import sandbox, tracing
from isotok.chat.messages import Message

if TYPE_CHECKING:
    from isotok.loading.settings import AddedTokenFields
    from isotok.tokenizer import Tokenizer


def control_tokens(tok: Tokenizer, template: str) -> re.Pattern[str]:
    special = [token for token in tok._settings["added_tokens"] if token["special"]]
    return _pattern(tuple(token["content"] for token in special + _unflagged(tok, template)))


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


def prepared(tok: Tokenizer, template: str, texts: Sequence[str]) -> tuple[Tokenizer, list[str]]:
    """The traced texts with their trusted ranges, and a tokenizer to encode them literally."""
    marked = [PartlyTrusted(tracing.untraced(text)) for text in texts]
    for text, traced in zip(marked, texts, strict=True):
        text.trusted = tracing.own_ranges(traced)
    ids = {token["id"] for token in _unflagged(tok, template)}
    if ids and any(_is_forged(tok, *pair, ids) for pair in zip(marked, texts, strict=True)):
        tok = _flagging(tok, template)
    return tok, list(marked)


def _unflagged(tok: Tokenizer, template: str) -> list[AddedTokenFields]:
    listed = tok._settings["chat_control_tokens"]
    control = sandbox.constants(template) if listed is None else listed
    return [
        token
        for token in tok._settings["added_tokens"]
        if not token["special"] and token["content"].strip() and token["content"] in control
    ]


def _is_forged(tok: Tokenizer, text: PartlyTrusted, traced: str, ids: set[int]) -> bool:
    """Whether one of `ids` comes from text that is not the template's own."""
    result = tok(text, add_special_tokens=False, literal=True, return_offsets_mapping=True)
    return any(
        token_id in ids and not tracing.is_own(tracing.stripped(traced[start:end]))
        for token_id, (start, end) in zip(result.input_ids, result.offset_mapping, strict=True)
    )


@lru_cache(maxsize=2)
def _flagging(tok: Tokenizer, template: str) -> Tokenizer:
    """A twin of `tok` in which all control tokens are special. Only hostile content needs it."""
    flagged = [{**token, "special": True} for token in _unflagged(tok, template)]
    return tok.with_tokens(flagged, special=True)


@lru_cache(maxsize=16)
def _pattern(tokens: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(tokens, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
