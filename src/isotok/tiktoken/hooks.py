"""The methods of `tiktoken.Encoding` that turn to isotok for an adopted encoding.

They are those that encode whole texts. Each passes on what isotok declines, so that every error is
tiktoken's own.
"""

from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from typing import Any

from tiktoken import Encoding, core

from isotok.errors import warn
from isotok.standin import DECLINED
from isotok.standin.hooks import Hooks
from isotok.standin.replacements import Method
from isotok.tiktoken.encoder import NO_TOKENS, Encoder
from isotok.tiktoken.starter import Starter

_STARTER = "_isotok"  # in the dictionary of an adopted encoding, which tiktoken never pickles


def adopt(encoding: Encoding, afresh: bool) -> None:
    if afresh or not vars(encoding).get(_STARTER):
        vars(encoding)[_STARTER] = Starter(encoding)
    HOOKS.serve(encoding)


def runs_on_isotok(encoding: object) -> bool:
    if not isinstance(encoding, Encoding):
        raise TypeError(f"expected a tiktoken.Encoding; found {type(encoding).__name__}")
    if not (starter := vars(encoding).get(_STARTER)):
        return False
    HOOKS.install()
    return "encode" in _hooked and starter.runs(encoding)


def _batch_encoder(encoding: Encoding, method: str, texts: Any, threads: Any) -> Encoder | None:
    """tiktoken makes a batch by calling `method`, so whatever overrides that has to run."""
    starter, bound = vars(encoding).get(_STARTER), getattr(encoding, method)
    is_ours = HOOKS.is_ours(getattr(bound, "__func__", None)) and bound.__self__ is encoding
    is_plain = type(texts) in (list, tuple) and type(threads) is int and threads > 0
    return starter.encoder(encoding, *texts) if starter and is_ours and is_plain else None


# A sentence takes isotok as long as three calls in Python do, so the next two make only one.


def _encode(theirs: Method) -> Method:
    def encode(
        self: Encoding,
        text: Any,
        *,
        allowed_special: Any = NO_TOKENS,
        disallowed_special: Any = "all",
    ) -> Any:
        starter = self.__dict__.get(_STARTER)
        if starter and (encoder := starter.ready or starter.encoder(self, text)):
            try:
                specials = encoder.specials(self, text, allowed_special, disallowed_special)
                return encoder.engine.encode(text, False, specials)
            except DECLINED:
                pass
        return theirs(
            self, text, allowed_special=allowed_special, disallowed_special=disallowed_special
        )

    return encode


def _encode_ordinary(theirs: Method) -> Method:
    def encode_ordinary(self: Encoding, text: Any) -> Any:
        starter = self.__dict__.get(_STARTER)
        if starter and (encoder := starter.ready or starter.encoder(self, text)):
            try:
                return encoder.engine.encode(text, False, encoder.specials(self, text))
            except DECLINED:
                pass
        return theirs(self, text)

    return encode_ordinary


def _encode_to_numpy(theirs: Method) -> Method:
    def encode_to_numpy(
        self: Encoding,
        text: Any,
        *,
        allowed_special: Any = NO_TOKENS,
        disallowed_special: Any = "all",
    ) -> Any:
        starter = self.__dict__.get(_STARTER)
        if starter and (encoder := starter.encoder(self, text)):
            with suppress(*DECLINED):
                specials = encoder.specials(self, text, allowed_special, disallowed_special)
                return encoder.array(text, specials)
        return theirs(
            self, text, allowed_special=allowed_special, disallowed_special=disallowed_special
        )

    return encode_to_numpy


def _encode_batch(theirs: Method) -> Method:
    def encode_batch(
        self: Encoding,
        text: Any,
        *,
        num_threads: Any = 8,
        allowed_special: Any = NO_TOKENS,
        disallowed_special: Any = "all",
    ) -> Any:
        if encoder := _batch_encoder(self, "encode", text, num_threads):
            with suppress(*DECLINED):
                return encoder.batch(self, text, num_threads, allowed_special, disallowed_special)
        rules = {"allowed_special": allowed_special, "disallowed_special": disallowed_special}
        return theirs(self, text, num_threads=num_threads, **rules)

    return encode_batch


def _encode_ordinary_batch(theirs: Method) -> Method:
    def encode_ordinary_batch(self: Encoding, text: Any, *, num_threads: Any = 8) -> Any:
        if encoder := _batch_encoder(self, "encode_ordinary", text, num_threads):
            with suppress(*DECLINED):
                return encoder.batch(self, text, num_threads)
        return theirs(self, text, num_threads=num_threads)

    return encode_ordinary_batch


_METHODS: dict[str, Callable[[Method], Method]] = {
    "encode": _encode,
    "encode_ordinary": _encode_ordinary,
    "encode_to_numpy": _encode_to_numpy,
    "encode_batch": _encode_batch,
    "encode_ordinary_batch": _encode_ordinary_batch,
}
_hooked: set[str] = set()


def _put_in(hooks: Hooks) -> None:
    _hooked.clear()
    changed = []
    for name, around in _METHODS.items():
        theirs: Any = vars(Encoding).get(name)
        if getattr(theirs, "__globals__", None) is not vars(core):
            continue  # this release lacks it, or the program has put its own in place
        if _parameters(theirs) == _parameters(around(theirs)):
            hooks.wrap(Encoding, name, around)
            _hooked.add(name)
        else:
            changed.append(name)
    if changed:
        warn(f"tiktoken runs {', '.join(changed)} without isotok, as the parameters have changed")


def _parameters(function: Method) -> list[tuple[object, ...]]:
    return [(p.name, p.kind, p.default) for p in signature(function).parameters.values()]


HOOKS = Hooks(_put_in, _METHODS)
