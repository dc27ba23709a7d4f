"""A call's arguments, resolved once: a program repeats the same few sets of them."""

from __future__ import annotations

import os

from isotok.calls import arguments, tensors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from isotok.engine import Encoder, Engine
    from isotok.request import Request, Trusted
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
_MOST_PLANS = 256
_UNCHANGING = {type(None), bool, int, str}


class Plan:
    """`single` gives the result's columns for a lone string, if nothing more needs doing then."""

    def __init__(
        self,
        engine: Engine,
        request: Request,
        tensor_kind: str | None = None,
        with_length: bool = False,
    ) -> None:
        self.engine, self.request = engine, request
        self.tensor_kind, self.with_length = tensor_kind, with_length
        self._encoders: dict[object, Encoder] = {}
        self.single: Callable[[str], dict[str, Any]] | None = None
        if not (request.overflow or request.split_into_words or with_length or tensor_kind == "pt"):
            self.single = self.encoder(tuple(request.columns), tensor_kind == "np").single

    def encoder(self, columns: tuple[str, ...], arrays: bool = False) -> Encoder:
        encoder = self._encoders.get((columns, arrays))
        if encoder is None:
            request = self.request.changed(columns=columns, arrays=arrays)
            encoder = self._encoders[columns, arrays] = self.engine.encoder(request)
        return encoder

    def answer(
        self, texts: Sequence[Any], pairs: Sequence[Any] | None, trusted: Trusted | None = None
    ) -> dict[str, Any]:
        """Whoever splits texts into words nearly always asks for their ids, so they come along."""
        columns = tuple(self.request.columns)
        if self.request.split_into_words:
            columns += ("word_ids",)
        arrays = self.tensor_kind is not None and self._is_rectangular(len(texts))
        return self.encoder(columns, arrays).batch(texts, pairs, trusted)

    def data(self, answer: dict[str, Any], batched: bool) -> dict[str, Any]:
        """The keys and values of a result."""
        request, kind = self.request, self.tensor_kind
        data: dict[str, Any] = {column: answer[column] for column in request.columns}
        if self.with_length:
            data["length"] = list(map(len, answer["input_ids"]))
        if request.overflow:
            data["overflow_to_sample_mapping"] = answer["samples"]
        if kind is not None:
            return tensors.convert(data, kind)
        if not batched and not request.overflow:
            data.update({column: answer[column][0] for column in request.columns})
        return data

    def changed(self, engine: Engine, request: Request) -> Plan:
        return Plan(engine, request, self.tensor_kind, self.with_length)

    def _is_rectangular(self, count: int) -> bool:
        """Whether all rows are sure to have one length, so that the engine can fill arrays."""
        request = self.request
        if request.pad and (request.pad_length is None or request.max_length is not None):
            return True
        return count == 1 and not request.overflow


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
    if plan is None:
        if len(runtime.plans) >= _MOST_PLANS:
            runtime.plans.clear()
        plan = runtime.plans[key] = _new_plan(runtime, options)
    return plan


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
