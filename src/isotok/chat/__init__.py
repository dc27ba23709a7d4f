"""`apply_chat_template`: render conversations with the model's template, then encode them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

try:
    import jinja2  # noqa: F401
except ImportError as error:
    raise ImportError("chat templates need Jinja: pip install jinja2") from error

from isotok.calls import encode
from isotok.calls.batch_encoding import BatchEncoding
from isotok.calls.options import plan_for
from isotok.chat import sandbox
from isotok.chat.literal import control_tokens
from isotok.chat.rendering import render_all
from isotok.runtime import Runtime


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
        self._rendered, self._batched = render_all(
            template, conversation, specials, variables, continued, pattern
        )

    def texts(self) -> str | list[str]:
        return [chat.text for chat in self._rendered] if self._batched else self._rendered[0].text

    def ids(self, **options: Any) -> Any:
        unasked = {"return_attention_mask": False, "return_token_type_ids": False}
        return self.encode(False, **options | unasked)["input_ids"]

    def encode(self, assistant_masks: bool, **options: Any) -> BatchEncoding:
        """`options` are those of `tok(...)`."""
        if assistant_masks and not sandbox.has_generation_block(self._template):
            raise ValueError(
                "return_assistant_tokens_mask=True needs a chat template that has {% generation %} "
                "and {% endgeneration %} around what the assistant writes. This one has none, so "
                "the mask would be all zeros; pass one that has them as chat_template="
            )
        runtime, texts, trusted = self._runtime, [chat.text for chat in self._rendered], None
        if self._control:
            runtime = self._control.runtime_for(runtime, self._rendered)
            trusted = [chat.own for chat in self._rendered]
        literal = self._control is not None
        plan = plan_for(runtime, dict(add_special_tokens=False, literal=literal, **options))
        result = encode.encode(runtime, plan, texts if self._batched else texts[0], None, trusted)
        if assistant_masks:
            samples = result.get("overflow_to_sample_mapping")
            masks = [
                _mask(
                    row.offsets,
                    self._rendered[index if samples is None else samples[index]].generated,
                )
                for index, row in enumerate(result[:])
            ]
            has_rows = self._batched or options["return_tensors"] or samples is not None
            result["assistant_masks"] = masks if has_rows else masks[0]
            result.convert_to_tensors(options["return_tensors"])
        return result


def _mask(offsets: Sequence[tuple[int, int]], spans: Sequence[tuple[int, int]]) -> list[int]:
    """1 for each token that reaches into one of the `spans`."""
    mask, passed = [], 0
    for start, end in offsets:
        while passed < len(spans) and spans[passed][1] <= start:
            passed += 1
        mask.append(int(passed < len(spans) and end > spans[passed][0]))
    return mask
