"""`apply_chat_template`: render conversations with the model's template, then encode them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

try:
    import jinja2  # noqa: F401
except ImportError as error:
    raise ImportError("chat templates need Jinja: pip install jinja2") from error

from isotok.calls import encode, infilling
from isotok.calls.batch_encoding import BatchEncoding
from isotok.calls.options import plan_for
from isotok.chat import sandbox
from isotok.chat.literal import control_tokens
from isotok.chat.masks.tokens import Span, mask_of
from isotok.chat.masks.turns import Turns
from isotok.chat.rendering import prepared, render_each
from isotok.request import PACKED_OFFSETS
from isotok.runtime import Runtime

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from isotok.calls.plan import Plan
    from isotok.request import Trusted

_turns = lru_cache(maxsize=16)(Turns)


class Example(NamedTuple):
    """A chat to train on."""

    text: str
    ids: NDArray[np.int64]
    offsets: bytes  # packed
    mask: bytearray


def choose_template(own: str | dict[str, str] | None, asked: str | None, has_tools: bool) -> str:
    """`asked` is a template, or the name of one of the model's `own`."""
    if isinstance(own, dict):
        if asked is not None:
            return own.get(asked, asked)
        name = "tool_use" if has_tools and "tool_use" in own else "default"
        if name not in own:
            raise ValueError(f"there is no default chat template; pass one of {sorted(own)}")
        return own[name]
    template = own if asked is None else asked
    if template is None:
        raise ValueError("this tokenizer has no chat template; pass one as chat_template=")
    return template


class Chats:
    """One conversation or a batch of them, rendered."""

    def __init__(
        self,
        runtime: Runtime,
        specials: Mapping[str, str],
        conversation: Any,
        template: str,
        variables: Mapping[str, Any],
        continued: bool | str,
        literal: bool,
    ) -> None:
        self._runtime, self._template = runtime, template
        self._control = control_tokens(runtime, template) if literal else None
        pattern = self._control.pattern if self._control else None
        self._chats, self._variables, self._batched = prepared(conversation, specials, variables)
        self._rendered = render_each(
            template, self._chats, self._variables, specials, continued, pattern
        )

    def texts(self) -> str | list[str]:
        return [chat.text for chat in self._rendered] if self._batched else self._rendered[0].text

    def ids(self, **options: Any) -> Any:
        unasked = {"return_attention_mask": False, "return_token_type_ids": False}
        return self.encode(False, **options | unasked)["input_ids"]

    def encode(self, assistant_masks: bool, **options: Any) -> BatchEncoding:
        """`options` are those of `tok(...)`."""
        runtime, plan, texts, trusted = self._planned(options)
        given = texts if self._batched else texts[0]
        if not assistant_masks:
            return encode.encode(runtime, plan, given, None, trusted)
        if infilling.applies(runtime, given, None, trusted is not None):
            raise ValueError("there is no mask for a chat that holds the token for infilling")
        spans = list(map(self._spans, range(len(texts))))
        encoded = plan.encoder((*plan.request.columns, PACKED_OFFSETS)).batch(texts, None, trusted)
        masks = [
            mask_of(offsets, spans[sample], texts[sample], [0, 1])
            for sample, offsets in zip(encoded["samples"], encoded[PACKED_OFFSETS], strict=True)
        ]
        data = plan.data(encoded, self._batched)
        has_rows = self._batched or plan.tensor_kind or plan.request.overflow
        data["assistant_masks"] = masks if has_rows else masks[0]
        result = BatchEncoding(data, (plan, texts, None, trusted))
        return result.convert_to_tensors(options["return_tensors"])

    def example(self) -> Example:
        """The only conversation, whole, and with no Python object for each token."""
        _, plan, texts, trusted = self._planned({"verbose": False})
        encoded = plan.encoder(("input_ids", PACKED_OFFSETS), True).batch(texts, None, trusted)
        ids, offsets = encoded["input_ids"][0], encoded[PACKED_OFFSETS][0]
        mask = mask_of(offsets, self._spans(0), texts[0], bytearray((0, 1)))
        return Example(texts[0], ids, offsets, mask)

    def _planned(self, options: dict[str, Any]) -> tuple[Runtime, Plan, list[str], Trusted | None]:
        runtime, texts, trusted = self._runtime, [chat.text for chat in self._rendered], None
        if self._control:
            runtime = self._control.runtime_for(runtime, self._rendered)
            trusted = [chat.own for chat in self._rendered]
        literal = self._control is not None
        plan = plan_for(runtime, dict(add_special_tokens=False, literal=literal, **options))
        return runtime, plan, texts, trusted

    def _spans(self, index: int) -> list[Span]:
        text, generated, _ = self._rendered[index]
        if sandbox.has_generation_block(self._template):
            return [Span(*span) for span in generated]
        control = control_tokens(self._runtime, self._template).pattern
        turns = _turns(self._template, control.pattern)  # a compiled one is slow to hash
        try:
            return turns.spans(self._chats[index], self._variables, text)
        except ValueError as error:
            if self._batched:
                raise ValueError(f"conversation {index}: {error}") from None
            raise
