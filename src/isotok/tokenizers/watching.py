"""Notice every change to an adopted backend, at no cost to the calls in between.

The library tells nobody of a change, and to serialize a pipeline takes far longer than a call. So
its few methods that change something are wrapped, and leave a note in the mirror.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from tokenizers import (
    AddedToken,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)

from isotok.standin.replacements import Method, Replacements
from isotok.tokenizers.history import History
from isotok.tokenizers.mirror import Mirror, all_mirrors, mirror_of
from isotok.tokenizers.parts import PARTS

_OWN_CLASSES = {
    "normalizer": (normalizers.Normalizer, normalizers.Sequence),
    "pre_tokenizer": (pre_tokenizers.PreTokenizer, pre_tokenizers.Sequence),
    "decoder": (decoders.Decoder, decoders.Sequence),
    "post_processor": (processors.PostProcessor, processors.Sequence),
    "model_options": (models.Model, None),
}


def watch(hooks: Replacements, mirror_for: Callable[[Any], Mirror | None]) -> None:
    """`mirror_for` is asked before each change to a backend."""
    for part, (kind, sequence) in _OWN_CLASSES.items():
        hooks.wrap(kind, "__setattr__", partial(_changing_a_part, part))
        if sequence and hasattr(sequence, "__setitem__"):
            hooks.wrap(sequence, "__setitem__", partial(_changing_a_part, part))
    for name, note in _NOTES.items():
        hooks.wrap(Tokenizer, name, partial(_changing_a_backend, mirror_for, note))
    for name in ("train", "train_from_iterator"):
        hooks.wrap(Tokenizer, name, _training)


def _changing_a_part(part: str, theirs: Method) -> Method:
    def method(self: Any, /, *arguments: Any) -> Any:
        try:
            return theirs(self, *arguments)
        finally:
            _note_everywhere(part)

    return method


def _note_everywhere(part: str) -> None:
    """A part does not know the backends that hold it."""
    for mirror in all_mirrors():
        mirror.note_change(part)


def _changing_a_backend(
    mirror_for: Callable[[Any], Mirror | None], note: Callable[..., None], theirs: Method
) -> Method:
    def method(self: Any, /, *arguments: Any, **options: Any) -> Any:
        mirror = mirror_for(self)
        result = theirs(self, *arguments, **options)
        if mirror:
            note(mirror, self, *arguments, *options.values())
        return result

    return method


def _training(theirs: Method) -> Method:
    def method(self: Any, /, *arguments: Any, **options: Any) -> Any:
        try:
            return theirs(self, *arguments, **options)
        finally:
            _note_everywhere("model")  # an adopted backend may share it with one that is not
            if mirror := mirror_of(self):
                _added(True, mirror, self)

    return method


def _configured(mirror: Mirror, *_: Any) -> None:
    mirror.note_change()


def _assigned(mirror: Mirror, backend: Any, name: str, _: Any) -> None:
    mirror.note_change(*{name}.intersection(PARTS))


def _added(special: bool, mirror: Mirror, backend: Any, tokens: Any = (), *_: Any) -> None:
    given = tokens if isinstance(tokens, list) else ()
    spelled = [AddedToken(t, special=special) if isinstance(t, str) else t for t in given]
    mirror.history.note_added(backend, [t for t in spelled if isinstance(t, AddedToken)])
    mirror.note_change("added")


def _replaced(mirror: Mirror, backend: Any, *_: Any) -> None:
    mirror.history = History(backend)
    mirror.note_change(*PARTS)


_NOTES: dict[str, Callable[..., None]] = {
    **dict.fromkeys(("enable_truncation", "no_truncation"), _configured),
    **dict.fromkeys(("enable_padding", "no_padding"), _configured),
    "add_tokens": partial(_added, False),
    "add_special_tokens": partial(_added, True),
    "__setattr__": _assigned,
    "__setstate__": _replaced,
}
