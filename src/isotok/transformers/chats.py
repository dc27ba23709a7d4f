"""`apply_chat_template(..., literal=True)` for a tokenizer of `transformers`, of any release.

isotok renders the chat too, and so knows which characters the template wrote. `transformers` then
makes the call as it would, and its backend encodes the text in the light of that.
"""

from collections.abc import Sequence
from inspect import signature
from typing import Any

from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from isotok.calls.plan import remember
from isotok.chat.literal import ControlTokens
from isotok.chat.rendering import render_all
from isotok.request import Trusted
from isotok.tokenizers.literal import NEEDS_ISOTOK, LiteralCall
from isotok.tokenizers.mirror import mirror_of

_SIGNATURE = signature(PreTrainedTokenizerBase.apply_chat_template)
_TO_THE_TEMPLATE = ("tools", "documents", "add_generation_prompt")
_SANITIZE = "sanitize_control_tokens"


def literal_chat(tok: Any, arguments: Sequence[Any], options: dict[str, Any]) -> LiteralCall:
    """It also changes `options`, so that `transformers` leaves the messages as they are."""
    backend = getattr(tok, "backend_tokenizer", None)
    mirror = mirror_of(backend)
    if not (mirror and (state := mirror.started(backend))):
        raise ValueError(NEEDS_ISOTOK)
    if _SANITIZE in _SIGNATURE.parameters:
        options[_SANITIZE] = False
    bound = _SIGNATURE.bind(tok, *arguments, **options)
    bound.apply_defaults()
    given = bound.arguments
    if not given["tokenize"]:
        raise ValueError("literal=True needs tokenize=True: a text cannot say what is literal")

    template = tok.get_chat_template(given["chat_template"], given["tools"])
    listed = getattr(tok, "chat_control_tokens", None)
    known, key = mirror.reading(backend).plans, (template, repr(listed))
    control = known.get(key) or remember(
        known, key, ControlTokens(state.parts.added, listed, state.parts.model.size, template)
    )
    variables = {name: given[name] for name in _TO_THE_TEMPLATE} | given["kwargs"]
    specials = {role: t for role, t in tok.special_tokens_map.items() if isinstance(t, str)}
    chats, _ = render_all(
        template,
        given["conversation"],
        specials,
        variables,
        given["continue_final_message"],
        control.pattern,
    )

    def trusted(texts: Sequence[Any]) -> Trusted:
        if list(texts) != [chat.text for chat in chats]:
            raise ValueError(
                f"{type(tok).__name__} renders this chat in a way that literal=True cannot follow"
            )
        return [chat.own for chat in chats]

    unflagged = control.unflagged if control.need_flags(state.engine, chats) else ()
    return LiteralCall(trusted, frozenset(token["id"] for token in unflagged))
