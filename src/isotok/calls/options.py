"""From the options of `tok(...)` to a plan. A program repeats the same few sets of them."""

from __future__ import annotations

import os

from isotok.calls import arguments, tensors
from isotok.calls.plan import Plan, remember

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from isotok.request import Request
    from isotok.runtime import Runtime

# The options of `tok(...)`, in the order of its signature.
DEFAULTS: dict[str, Any] = {
    "add_special_tokens": True,
    "padding": False,
    "truncation": None,
    "max_length": None,
    "stride": 0,
    "is_split_into_words": False,
    "pad_to_multiple_of": None,
    "padding_side": None,
    "return_tensors": None,
    "return_token_type_ids": None,
    "return_attention_mask": None,
    "return_overflowing_tokens": False,
    "return_special_tokens_mask": False,
    "return_offsets_mapping": False,
    "return_length": False,
    "verbose": True,
    "split_special_tokens": None,
    "literal": False,
    "seed": None,
}
_UNCHANGING = {type(None), bool, int, str}


def is_lasting(runtime: Runtime, options: Mapping[str, Any]) -> bool:
    """May one plan serve every call that has these options?"""
    if runtime.kind == "python":
        return False  # BPE dropout draws a seed for each call
    if not set(map(type, options.values())) <= _UNCHANGING:
        return False
    lengths = options.get("padding"), options.get("truncation"), options.get("max_length")
    return not arguments.ignores_max_length(*lengths)  # each such call warns


def plan_for(runtime: Runtime, options: Mapping[str, Any]) -> Plan:
    if not is_lasting(runtime, options):
        return _new_plan(runtime, options)
    key = (*options, *options.values())
    plan: Plan | None = runtime.plans.get(key)
    return plan or remember(runtime.plans, key, _new_plan(runtime, options))


def _new_plan(runtime: Runtime, options: Mapping[str, Any]) -> Plan:
    for name in options.keys() - DEFAULTS.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    given = DEFAULTS | dict(options)
    request = _request(runtime, given)
    plan = Plan(
        runtime.engine, request, tensors.kind(given["return_tensors"]), bool(given["return_length"])
    )
    if runtime.settings["infilling_marker"]:
        plan.single = None
    return plan


def _request(runtime: Runtime, given: Mapping[str, Any]) -> Request:
    request = arguments.lengths(
        runtime,
        given["padding"],
        given["truncation"],
        given["max_length"],
        given["pad_to_multiple_of"],
        given["padding_side"],
        given["verbose"],
    )
    request.columns = arguments.columns(
        runtime.settings["model_input_names"],
        token_type_ids=given["return_token_type_ids"],
        attention_mask=given["return_attention_mask"],
        special_tokens_mask=given["return_special_tokens_mask"],
        offset_mapping=given["return_offsets_mapping"],
    )
    request.add_special_tokens = bool(given["add_special_tokens"])
    request.specials = runtime.specials(given["literal"], given["split_special_tokens"])
    request.split_into_words = bool(given["is_split_into_words"])
    request.overflow = bool(given["return_overflowing_tokens"])
    request.stride = arguments.natural("stride", given["stride"])
    # Always a seed, so that asking the engine again for more columns gives the same tokens.
    seed = given["seed"]
    request.seed = (
        int.from_bytes(os.urandom(4)) if seed is None else arguments.natural("seed", seed)
    )
    return request
