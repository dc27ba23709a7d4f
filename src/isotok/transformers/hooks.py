"""The methods that `TokenizersBackend` gets. For a tokenizer without a mark they change nothing.

`_encode_plus` and `_decode` are where all encoding and decoding passes, that of subclasses too. The
public methods only cut the way there short, as on a sentence it takes longer than the engine.
They take the long way if a subclass or a program has put a method of its own on it.
"""

from collections.abc import Mapping
from functools import cache, wraps
from typing import Any

import transformers

from isotok.calls.arguments import ignores_max_length
from isotok.calls.plan import DEFAULTS
from isotok.request import SKIP_SPECIAL
from isotok.transformers import changes, methods, rows
from isotok.transformers.plans import DECLINED, plan_for
from isotok.transformers.twin import View, view_of

_Backend: Any = transformers.TokenizersBackend
_theirs: dict[str, Any] = {}
_RESOLVED = {*DEFAULTS, "padding_strategy", "truncation_strategy"}
_UNTEMPLATED = {"add_special_tokens": False}


def _call(self: Any, text: Any = None, text_pair: Any = None, *more: Any, **options: Any) -> Any:
    if self._isotok is not None and not (more or "_encode_plus" in self.__dict__):
        try:
            if plan := plan_for(self, options, _shortcut):
                return plan.call(self, text, text_pair)
        except DECLINED:
            pass
    return _theirs["__call__"](self, text, text_pair, *more, **options)


def _encode(self: Any, text: Any, text_pair: Any = None, *more: Any, **options: Any) -> Any:
    if self._isotok is not None and not (more or "_encode_plus" in self.__dict__):
        try:
            if plan := plan_for(self, options, _shortcut):
                return plan.column(self, "input_ids", text, text_pair)
        except DECLINED:
            pass
    return _theirs["encode"](self, text, text_pair, *more, **options)


def _tokenize(self: Any, text: Any, *more: Any, **options: Any) -> Any:
    if self._isotok is not None and not (more or options or "_encode_plus" in self.__dict__):
        try:
            if plan := plan_for(self, _UNTEMPLATED, _shortcut):
                return plan.column(self, "tokens", text, None)
        except DECLINED:
            pass
    return _theirs["tokenize"](self, text, *more, **options)


def _encode_plus(self: Any, text: Any, text_pair: Any = None, *more: Any, **options: Any) -> Any:
    if self._isotok is not None:
        fault = None
        if not (more or options.get("sanitize_control_tokens")):
            known = {name: value for name, value in options.items() if name in _RESOLVED}
            try:
                if plan := plan_for(self, known, _as_given):
                    return plan.call(self, text, text_pair)
            except DECLINED as error:
                fault = error
        if options.get("literal"):
            raise fault or ValueError(methods.NEEDS_ISOTOK)
    return _theirs["_encode_plus"](self, text, text_pair, *more, **options)


def _as_given(tok: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
    return options


def _shortcut(tok: Any, options: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """What would reach `_encode_plus`, if nothing else would happen on the way."""
    given = DEFAULTS | dict(options)
    lengths = ("padding", "truncation", "max_length")
    if (
        given.keys() != DEFAULTS.keys()
        or type(tok)._encode_plus is not _encode_plus
        or hasattr(tok, "_switch_to_input_mode")
        or ignores_max_length(*map(given.get, lengths))  # of which each call warns
    ):
        return None
    padding, truncation, max_length, _ = tok._get_padding_truncation_strategies(
        **{name: given[name] for name in (*lengths, "pad_to_multiple_of")}
    )
    return given | {
        "padding_strategy": padding,
        "truncation_strategy": truncation,
        "max_length": max_length,
    }


def _decode(self: Any, token_ids: Any, skip_special_tokens: Any = False, **options: Any) -> Any:
    own = self.__dict__
    if own.get("_isotok") and "_decode" not in own and type(self)._decode is _decode_one:
        text = _decoded(self, token_ids, skip_special_tokens, options)
        if text is not None:
            return text
    return _theirs["decode"](self, token_ids, skip_special_tokens, **options)


def _batch_decode(
    self: Any,
    sequences: Any,
    skip_special_tokens: Any = False,
    clean_up_tokenization_spaces: Any = None,
    **options: Any,
) -> Any:
    options["clean_up_tokenization_spaces"] = clean_up_tokenization_spaces
    if self._isotok is not None and _decodes_as_usual(self):
        texts = _decoded(self, sequences, skip_special_tokens, options)
        if type(texts) is list:
            return texts
    return _theirs["batch_decode"](self, sequences, skip_special_tokens, **options)


def _decode_one(
    self: Any,
    token_ids: Any,
    skip_special_tokens: Any = False,
    clean_up_tokenization_spaces: Any = None,
    **options: Any,
) -> Any:
    skips, cleans = skip_special_tokens, clean_up_tokenization_spaces
    ids = [token_ids] if type(token_ids) is int else token_ids
    if self._isotok is not None and type(ids) is list and (view := view_of(self)):
        try:
            return _text(self, view, ids, skips, cleans)
        except DECLINED:
            pass
    return _theirs["_decode"](self, token_ids, skips, cleans, **options)


def _decodes_as_usual(tok: Any) -> bool:
    return (
        getattr(tok.decode, "__func__", None) is _decode
        and getattr(tok._decode, "__func__", None) is _decode_one
    )


def _decoded(tok: Any, ids: Any, skips: Any, options: Mapping[str, Any]) -> Any:
    """For a list of ids or of such lists, or an array of either shape. Otherwise None."""
    if type(ids) is not list and type(ids).__name__ in ("ndarray", "Tensor"):
        ids = ids.tolist()
    if type(ids) is list and ids and (view := view_of(tok)):
        cleans = options.get("clean_up_tokenization_spaces")
        try:
            if type(ids[0]) is int:
                return _text(tok, view, ids, skips, cleans)
            if all(type(row) is list and (not row or type(row[0]) is int) for row in ids):
                return [_text(tok, view, row, skips, cleans) for row in ids]
        except DECLINED:
            pass
    return None


def _text(tok: Any, view: View, ids: list[Any], skips: Any, cleans: Any) -> Any:
    if type(skips) is not bool:
        raise TypeError("the backend takes no other type for a bool")
    if "decode" in tok._tokenizer.__dict__:
        raise TypeError("the backend has been given a method of its own, as by CLIP's class")
    text = view.engine.decode(ids, SKIP_SPECIAL if skips else 0)
    if not (tok.clean_up_tokenization_spaces if cleans is None else cleans):
        return text
    if (
        not view.is_bpe
        or tok.clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output
    ):
        return tok.clean_up_tokenization(text)
    if not view.has_ignored_clean_up:
        view.has_ignored_clean_up = True
        _theirs["_decode"](tok, [], skips, True)  # for its warning
    return text


def _convert_tokens_to_string(self: Any, tokens: Any) -> Any:
    if self._isotok is not None and type(tokens) is list and (view := view_of(self)):
        try:
            return view.engine.join(tokens)
        except DECLINED:
            pass
    return _theirs["convert_tokens_to_string"](self, tokens)


def _train_new_from_iterator(self: Any, *arguments: Any, **options: Any) -> Any:
    trained = _theirs["train_new_from_iterator"](self, *arguments, **options)
    if self._isotok is not None:
        trained._isotok = self._isotok.for_another()
    return trained


class _EngineName:
    """`tok.engine`. Unlike a property, it gives way to an attribute that a program sets."""

    def __get__(self, tok: Any, kind: type | None = None) -> str:
        is_ours = tok is not None and tok._isotok is not None and view_of(tok)
        return "native" if is_ours else "transformers"


_OURS: dict[str, Any] = {
    "__call__": _call,
    "encode": _encode,
    "tokenize": _tokenize,
    "_encode_plus": _encode_plus,
    "decode": _decode,
    "batch_decode": _batch_decode,
    "_decode": _decode_one,
    "convert_tokens_to_string": _convert_tokens_to_string,
    "train_new_from_iterator": _train_new_from_iterator,
}


@cache
def install() -> None:
    changes.watch()
    rows.admit_rows()
    _Backend._isotok, _Backend.engine = None, _EngineName()
    for name, method in _OURS.items():
        # Should two threads get here at once, the second must not take ours for theirs.
        original = _theirs.setdefault(name, methods.present(_Backend, name))
        setattr(_Backend, name, wraps(original)(method))
