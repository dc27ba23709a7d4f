"""Adopt backends, and put the hooks that they need into the library."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tokenizers import Tokenizer

from isotok.standin.hooks import Hooks
from isotok.standin.patch import Undo
from isotok.standin.replacements import Method, Replacements
from isotok.tokenizers import encodings, methods, watching
from isotok.tokenizers.mirror import KEY, Mirror, all_mirrors
from isotok.tokenizers.parts import PARTS

_LOADERS = ("from_str", "from_file", "from_buffer", "from_pretrained")
_is_adopting = ContextVar("is_adopting", default=False)


def adopt(backend: Any) -> Mirror:
    own: dict[str, Mirror] = vars(backend)
    if KEY not in own:
        own.setdefault(KEY, Mirror(backend, HOOKS))
        HOOKS.serve(backend)
    return own[KEY]


@contextmanager
def adopting() -> Iterator[None]:
    """Each backend that is changed in here is adopted before that, so that its history is whole."""
    HOOKS.install()
    outer = _is_adopting.set(True)
    try:
        yield
    finally:
        _is_adopting.reset(outer)


def adopt_new_backends() -> Undo:
    release, constructors = HOOKS.hold(), Replacements()
    for name in _LOADERS:
        constructors.wrap(Tokenizer, name, _adopting_result)
    constructors.put(Tokenizer, "__init__", _adopt_constructed)
    constructors.wrap(Tokenizer, "__setstate__", _adopting_copy)

    def undo() -> None:
        constructors.restore()
        release()

    return undo


def _adopting_result(theirs: Method) -> Method:
    def load(*arguments: Any, **options: Any) -> Any:
        backend = theirs(*arguments, **options)
        adopt(backend)
        return backend

    return load


def _adopting_copy(theirs: Method) -> Method:
    def set_state(backend: Any, /, state: Any) -> None:
        theirs(backend, state)
        adopt(backend)

    return set_state


def _adopt_constructed(backend: Any, /, *_: Any, **__: Any) -> None:
    adopt(backend)


def _mirror_for(backend: Any) -> Mirror | None:
    return adopt(backend) if _is_adopting.get() else backend.__dict__.get(KEY)


def _put_in(hooks: Hooks) -> None:
    watching.watch(hooks, _mirror_for)
    methods.stand_in(hooks)
    encodings.admit(hooks)


def _forget_all() -> None:
    """Without the hooks, a change would go unseen."""
    for mirror in all_mirrors():
        mirror.note_change(*PARTS)


_ENTRANCES = (*methods.HOOKS, "add_tokens", "add_special_tokens", "post_process")
HOOKS = Hooks(_put_in, _ENTRANCES, _forget_all)
