"""Adopt tokenizers of `transformers`, and put the hooks that they need into their classes."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from types import FunctionType
from typing import Any, Self

import tokenizers
from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from isotok import tokenizers as backends
from isotok.errors import warn
from isotok.importing import import_lock
from isotok.standin import DECLINED
from isotok.standin.hooks import Hooks
from isotok.standin.patch import Undo
from isotok.standin.replacements import Method, Replacements
from isotok.tokenizers import releases
from isotok.tokenizers.literal import LiteralCall, literally
from isotok.tokenizers.mirror import KEY, Mirror, Teller, mirror_of
from isotok.tokenizers.original import Original, refusal
from isotok.transformers.classes import backed_bases, has_backend

# These would ignore `literal`, as any option that they do not know.
_INNER = ("_encode_plus", "_batch_encode_plus")  # a public method has seen to all else
_TAKING_LITERAL = ("__call__", "encode", "tokenize", "apply_chat_template", *_INNER)
_DECODING = ("decode", "batch_decode", "convert_tokens_to_string")
_NOT_ENCODING = {*_DECODING, "apply_chat_template"}
_PASSED_ON = (*DECLINED, LookupError)


class Adoption:
    """In a tokenizer's own dictionary, it makes copies and pickles run on isotok as well.

    It holds no engine, so that a tokenizer's pickle and hash do not change with use. An `eager`
    tokenizer does not wait for demand. One that isotok can never run has None in its place, and
    refuses `literal`.
    """

    def __init__(self, name: str, eager: bool, original: Original | None = None) -> None:
        self.name, self.eager, self.original = name, eager, original
        self.tell = Teller(f"transformers runs the tokenizer of {name}")

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (type(self), self.name, self.eager, self.original)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def loaded(load: Callable[[], Any], eager: bool) -> Any:
    """The tokenizer that `load` gives, adopted. If `eager`, its engine is started."""
    with _following_backends():
        tok = adopt(load(), eager)
    if eager:
        engine_of(tok)
    return tok


def adopt(tok: Any, eager: bool, original: Original | None = None) -> Any:
    """Says why, if isotok can never run `tok`."""
    _serve(tok)
    obstacle = releases.obstacle()
    if obstacle is None and has_backend(type(tok)):
        vars(tok)[KEY] = Adoption(_name_of(tok), eager, original)
        _adopt_backend(tok)
    elif "engine" not in vars(tok):
        vars(tok)["engine"] = "transformers"
        reason = obstacle or f"{type(tok).__name__} is written in Python, without a backend"
        Adoption(_name_of(tok), eager).tell(reason)
    return tok


def adopt_new_tokenizers(eager: bool) -> Undo:
    let_go, let_backends_go = HOOKS.hold(), _backend_hooks().HOOKS.hold()
    constructors = Replacements()
    constructors.wrap(PreTrainedTokenizerBase, "from_pretrained", partial(_adopting_result, eager))
    constructors.wrap(PreTrainedTokenizerBase, "__init__", _adopting_constructed)
    constructors.wrap(PreTrainedTokenizerBase, "__setstate__", _adopting_copy)

    def undo() -> None:
        constructors.restore()
        let_backends_go()
        # `__call__` can have no tripwire. Without one in this, `literal` would go unnoticed.
        if all(hasattr(tok, "_encode_plus") for tok in HOOKS.adopted()):
            let_go()

    return undo


def engine_of(tok: Any) -> str:
    if not has_backend(type(tok)):
        return "transformers"
    backend = tok.backend_tokenizer
    if adoption := vars(tok).get(KEY):
        HOOKS.install()
        _adopt_backend(tok)
        if type(backend) is not tokenizers.Tokenizer or "encode_batch" in vars(backend):
            adoption.tell("its backend does not encode as a `tokenizers.Tokenizer`")
            return "transformers"
    return "native" if backends.engine_of(backend) == "native" else "transformers"


def _serve(tok: Any) -> None:
    vars(tok).setdefault(KEY, None)
    HOOKS.serve(tok)
    _cover(type(tok))


def _name_of(tok: Any) -> str:
    return vars(tok).get("name_or_path") or type(tok).__name__


@cache
def _backend_hooks() -> Any:
    """Only to be imported where there is no obstacle."""
    with import_lock:
        from isotok.tokenizers import hooks

    return hooks


def _following_backends() -> AbstractContextManager[None]:
    return nullcontext() if releases.obstacle() else _backend_hooks().adopting()


def _adopt_backend(tok: Any) -> Mirror | None:
    """A tokenizer can be given another backend at any time."""
    adoption, backend = tok.__dict__[KEY], getattr(tok, "backend_tokenizer", None)
    if type(backend) is not tokenizers.Tokenizer:
        return None
    hooks = _backend_hooks()
    hooks.HOOKS.install()
    mirror: Mirror = backend.__dict__.get(KEY) or hooks.adopt(backend)
    if mirror.tell is not adoption.tell:
        _serve(tok)  # a class with a `__setstate__` of its own gets here unannounced
        mirror.tell = adoption.tell
        if adoption.original:
            mirror.run_in_its_place(adoption.original)
        if adoption.eager:
            mirror.insist()
    return mirror


def _unpickled(kind: type[Adoption], name: str, eager: bool, original: Original | None) -> Any:
    HOOKS.install()  # for `__setstate__`, which comes next
    for backed in backed_bases():
        _cover(backed)  # in case the class has its own
    if obstacle := releases.obstacle():
        if original:
            raise refusal(original.source, obstacle)
        warn(f"transformers runs an unpickled tokenizer, not isotok: {obstacle}")
        return None
    return kind(name, eager, original)


def _adopting_result(eager: bool, theirs: Method) -> Method:
    def from_pretrained(cls: type, /, *arguments: Any, **options: Any) -> Any:
        return loaded(partial(theirs, cls, *arguments, **options), eager)

    return from_pretrained


def _adopting_constructed(theirs: Method) -> Method:
    def initialize(self: Any, /, *arguments: Any, **options: Any) -> None:
        theirs(self, *arguments, **options)
        if has_backend(type(self)):
            adopt(self, eager=False)
        else:
            _serve(self)  # without a warning, as it may only be a step in loading another

    return initialize


def _adopting_copy(theirs: Method) -> Method:
    """A shallow copy is left out, as it shares its backend with a tokenizer that did not ask."""

    def set_state(self: Any, /, state: Any) -> None:
        theirs(self, state)
        if KEY not in vars(self) and mirror_of(getattr(self, "backend_tokenizer", None)):
            adopt(self, eager=False)

    return set_state


def _set_state(self: Any, state: Any) -> None:
    """That of a copy, or of a pickle."""
    getattr(super(PreTrainedTokenizerBase, self), "__setstate__", vars(self).update)(state)
    if KEY in vars(self):
        _serve(self)
    if vars(self).get(KEY):
        _adopt_backend(self)


def _adopting_trained(theirs: Method) -> Method:
    def train_new_from_iterator(self: Any, /, *arguments: Any, **options: Any) -> Any:
        train, adoption = partial(theirs, self, *arguments, **options), vars(self).get(KEY)
        return loaded(train, adoption.eager) if adoption else train()

    return train_new_from_iterator


def _hook(name: str, shortcut: Method | None, theirs: Method) -> Method:
    def method(self: Any, /, *arguments: Any, **options: Any) -> Any:
        if shortcut and (own := self.__dict__).get(KEY):
            try:
                return shortcut(self, own, arguments, options)
            except _PASSED_ON:
                pass
        if is_inner and "literal" not in options:
            return theirs(self, *arguments, **options)
        return _the_long_way(name, theirs, self, arguments, options)

    is_inner = name in _INNER
    method.theirs = theirs  # type: ignore[attr-defined]
    return method


def _the_long_way(
    name: str, theirs: Method, tok: Any, arguments: Sequence[Any], options: Any
) -> Any:
    own = tok.__dict__
    if KEY not in own:
        return theirs(tok, *arguments, **options)
    mirror = _adopt_backend(tok) if own[KEY] else None
    if ("literal" in options or "tokenizer_kwargs" in options) and _takes_literal(options):
        with literally(_literal_call(name, tok, arguments, options)):
            return _the_long_way(name, theirs, tok, arguments, options)
    if mirror is None or name in _NOT_ENCODING:
        return theirs(tok, *arguments, **options)
    with mirror.settings_lock:  # or a thread could encode with the lengths of another
        return theirs(tok, *arguments, **options)


def _takes_literal(options: dict[str, Any]) -> bool:
    """Take it out of the options, and say whether it was asked for."""
    is_literal = options.pop("literal", False)
    if (inner := options.get("tokenizer_kwargs")) and "literal" in inner:
        options["tokenizer_kwargs"] = inner = dict(inner)
        is_literal = inner.pop("literal") or is_literal
    return bool(is_literal)


def _literal_call(name: str, tok: Any, arguments: Sequence[Any], options: Any) -> LiteralCall:
    if name != "apply_chat_template":
        marker, given = getattr(tok, "fill_token", None), (*arguments, *options.values())
        if marker and any(str(marker) in text for text in given if isinstance(text, str)):
            raise ValueError(f"literal=True cannot keep transformers from infilling at {marker}")
        return LiteralCall()
    with import_lock:
        from isotok.transformers.chats import literal_chat

    return literal_chat(tok, arguments, options)


class _EngineName:
    """`tok.engine`. Unlike a property, it gives way to an attribute that a program sets."""

    def __get__(self, tok: Any, kind: type | None = None) -> str:
        return "transformers" if tok is None else engine_of(tok)


def _cover(kind: type) -> None:
    """Wrap each method in the class that defines it, so that overriding works as it did."""
    with import_lock:
        for owner in kind.__mro__:
            for name in (*_TAKING_LITERAL, *_DECODING):
                theirs = vars(owner).get(name)
                if isinstance(theirs, FunctionType) and not HOOKS.is_ours(theirs):
                    shortcut = _shortcut_for(owner, name)
                    if shortcut or name in _TAKING_LITERAL:
                        HOOKS.wrap(owner, name, partial(_hook, name, shortcut))
            if "train_new_from_iterator" in vars(owner):
                HOOKS.wrap(owner, "train_new_from_iterator", _adopting_trained)


def _shortcut_for(owner: type, name: str) -> Method | None:
    if releases.obstacle():
        return None
    with import_lock:
        from isotok.transformers.shortcuts import shortcut_for

    return shortcut_for(owner, name)


def _put_in(hooks: Hooks) -> None:
    hooks.put(PreTrainedTokenizerBase, "engine", _EngineName())
    if not hasattr(PreTrainedTokenizerBase, "__setstate__"):
        hooks.put(PreTrainedTokenizerBase, "__setstate__", _set_state)
    for tok in hooks.adopted():
        _cover(type(tok))
        if vars(tok).get(KEY) and vars(tok).get("engine") in ("native", "transformers"):
            del vars(tok)["engine"]


def _keep_engine_names() -> None:
    """Until its next use installs the hooks again, a tokenizer holds the name itself."""
    for tok in HOOKS.adopted():
        if vars(tok).get(KEY):
            mirror = mirror_of(tok.backend_tokenizer)
            vars(tok).setdefault(
                "engine", "native" if mirror and not mirror.refusal else "transformers"
            )


HOOKS = Hooks(_put_in, [*_TAKING_LITERAL, *_DECODING, "add_tokens"], _keep_engine_names)
