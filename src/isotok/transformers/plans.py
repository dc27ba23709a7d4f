"""A call's arguments and a tokenizer's settings, resolved once, and the results that follow.

Whatever is odd raises one of `DECLINED`. The call then goes to `transformers`, so that its errors,
and its answers where isotok has none, stay its own.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any

from transformers import BatchEncoding

from isotok import limits
from isotok.calls import arguments
from isotok.calls.encode import shaped
from isotok.calls.plan import DEFAULTS
from isotok.request import LITERAL, MATCH, SPLIT, Request
from isotok.transformers.rows import Framer, Row, Rows
from isotok.transformers.twin import View, view_of

DECLINED = (TypeError, ValueError, OverflowError)

# All that a call reads of the tokenizer itself.
_settings = attrgetter(
    "__class__",
    "__class__._encode_plus",
    "_pad_token_type_id",
    "_special_tokens_map",
    "model_input_names",
    "model_max_length",
    "padding_side",
    "split_special_tokens",
    "truncation_side",
)
_LENGTHS = ("max_length", "stride", "pad_to_multiple_of", "padding_side")
_MOST_PLANS = 256
_new: Callable[[type], Any] = object.__new__


class Plan:
    """`options` are those of `_encode_plus`."""

    def __init__(self, tok: Any, view: View, options: Mapping[str, Any]) -> None:
        given = DEFAULTS | dict(options)
        self._view, self.settings = view, tuple(map(copy, _settings(tok)))
        self.lengths = {name: given[name] for name in _LENGTHS}
        self.lengths["padding_strategy"] = given.get("padding_strategy", "do_not_pad")
        self.lengths["truncation_strategy"] = given.get("truncation_strategy", "do_not_truncate")
        split = given["split_special_tokens"]
        self.splits = _flag(tok.split_special_tokens if split is None else split)
        _configure(tok, view, self.lengths, self.splits)

        self.request = request = _request(tok, given, self.lengths, self.splits)
        if view.miscounts_template and request.max_length is not None:
            raise ValueError("the backend truncates for a template that it no longer has")
        self.n_sequences = [view.n_sequences[request.add_special_tokens, p] for p in (False, True)]
        self._encoders: dict[object, Any] = {}
        self._tensor_type, self._with_length = given["return_tensors"], given["return_length"]
        warns = given["max_length"] is None and given["verbose"] and tok.model_max_length
        self._warns_above = warns or float("inf")
        self._is_plain = not (request.overflow or request.split_into_words or self._with_length)
        self._gives_arrays = self._tensor_type in ("np", "pt")
        self._one = self.encoder(*request.columns, arrays=self._gives_arrays)

    @cached_property
    def framer(self) -> Framer:
        return Framer(self._view, self.request)

    def encoder(self, *columns: str, arrays: bool = False) -> Any:
        if (encoder := self._encoders.get((columns, arrays))) is None:
            request = self.request.changed(columns=columns, arrays=arrays)
            encoder = self._encoders[columns, arrays] = self._view.engine.encoder(request)
        return encoder

    def call(self, tok: Any, text: Any, pair: Any) -> Any:
        rows, result = Rows(), _new(BatchEncoding)
        rows.plan = self
        if type(text) is str and pair is None and self._is_plain:
            rows.texts, rows.pairs = (text,), None
            result.data = self._single(tok, text)
            result._encodings = [Row(rows, 0)]
        else:
            rows.texts, rows.pairs, batched = _shaped(text, pair, self.request.split_into_words)
            result.data = self._batch(tok, rows, batched)
            result._encodings = [Row(rows, index) for index in range(len(rows["samples"]))]
        result._n_sequences = self.n_sequences[rows.pairs is not None]
        return result

    def column(self, tok: Any, name: str, text: Any, pair: Any) -> Any:
        """Of the first row, for `encode` and `tokenize`."""
        if type(text) is not str or pair is not None or not self._is_plain or self._tensor_type:
            result = self.call(tok, text, pair)
            return result.tokens() if name == "tokens" else result[name]
        found = (self._one if name == "input_ids" else self.encoder(name)).first(text)
        if len(found) > self._warns_above:
            _warn_of_length(tok, found)
        return found

    def _single(self, tok: Any, text: str) -> dict[str, Any]:
        arrays = self._gives_arrays
        data: dict[str, Any] = self._one.single(text)
        ids = data["input_ids"]
        length = ids.size if arrays else len(ids)
        if length > self._warns_above:
            _warn_of_length(tok, range(length))
        if self._tensor_type is None or (self._tensor_type == "np" and length):
            return data
        return self._tensors(data if arrays else {key: [row] for key, row in data.items()})

    def _batch(self, tok: Any, rows: Rows, batched: bool) -> dict[str, Any]:
        request = self.request
        has_one_length = request.pad and (request.pad_length is None or request.max_length)
        arrays = self._gives_arrays and bool(has_one_length)
        # Whoever gives words nearly always asks for their ids next.
        foreseen = ("word_ids",) if request.split_into_words else ()
        encoder = self.encoder(*request.columns, *foreseen, arrays=arrays)
        answer = encoder.batch(rows.texts, rows.pairs)
        rows.update({name: answer[name] for name in ("samples", *foreseen)})
        ids = answer["input_ids"]
        data = {column: answer[column] for column in request.columns}
        for row in ids[:1] if arrays else ids:
            if len(row) > self._warns_above:
                _warn_of_length(tok, row)
        if not (batched or request.overflow or self._tensor_type is not None):
            data = {column: values[0] for column, values in data.items()}
        if self._with_length:
            data["length"] = list(map(len, ids))
        if request.overflow:
            data["overflow_to_sample_mapping"] = answer["samples"].copy()
        return data if self._tensor_type is None else self._tensors(data)

    def _tensors(self, data: dict[str, Any]) -> dict[str, Any]:
        """`transformers` converts what is no array yet, and chooses the shapes of empty ones."""
        for key, column in data.items():
            if isinstance(column, list):
                continue
            if not column.size:
                data[key] = column.tolist()
            elif self._tensor_type == "pt":
                data[key] = _from_numpy(column)
        if any(isinstance(column, list) for column in data.values()):
            return dict(BatchEncoding(data, tensor_type=self._tensor_type))
        return data


def plan_for(
    tok: Any,
    options: Mapping[str, Any],
    resolve: Callable[[Any, Mapping[str, Any]], Mapping[str, Any] | None],
) -> Plan | None:
    """`resolve` gives the options of `_encode_plus`, or None if there can be no plan for these."""
    # With their types, since 1.0 equals 1 and is no length.
    key = (resolve, *options.items(), *map(type, options.values())) if options else resolve
    try:  # `view_of` in short, for the call that is like the last one
        twin = tok._tokenizer._isotok_twin
        plan: Plan = twin.view.plans[key]
        changes = twin.changes
        is_current = twin.latest is changes.latest and changes.configured_by is plan.lengths
        if is_current and plan.settings == _settings(tok):
            return plan
    except (AttributeError, KeyError):
        pass
    if (view := view_of(tok)) is None:
        return None
    known: Plan | None = view.plans.get(key)
    if known and known.settings == _settings(tok):
        _configure(tok, view, known.lengths, known.splits)
        return known
    if (resolved := resolve(tok, options)) is None:
        return None
    if len(view.plans) >= _MOST_PLANS:
        view.plans.clear()
    plan = view.plans[key] = Plan(tok, view, resolved)
    return plan


def _configure(tok: Any, view: View, lengths: dict[str, Any], splits: bool) -> None:
    """A call leaves these settings in the backend, where they are seen, and saved."""
    try:
        tok.set_truncation_and_padding(**lengths)
    except AttributeError as error:  # a string in place of a strategy
        raise TypeError from error
    tok._tokenizer.encode_special_tokens = splits
    view.changes.configured_by = lengths


def _request(
    tok: Any, given: Mapping[str, Any], lengths: Mapping[str, Any], splits: bool
) -> Request:
    """The backend has accepted the `lengths` by now."""
    request = Request(
        columns=arguments.columns(
            tok.model_input_names,
            token_type_ids=given["return_token_type_ids"],
            attention_mask=given["return_attention_mask"],
            special_tokens_mask=bool(given["return_special_tokens_mask"]),
            offset_mapping=bool(given["return_offsets_mapping"]),
        ),
        add_special_tokens=_flag(given["add_special_tokens"]),
        specials=LITERAL if given["literal"] else SPLIT if splits else MATCH,
        split_into_words=_flag(given["is_split_into_words"]),
        overflow=bool(given["return_overflowing_tokens"]),
    )
    if lengths["truncation_strategy"] != "do_not_truncate":
        request.max_length = arguments.natural("max_length", given["max_length"])
        request.stride = arguments.natural("stride", given["stride"])
        request.strategy = lengths["truncation_strategy"].value
        request.truncate_left = tok.truncation_side == "left"
    if lengths["padding_strategy"] != "do_not_pad":
        if lengths["padding_strategy"] == "max_length" and given["max_length"] is not None:
            request.pad_length = arguments.natural("max_length", given["max_length"])
        request.pad_multiple = arguments.natural("multiple", given["pad_to_multiple_of"] or 1)
        longest = max(request.pad_length or 0, request.pad_multiple)
        if tok.pad_token_type_id or longest > limits.PADDED_LENGTH:
            raise ValueError("the engine does not pad like this")
        request.pad, request.pad_token = True, tok.pad_token
        request.pad_id = arguments.natural("pad_token_id", tok.pad_token_id)
        request.pad_left = (given["padding_side"] or tok.padding_side) == "left"
    return request


def _flag(value: Any) -> bool:
    if type(value) is not bool:
        raise TypeError("the backend takes no other type for a bool")
    return value


def _shaped(text: Any, pair: Any, words: bool) -> tuple[list[Any], list[Any] | None, bool]:
    """The engine takes more than the backend: bytes, no texts at all, and None in a pair."""
    texts, pairs, batched = shaped(text, pair, words)
    items = texts if pairs is None else texts + pairs
    kinds = set(map(type, chain.from_iterable(items) if words else items))
    if not texts or not all(issubclass(kind, str) for kind in kinds):
        raise TypeError("not only texts")
    return texts, pairs, batched


def _warn_of_length(tok: Any, ids: Sequence[Any]) -> None:
    tok._eventual_warn_about_too_long_sequence(ids, None, True)


def _from_numpy(array: Any) -> Any:
    import torch

    return torch.from_numpy(array)
