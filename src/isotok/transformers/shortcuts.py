"""Ways past the Python methods of `transformers`, which take longer than a sentence does.

A shortcut stands in for known code only, and for nothing that a subclass or an instance has
replaced. It raises one of `DECLINED` for every other call, and for whatever is odd. The call then
takes the way of `transformers` down to the backend, so that its errors stay its own.
"""

from collections.abc import Callable, Mapping
from copy import copy
from inspect import getattr_static
from operator import attrgetter, itemgetter
from typing import Any

from tokenizers import Tokenizer
from transformers.tokenization_utils_base import BatchEncoding, PreTrainedTokenizerBase

from isotok.calls import arguments, tensors
from isotok.calls.options import DEFAULTS
from isotok.calls.plan import Plan, remember
from isotok.calls.rows import Columns
from isotok.request import LITERAL, MATCH, SPLIT
from isotok.tokenizers import literal
from isotok.tokenizers.arguments import flag, request_for, texts_of
from isotok.tokenizers.encodings import Framer, LazyEncoding
from isotok.tokenizers.mirror import KEY
from isotok.tokenizers.state import State
from isotok.transformers.known import is_known

_BASE, _BACKED = "PreTrainedTokenizerBase", "TokenizersBackend"
# The methods that an encoding shortcut passes by, besides the one whose place it takes.
_PASSED = {
    "_convert_encoding": _BACKED,
    "set_truncation_and_padding": _BACKED,
    "_get_padding_truncation_strategies": _BASE,
    "_eventual_warn_about_too_long_sequence": _BASE,
}
_PADDERS = ("convert_tokens_to_ids", "pad_token_type_id")
_METHODS = frozenset({*_PASSED, *_PADDERS, "_encode_plus", "_switch_to_input_mode"})
_SETTINGS = (
    *("model_input_names", "model_max_length", "padding_side", "truncation_side"),
    *("split_special_tokens", "_pad_token_type_id"),
)
_methods_of = attrgetter(*_PASSED, *_PADDERS, "_encode_plus")
_settings_of = itemgetter(*_SETTINGS)

_OPTIONS = DEFAULTS.keys() - {"seed"} | {"sanitize_control_tokens"}
_STRATEGIES = ("padding_strategy", "truncation_strategy")
_LENGTHS = (*_STRATEGIES, "max_length", "stride", "pad_to_multiple_of", "padding_side")
_UNTEMPLATED = {"add_special_tokens": False}
_Resolve = Callable[[Any, Mapping[str, Any]], Mapping[str, Any]]
_new: Callable[[type], Any] = object.__new__
_literal_call = literal.current.get


class Shortcut:
    """One set of arguments on one tokenizer. `given` are those of `_encode_plus`."""

    def __init__(self, tok: Any, state: State, given: Mapping[str, Any]) -> None:
        self.kind, self.methods = type(tok), _methods_of(type(tok))
        self.settings = tuple(map(copy, _settings_of(vars(tok))))
        self._lengths = {name: given[name] for name in _LENGTHS}
        split = given["split_special_tokens"]
        self._splits = flag(tok.split_special_tokens if split is None else split)
        self.configure(tok)

        truncation, padding = tok._tokenizer.truncation, tok._tokenizer.padding
        self.pad_token = padding and padding["pad_token"]
        columns = arguments.columns(
            tok.model_input_names,
            token_type_ids=given["return_token_type_ids"],
            attention_mask=given["return_attention_mask"],
            special_tokens_mask=bool(given["return_special_tokens_mask"]),
            offset_mapping=bool(given["return_offsets_mapping"]),
        )
        request = request_for(
            state,
            truncation,
            padding,
            columns=columns,
            add_special_tokens=flag(given["add_special_tokens"]),
            specials=LITERAL if given["literal"] else SPLIT if self._splits else MATCH,
            split_into_words=flag(given["is_split_into_words"]),
            overflow=bool(given["return_overflowing_tokens"]),
        )
        kind = tensors.kind(given["return_tensors"])
        self._plan = Plan(state.encoding_engine, request, kind, bool(given["return_length"]))
        self._framer = Framer(state, self._plan)
        self.first_ids = self._framer.first_ids if kind is None else None
        self.first_tokens = self._plan.first("tokens") if kind is None else None
        warns = given["max_length"] is None and given["verbose"] and tok.model_max_length
        self.warns_above = warns or float("inf")

    def fits(self, tok: Any, own: dict[str, Any]) -> bool:
        return (
            type(tok) is self.kind
            and self.settings == _settings_of(own)
            and self.methods == _methods_of(self.kind)
            and own.keys().isdisjoint(_METHODS)
            and (
                not self.pad_token or self.pad_token == str(own["_special_tokens_map"]["pad_token"])
            )
        )

    def configure(self, tok: Any) -> None:
        """A call leaves these settings in the backend, where they are seen, and saved."""
        try:
            tok.set_truncation_and_padding(**self._lengths)
        except AttributeError as error:  # a string in place of a strategy
            raise TypeError from error
        if tok._tokenizer.encode_special_tokens != self._splits:
            tok._tokenizer.encode_special_tokens = self._splits

    def result(self, tok: Any, text: Any, pair: Any) -> Any:
        plan, framer, result = self._plan, self._framer, _new(BatchEncoding)
        if type(text) is str and pair is None and plan.single:
            data, columns = plan.single(text), Columns()
            columns.call = plan, (text,), None, None
            ids = data["input_ids"]
            length = len(ids) if plan.tensor_kind is None else ids.shape[1]
            if length > self.warns_above or not length:
                self._check_lengths(tok, [range(length)])
            result._encodings = [LazyEncoding(framer, columns, 0)]
            result._n_sequences = framer.n_sequences[0]
        else:
            texts, pairs, batched = texts_of(text, pair, plan.request.split_into_words)
            encoded = plan.run(texts, pairs)
            data, ids = plan.data(encoded, batched), encoded["input_ids"]
            self._check_lengths(tok, ids if type(ids) is list else ids[:1])
            result._encodings = framer.rows(Columns.beside((plan, texts, pairs, None), encoded))
            result._n_sequences = result._encodings[0].n_sequences
        result.data = data
        return result

    def _check_lengths(self, tok: Any, rows: Any) -> None:
        for row in rows:
            if (length := len(row)) > self.warns_above:
                tok._eventual_warn_about_too_long_sequence(row, None, True)
            elif not length and self._plan.tensor_kind:
                raise ValueError("transformers chooses the shape of an empty tensor")


def _shortcut(tok: Any, options: Mapping[str, Any], resolve: _Resolve) -> Shortcut:
    """`resolve` gives the arguments of `_encode_plus` for these options."""
    own = tok.__dict__
    backend = own["_tokenizer"]
    # With their types, since 1.0 equals 1 and is no length.
    key = (resolve, *options.items(), *map(type, options.values())) if options else resolve
    if type(backend) is not Tokenizer or "encode_batch" in (held := backend.__dict__):
        raise TypeError("the backend does not encode as a tokenizers.Tokenizer")
    mirror = held[KEY]
    shortcut: Shortcut | None = mirror.ready.get(key)
    if _literal_call():
        raise ValueError("only the backend knows what to do")
    if shortcut and shortcut.fits(tok, own):
        return shortcut

    reading = mirror.reading(backend)
    if reading.state is None:
        raise ValueError("the library runs the backend")
    shortcut = reading.plans.get(key)
    with mirror.settings_lock:
        if shortcut and shortcut.fits(tok, own):
            shortcut.configure(tok)
        else:
            _check_code(tok)
            shortcut = Shortcut(tok, reading.state, resolve(tok, options))
            remember(reading.plans, key, shortcut)
    ready = mirror.ready  # which `configure` has just replaced
    if mirror.reading(backend) is reading:
        remember(ready, key, shortcut)
    return shortcut


def _check_code(tok: Any) -> None:
    kind = type(tok)
    is_as_known = (
        getattr(getattr(kind, "_encode_plus", None), "shortcut", None) is encode_plus
        and all(is_known(getattr(kind, m, None), f"{owner}.{m}") for m, owner in _PASSED.items())
        and is_known(BatchEncoding.__init__, "BatchEncoding.__init__")
        and is_known(BatchEncoding.convert_to_tensors, "BatchEncoding.convert_to_tensors")
        and vars(tok).keys().isdisjoint(_METHODS)
        and all(getattr(kind, m) is getattr(PreTrainedTokenizerBase, m) for m in _PADDERS)
        and not any(
            hasattr(getattr_static(kind, name, None), "__get__")
            for name in (*_SETTINGS, "pad_token", "pad_token_id")
        )
    )
    if not is_as_known:
        raise ValueError("the code on the way is not known")


def _as_given(tok: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
    if options.keys() - _OPTIONS - {*_STRATEGIES} or options.get("sanitize_control_tokens"):
        raise ValueError("an argument is not known")
    if not options.keys() >= {*_STRATEGIES}:  # as from `tokenize`
        defaults = tok._get_padding_truncation_strategies()
        options = dict(zip(_STRATEGIES, defaults, strict=False)) | dict(options)
    return DEFAULTS | dict(options)


def _resolved(tok: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
    given = DEFAULTS | dict(options)
    lengths = {name: given[name] for name in ("padding", "truncation", "max_length")}
    if (
        options.keys() - _OPTIONS
        or hasattr(tok, "_switch_to_input_mode")
        or arguments.ignores_max_length(**lengths)  # of which each call warns
    ):
        raise ValueError("more happens on the way to _encode_plus")
    *strategies, max_length, _ = tok._get_padding_truncation_strategies(
        **lengths, pad_to_multiple_of=given["pad_to_multiple_of"]
    )
    resolved = dict(zip(_STRATEGIES, strategies, strict=True), max_length=max_length)
    return _as_given(tok, dict(options) | resolved)


# Each of these gets the tokenizer, the options that came by name, and the other arguments.


def call(tok: Any, options: dict[str, Any], text: Any = None, pair: Any = None) -> Any:
    text, pair, options = (
        _texts_by_name(text, pair, options) if text is None else (text, pair, options)
    )
    return _shortcut(tok, options, _resolved).result(tok, text, pair)


def encode_plus(tok: Any, options: dict[str, Any], text: Any = None, pair: Any = None) -> Any:
    text, pair, options = _texts_by_name(text, pair, options)
    return _shortcut(tok, options, _as_given).result(tok, text, pair)


def encode(tok: Any, options: dict[str, Any], text: Any, pair: Any = None) -> Any:
    shortcut = _shortcut(tok, options, _resolved)
    if type(text) is not str or pair is not None or not shortcut.first_ids:
        return shortcut.result(tok, text, pair)["input_ids"]
    ids = shortcut.first_ids(text)
    if len(ids) > shortcut.warns_above:
        tok._eventual_warn_about_too_long_sequence(ids, None, True)
    return ids


def tokenize(tok: Any, options: dict[str, Any], text: Any) -> Any:
    if options or type(text) is not str:
        raise TypeError("`_encode_plus` has the shortcut for this")
    shortcut = _shortcut(tok, _UNTEMPLATED, _as_given)
    tokens = shortcut.first_tokens(text)  # type: ignore[misc]
    if len(tokens) > shortcut.warns_above:
        tok._eventual_warn_about_too_long_sequence(tokens, None, True)
    return tokens


def _texts_by_name(text: Any, pair: Any, options: dict[str, Any]) -> tuple[Any, Any, Any]:
    """What is given twice stays among the options, where it is not known."""
    options = dict(options)
    text = options.pop("text", None) if text is None else text
    return text, options.pop("text_pair", None) if pair is None else pair, options


def decode(tok: Any, options: dict[str, Any], ids: Any, skip: Any = False) -> Any:
    """It only spares `to_py_obj`, which looks at each id in Python."""
    if options and skip is False:
        options = options.copy()
        skip = options.pop("skip_special_tokens", False)
    if type(ids) is not list:
        ids = _listed(ids)
    if type(ids[0]) is int:
        return tok._decode(token_ids=ids, skip_special_tokens=skip, **options)
    if not all(type(row) is list and (not row or type(row[0]) is int) for row in ids):
        raise TypeError("expected lists of ids")
    options = {"clean_up_tokenization_spaces": None} | options
    return [tok._decode(token_ids=row, skip_special_tokens=skip, **options) for row in ids]


def batch_decode(tok: Any, options: dict[str, Any], rows: Any, skip: Any = False) -> Any:
    rows = rows if type(rows) is list else _listed(rows)
    if not all(type(row) is list and (not row or type(row[0]) is int) for row in rows) or not rows:
        raise TypeError("expected lists of ids")
    defaults = {"skip_special_tokens": skip, "clean_up_tokenization_spaces": None}
    return tok.decode(token_ids=rows, **defaults | options)


def _listed(ids: Any) -> list[Any]:
    if type(ids).__name__ not in ("ndarray", "Tensor") or not ids.ndim:
        raise TypeError("expected an array of ids")
    return ids.tolist()  # type: ignore[no-any-return]


def join(tok: Any, options: dict[str, Any], tokens: Any) -> Any:
    backend = tok.backend_tokenizer
    if options or type(tokens) is not list or type(backend) is not Tokenizer:
        raise TypeError("expected a list of tokens")
    ready = (mirror := backend.__dict__[KEY]).ready
    if (known := ready.get("join")) is None:
        if (state := mirror.reading(backend).state) is None:
            raise ValueError("the library runs the backend")
        known = ready["join"] = state.engine.join
    return known(tokens)


# By the method whose place each takes.
SHORTCUTS: dict[str, Callable[..., Any]] = {
    f"{_BASE}.__call__": call,
    f"{_BASE}.encode": encode,
    f"{_BASE}.decode": decode,
    f"{_BASE}.batch_decode": batch_decode,
    f"{_BACKED}._encode_plus": encode_plus,
    f"{_BACKED}.tokenize": tokenize,
    f"{_BACKED}.convert_tokens_to_string": join,
}
