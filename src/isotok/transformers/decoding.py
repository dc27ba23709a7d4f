"""The shortcuts through decoding. Like the others, each raises for what it does not take."""

from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer

from isotok.request import SKIP_SPECIAL
from isotok.tokenizers.mirror import KEY
from isotok.transformers.known import is_known

_SKIP, _CLEAN_UP = "skip_special_tokens", "clean_up_tokenization_spaces"
_EVEN_FOR_BPE = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"
_Named = dict[str, Any]


class _Decoder:
    """Stands in for `_decode`, as long as the backend stays as it is."""

    def __init__(self, tok: Any) -> None:
        backend, self.method = tok._tokenizer, type(tok)._decode
        state = backend.__dict__[KEY].reading(backend).state
        if not (state and state.decodes and is_known(self.method, "_decode")):
            raise ValueError("the code on the way is not known")
        self._decode = state.engine.decode
        self._is_bpe, self._has_warned = type(backend.model).__name__ == "BPE", False

    def text(self, tok: Any, ids: list[int], skips: bool, cleans: Any) -> Any:
        text = self._decode(ids, SKIP_SPECIAL if skips else 0)
        if not (tok.clean_up_tokenization_spaces if cleans is None else cleans):
            return text
        if not self._is_bpe or getattr(tok, _EVEN_FOR_BPE):
            return tok.clean_up_tokenization(text)
        if not self._has_warned:
            self._has_warned = True
            tok._decode([], skips, True)
        return text


def decode(tok: Any, own: _Named, given: Sequence[Any], options: _Named) -> Any:
    if len(given) == 1:
        ids, skips = given[0], options.get(_SKIP, False)
    else:
        ids, skips = _ids_and_skips(given, options)
    backend = own["_tokenizer"]
    if type(backend) is not Tokenizer or "decode" in (held := backend.__dict__) or "_decode" in own:
        raise TypeError("a method on the way has been replaced")
    ready = held[KEY].ready
    decoder = ready.get(_Decoder)
    if decoder is None or decoder.method is not type(tok)._decode:
        decoder = ready[_Decoder] = _Decoder(tok)
    if type(skips) is not bool:
        raise TypeError("the backend takes no other type for a bool")
    if type(ids) is not list:
        ids = _listed(ids)
    if type(ids[0]) is int:
        return decoder.text(tok, ids, skips, options.get(_CLEAN_UP))
    return [decoder.text(tok, row, skips, options.get(_CLEAN_UP)) for row in _checked_rows(ids)]


def batch_decode(tok: Any, own: _Named, given: Sequence[Any], options: _Named) -> Any:
    """It only spares `to_py_obj`, which looks at each id in Python."""
    rows, *skips = given
    if type(rows) is not list:
        if "decode" in own or not is_known(type(tok).decode, "decode"):
            raise TypeError("some releases hand an array to `decode` as it is")
        rows = _listed(rows)
    rows = _checked_rows(rows)
    by_position = dict(zip((_SKIP, _CLEAN_UP), skips, strict=False))
    if len(by_position) < len(skips) or not rows:
        raise TypeError("too many arguments, or no ids")
    defaults = {_SKIP: False, _CLEAN_UP: None}
    return tok.decode(token_ids=rows, **defaults | dict(**by_position, **options))


def join(tok: Any, own: _Named, given: Sequence[Any], options: _Named) -> Any:
    (tokens,), backend = given, own["_tokenizer"]
    if options or type(tokens) is not list or type(backend) is not Tokenizer:
        raise TypeError("expected a list of tokens")
    ready = (mirror := backend.__dict__[KEY]).ready
    if (known := ready.get("join")) is None:
        if (state := mirror.reading(backend).state) is None:
            raise ValueError("the library runs the backend")
        known = ready["join"] = state.engine.join
    return known(tokens)


def _ids_and_skips(given: Sequence[Any], options: _Named) -> tuple[Any, Any]:
    named = dict(**dict(zip(("token_ids", _SKIP)[: len(given)], given, strict=True)), **options)
    return named["token_ids"], named.get(_SKIP, False)


def _checked_rows(rows: list[Any]) -> list[list[int]]:
    if not all(type(row) is list and (not row or type(row[0]) is int) for row in rows):
        raise TypeError("expected lists of ids")
    return rows


def _listed(ids: Any) -> list[Any]:
    if type(ids).__name__ not in ("ndarray", "Tensor") or not ids.ndim:
        raise TypeError("expected an array of ids")
    return ids.tolist()  # type: ignore[no-any-return]
