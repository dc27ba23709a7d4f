"""`literal=True` for chats: only the template itself may write a control token.

Control tokens are the special tokens, and the other added tokens that the template spells out
(or that `chat_control_tokens` lists), since some models do not flag their role markers as special.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Container, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from isotok.calls.plan import remember
from isotok.chat import sandbox
from isotok.chat.sandbox import Rendered
from isotok.request import LITERAL, Request
from isotok.runtime import Runtime

if TYPE_CHECKING:
    from isotok.engine import Engine

_MOST_TEMPLATES = 16


class ControlTokens:
    """Those of one tokenizer with one template. `unflagged` are those that are not special."""

    def __init__(
        self,
        added: Sequence[Mapping[str, Any]],
        listed: Container[str] | None,
        vocabulary_size: int,
        template: str,
    ) -> None:
        control = sandbox.constants(template) if listed is None else listed
        self.unflagged = [
            token
            for token in added
            if not token["special"] and token["content"].strip() and token["content"] in control
        ]
        tokens = [token for token in added if token["special"]] + self.unflagged
        longest_first = sorted((token["content"] for token in tokens), key=len, reverse=True)
        self.pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        self._flags_are_harmless = all(_stands_apart(t, vocabulary_size) for t in self.unflagged)
        self._flagged: Runtime | None = None

    def need_flags(self, engine: Engine, chats: Sequence[Rendered]) -> bool:
        """Whether to encode these chats with a copy of the tokenizer in which all are special."""
        if not self.unflagged:
            return False
        return self._flags_are_harmless or any(self._is_forged(engine, chat) for chat in chats)

    def runtime_for(self, runtime: Runtime, chats: Sequence[Rendered]) -> Runtime:
        """What encodes the chats literally: `runtime`, or such a copy."""
        if not self.need_flags(runtime.engine, chats):
            return runtime
        return self.flagged(runtime)

    def flagged(self, runtime: Runtime) -> Runtime:
        """With all control tokens special."""
        if self._flagged is None and self.unflagged:
            flagged = [{**token, "special": True} for token in self.unflagged]
            self._flagged = runtime.with_tokens(flagged, special=True)
        return self._flagged or runtime

    def _is_forged(self, engine: Engine, chat: Rendered) -> bool:
        """Whether an unflagged token comes from text that is not the template's own."""
        import numpy as np

        columns = ("input_ids", "offset_mapping")
        request = Request(columns=columns, arrays=True, add_special_tokens=False, specials=LITERAL)
        encoded = engine.encoder(request).batch([chat.text], None, [chat.own])
        is_control = np.isin(encoded["input_ids"][0], [token["id"] for token in self.unflagged])
        spans = encoded["offset_mapping"][0][is_control].tolist()
        return not all(_is_own(chat, start, end) for start, end in spans)


_known: WeakKeyDictionary[Runtime, dict[str, ControlTokens]] = WeakKeyDictionary()


def control_tokens(runtime: Runtime, template: str) -> ControlTokens:
    by_template = _known.get(runtime) or _known.setdefault(runtime, {})  # which is slower
    tokens = by_template.get(template)
    if tokens is None:
        settings = runtime.settings
        tokens = ControlTokens(
            settings["added_tokens"],
            settings["chat_control_tokens"],
            settings["vocab_size"],
            template,
        )
        remember(by_template, template, tokens, _MOST_TEMPLATES)
    return tokens


def _stands_apart(token: Mapping[str, Any], vocabulary_size: int) -> bool:
    """Whether a flag changes nothing but the matches of the token outside the template's text.

    A flag would also hide an entry from the model, and refuse a match that takes in a message's
    space.
    """
    is_entry = token["id"] < vocabulary_size
    return not (is_entry or token["normalized"]) and token["content"] == token["content"].strip()


def _is_own(chat: Rendered, start: int, end: int) -> bool:
    """Whether the template wrote that span, not counting the spaces that a token may strip."""
    text = chat.text[start:end]
    start, end = end - len(text.lstrip()), start + len(text.rstrip())
    before = bisect_right(chat.own, start, key=lambda own: own[0])
    return start >= end or (before > 0 and end <= chat.own[before - 1][1])
