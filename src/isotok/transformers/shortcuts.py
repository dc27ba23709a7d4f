"""Ways past the Python methods of `transformers`, which take longer than a sentence does.

A shortcut stands in for known code only, and for nothing that a subclass or an instance has
replaced. It raises one of `DECLINED` for every other call, and for whatever is odd. The call then
takes the way of `transformers` down to the backend, so that its errors stay its own.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from inspect import getattr_static
from operator import attrgetter, itemgetter
from typing import Any

from tokenizers import Tokenizer
from transformers.tokenization_utils_base import BatchEncoding

from isotok.calls import arguments, tensors
from isotok.calls.options import DEFAULTS
from isotok.calls.plan import Plan, remember
from isotok.calls.rows import Columns
from isotok.request import LITERAL, MATCH, SPLIT
from isotok.tokenizers import literal
from isotok.tokenizers.arguments import flag, request_for, texts_of
from isotok.tokenizers.encodings import Framer
from isotok.tokenizers.mirror import KEY
from isotok.tokenizers.state import State
from isotok.transformers import decoding
from isotok.transformers.classes import backed_bases, has_backend
from isotok.transformers.known import is_known

_BASE, _BACKED = "PreTrainedTokenizerBase", "TokenizersBackend"
# The methods that an encoding shortcut passes by. A release has only some of them.
_PASSED = (
    *("_call_one", "encode_plus", "batch_encode_plus", "_encode_plus", "_batch_encode_plus"),
    *("_get_padding_truncation_strategies", "set_truncation_and_padding", "_convert_encoding"),
    "_eventual_warn_about_too_long_sequence",
)
_SWITCH = "_switch_to_input_mode"  # which comes before `_encode_plus`
_OF_RESULTS = ("__init__", "convert_to_tensors")
_PADDERS = ("convert_tokens_to_ids", "pad_token_type_id")
_SETTINGS = (
    *("model_input_names", "model_max_length", "padding_side", "truncation_side"),
    *("split_special_tokens", "_pad_token_type_id"),
)
_settings_of = itemgetter(*_SETTINGS)

_OPTIONS = DEFAULTS.keys() - {"seed"} | {"sanitize_control_tokens"}
_STRATEGIES = ("padding_strategy", "truncation_strategy")
_LENGTHS = (*_STRATEGIES, "max_length", "stride", "pad_to_multiple_of", "padding_side")
_UNTEMPLATED = {"add_special_tokens": False}
_Named = dict[str, Any]
_Resolve = Callable[[Any, Mapping[str, Any]], Mapping[str, Any]]
_new: Callable[[type], Any] = object.__new__
_literal_call = literal.current.get


class Shortcut:
    """One set of arguments on one tokenizer. `given` are those of `_encode_plus`."""

    def __init__(self, tok: Any, state: State, given: Mapping[str, Any]) -> None:
        self.kind = type(tok)
        self.settings = tuple(map(copy, _settings_of(vars(tok))))
        self._lengths = {name: given[name] for name in _LENGTHS}
        split = given["split_special_tokens"]
        self._splits = flag(tok.split_special_tokens if split is None else split)
        self.configure(tok)

        truncation, padding = tok._tokenizer.truncation, tok._tokenizer.padding
        self.pad_token = padding and padding["pad_token"]
        passed = [
            m for m in (*_PASSED, _SWITCH, *(_PADDERS if padding else ())) if hasattr(self.kind, m)
        ]
        self._methods_of, self._passed = attrgetter(*passed), tuple({*passed, _SWITCH})
        self.methods = self._methods_of(self.kind)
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

    def fits(self, kind: type, own: dict[str, Any]) -> bool:
        """For a tokenizer of this class, with this dictionary."""
        return (
            kind is self.kind
            and self.settings == _settings_of(own)
            and self.methods == self._methods_of(kind)
            and own.keys().isdisjoint(self._passed)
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
            data = plan.single(text)
            ids = data["input_ids"]
            length = len(ids) if plan.tensor_kind is None else ids.shape[1]
            if length > self.warns_above or not length:
                self._check_lengths(tok, [range(length)])
            result._encodings = [framer.unread(text)]
            result._n_sequences = framer.n_sequences[0]
        else:
            texts, pairs, batched = texts_of(text, pair, plan.request.split_into_words)
            if pairs and pair is None and plan.request.split_into_words:
                raise TypeError("not every release takes items that are pairs of word lists")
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


def _shortcut(tok: Any, own: _Named, options: Mapping[str, Any], resolve: _Resolve) -> Shortcut:
    """`resolve` gives the arguments of `_encode_plus` for these options."""
    backend = own["_tokenizer"]
    # With their types, since 1.0 equals 1 and is no length.
    key = (
        (resolve, *options, *(values := options.values()), *map(type, values))
        if options
        else resolve
    )
    if type(backend) is not Tokenizer or "encode_batch" in (held := backend.__dict__):
        raise TypeError("the backend does not encode as a tokenizers.Tokenizer")
    mirror = held[KEY]
    shortcut: Shortcut | None = mirror.ready.get(key)
    if _literal_call():
        raise ValueError("only the backend knows what to do")
    if shortcut and shortcut.fits(type(tok), own):
        return shortcut
    if (verdict := mirror.ready.get(type(tok))) and verdict.still_refuses(type(tok)):
        raise ValueError("the code on the way is not known")
    return _prepared(tok, backend, key, partial(resolve, tok, options))


def _prepared(tok: Any, backend: Any, key: object, given: Callable[[], Any]) -> Shortcut:
    own, mirror = vars(tok), vars(backend)[KEY]
    reading = mirror.reading(backend)
    if reading.state is None:
        raise ValueError("the library runs the backend")
    shortcut: Shortcut | None = reading.plans.get(key)
    with mirror.settings_lock:
        if shortcut and shortcut.fits(type(tok), own):
            shortcut.configure(tok)
        else:
            verdict = mirror.ready[type(tok)] = _Verdict(type(tok))
            if not verdict.is_known or own.keys() & {*_PASSED, *_PADDERS, _SWITCH}:
                raise ValueError("the code on the way is not known")
            shortcut = Shortcut(tok, reading.state, given())
            remember(reading.plans, key, shortcut)
    ready = mirror.ready  # which `configure` has just replaced
    if mirror.reading(backend) is reading:
        remember(ready, key, shortcut)
    return shortcut


class _Verdict:
    """Whether the code of a class is known. It holds until one of its methods is replaced."""

    def __init__(self, kind: type) -> None:
        passed = [name for name in _PASSED if hasattr(kind, name)]
        self._methods_of = attrgetter("__call__", *passed)
        self._methods = self._methods_of(kind)
        self.is_known = (
            all(is_known(getattr(kind, name), name) for name in passed)
            and all(is_known(getattr(BatchEncoding, name), name) for name in _OF_RESULTS)
            and all(getattr(kind, name) is getattr(_backed(kind), name) for name in _PADDERS)
            and not any(
                hasattr(getattr_static(kind, name, None), "__get__")
                for name in (*_SETTINGS, "pad_token", "pad_token_id")
            )
        )

    def still_refuses(self, kind: type) -> bool:
        return not self.is_known and self._methods == self._methods_of(kind)


def _backed(kind: type) -> type:
    """Its first ancestor that has a backend."""
    return next(each for each in reversed(kind.__mro__) if has_backend(each))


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
        or (hasattr(tok, _SWITCH) and not is_known(getattr(type(tok), _SWITCH), _SWITCH))
        or arguments.ignores_max_length(**lengths)  # of which each call warns
    ):
        raise ValueError("more happens on the way to _encode_plus")
    *strategies, max_length, _ = tok._get_padding_truncation_strategies(
        **lengths, pad_to_multiple_of=given["pad_to_multiple_of"]
    )
    resolved = dict(zip(_STRATEGIES, strategies, strict=True), max_length=max_length)
    return _as_given(tok, dict(options) | resolved)


# Each of these gets the tokenizer, its dictionary, and the arguments by position and by name.


def call(tok: Any, own: _Named, given: Sequence[Any], options: _Named) -> Any:
    if len(given) == 1:
        return _shortcut(tok, own, options, _resolved).result(tok, given[0], None)
    text, pair, options = _texts(given, options)
    return _shortcut(tok, own, options, _resolved).result(tok, text, pair)


def encode_plus(tok: Any, own: _Named, given: Sequence[Any], options: _Named) -> Any:
    text, pair, options = _texts(given, options)
    return _shortcut(tok, own, options, _as_given).result(tok, text, pair)


def encode(tok: Any, own: _Named, given: Sequence[Any], options: _Named) -> Any:
    if len(given) == 1 and type(text := given[0]) is str:
        shortcut = _shortcut(tok, own, options, _resolved)
        if shortcut.first_ids:
            ids = shortcut.first_ids(text)
            if len(ids) > shortcut.warns_above:
                tok._eventual_warn_about_too_long_sequence(ids, None, True)
            return ids
    text, pair, options = _texts(given, options)
    if type(text) is not str or not (pair is None or type(pair) is str):
        raise TypeError("releases differ in what a list means here")
    return _shortcut(tok, own, options, _resolved).result(tok, text, pair)["input_ids"]


def tokenize(tok: Any, own: _Named, given: Sequence[Any], options: _Named) -> Any:
    (text,) = given
    if options or type(text) is not str:
        raise TypeError("`_encode_plus` has the shortcut for this")
    shortcut = _shortcut(tok, own, _UNTEMPLATED, _as_given)
    tokens = shortcut.first_tokens(text)  # type: ignore[misc]
    if len(tokens) > shortcut.warns_above:
        tok._eventual_warn_about_too_long_sequence(tokens, None, True)
    return tokens


def _texts(given: Sequence[Any], options: _Named) -> tuple[Any, Any, _Named]:
    """What is given twice stays among the options, where it is not known."""
    options = dict(options)
    text, pair = *given, *(options.pop(name, None) for name in ("text", "text_pair")[len(given) :])
    return text, pair, options


def shortcut_for(owner: type, name: str) -> Callable[..., Any] | None:
    """For a method that `owner` defines."""
    shortcut = _SHORTCUTS.get(f"{owner.__name__}.{name}")
    if not (shortcut and is_known(vars(owner)[name], name)):
        return None
    # On a release that is not known, each call would try in vain.
    backed = backed_bases()
    return shortcut if not backed or any(_Verdict(kind).is_known for kind in backed) else None


# By the method whose place each takes.
_SHORTCUTS: dict[str, Callable[..., Any]] = {
    f"{_BASE}.__call__": call,
    f"{_BASE}.encode": encode,
    f"{_BASE}.decode": decoding.decode,
    f"{_BASE}.batch_decode": decoding.batch_decode,
    f"{_BACKED}._encode_plus": encode_plus,
    f"{_BACKED}.tokenize": tokenize,
    "PreTrainedTokenizerFast.tokenize": tokenize,
    f"{_BACKED}.convert_tokens_to_string": decoding.join,
}
