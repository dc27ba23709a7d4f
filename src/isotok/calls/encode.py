"""Run `tok(...)`: from its texts and options to a result."""

from __future__ import annotations

from isotok.calls import arguments, infilling
from isotok.calls.batch_encoding import BatchEncoding
from isotok.calls.options import plan_for
from isotok.calls.rows import Columns
from isotok.calls.shapes import shaped
from isotok.errors import refuse_table
from isotok.request import LITERAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from isotok.calls.plan import Plan
    from isotok.request import Trusted
    from isotok.runtime import Runtime


def call(runtime: Runtime, text: Any, text_pair: Any, given: Mapping[str, Any]) -> BatchEncoding:
    """`given` has any of the other arguments of `tok(...)`."""
    options = {**given, **(given.get("tokenizer_kwargs") or {})}
    options.pop("tokenizer_kwargs", None)
    text, text_pair = options.pop("text", text), options.pop("text_pair", text_pair)
    targets = options.pop("text_target", None), options.pop("text_pair_target", None)
    max_target_length = options.pop("max_target_length", None)
    plan = plan_for(runtime, options)
    if targets[0] is None:
        return encode(runtime, plan, text, text_pair)
    variant = runtime.variant("target")
    for_targets = plan.changed(
        variant.engine, arguments.for_target(plan.request, max_target_length)
    )
    labels = encode(variant, for_targets, *targets)
    if text is None:
        return labels
    inputs = encode(runtime, plan, text, text_pair)
    inputs["labels"] = labels["input_ids"]
    return inputs


def encode(
    runtime: Runtime, plan: Plan, text: Any, text_pair: Any, trusted: Trusted | None = None
) -> BatchEncoding:
    request = plan.request
    if infilling.applies(runtime, text, text_pair, request.specials == LITERAL):
        runtime, text, text_pair = infilling.rearranged(runtime, text, request.add_special_tokens)
        if text_pair:  # the markers are put in either way
            plan = plan.changed(runtime.engine, request.changed(add_special_tokens=True))
    texts, pairs, batched = shaped(text, text_pair, request.split_into_words)
    encoded = plan.run(texts, pairs, trusted)
    call = plan, texts, pairs, trusted
    return BatchEncoding(plan.data(encoded, batched), call, Columns.beside(call, encoded))


def tokenize(runtime: Runtime, text: Any, pair: Any, options: Mapping[str, Any]) -> list[str]:
    if any(map(options.get, ("truncation", "max_length", "padding"))):
        raise ValueError("tokenize neither truncates nor pads; use tok(text, ...).tokens()")
    if infilling.applies(runtime, text, pair, options.get("literal", False)):
        runtime, text, pair = infilling.rearranged(runtime, text, framed=False)
    return call(runtime, text, pair, options).tokens()


def many_texts(texts: Any) -> Any:
    """A list, unless `texts` is an Arrow array, which the engines read in place."""
    if type(texts) is list:
        return texts
    refuse_table(texts)
    return texts if type(texts).__module__.startswith("pyarrow") else list(texts)
