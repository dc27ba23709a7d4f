"""Notice every change to a `tokenizers.Tokenizer`, at no cost to the calls in between.

The library tells nobody of a change, and to serialize a pipeline takes far longer than a call. So
its few methods that change something are wrapped, and leave a note.
"""

from collections.abc import Callable
from functools import partial, wraps
from itertools import chain
from typing import Any
from weakref import WeakValueDictionary

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

STAGES = ("normalizer", "pre_tokenizer", "decoder", "post_processor")
PARTS = (*STAGES, "model", "model_options", "added")

_OWN_CLASSES = {
    "normalizer": (normalizers.Normalizer, normalizers.Sequence),
    "pre_tokenizer": (pre_tokenizers.PreTokenizer, pre_tokenizers.Sequence),
    "decoder": (decoders.Decoder, None),
    "post_processor": (processors.PostProcessor, processors.Sequence),
    "model_options": (models.Model, None),
}
_everyones: WeakValueDictionary[int, "Changes"] = WeakValueDictionary()


class Changes:
    """Those of one backend. A stamp is replaced after each change that may have touched its part.

    Whoever reads `latest` and the stamps first, and the parts after them, misses no change.
    """

    def __init__(self) -> None:
        self.latest = object()
        self.stamps = dict.fromkeys(PARTS, self.latest)
        # A token stays special if it ever was, though the backend shows only its last flags.
        self.once_special: set[str] = set()
        # What has last set truncation, padding and `encode_special_tokens`, if that is known.
        self.configured_by: object = None
        _everyones[id(self)] = self

    def note(self, *parts: str) -> None:
        stamp = object()
        self.stamps.update(dict.fromkeys(parts, stamp))
        self.latest = stamp


def changes_of(backend: Any) -> Changes:
    """They live in the backend's own dictionary, which its copies and pickles leave out."""
    own: dict[str, Changes] = vars(backend)
    return own.get("_isotok_changes") or own.setdefault("_isotok_changes", Changes())


def watch() -> None:
    for part, (kind, sequence) in _OWN_CLASSES.items():
        _after(kind, "__setattr__", partial(_shared_part_changed, part))
        if sequence:
            _after(sequence, "__setitem__", partial(_shared_part_changed, part))
    for name in ("enable_truncation", "no_truncation", "enable_padding", "no_padding"):
        _after(Tokenizer, name, _configured)
    for name in ("add_tokens", "add_special_tokens"):
        setattr(Tokenizer, name, _adding(getattr(Tokenizer, name)))
    for name in ("train", "train_from_iterator"):
        _after(Tokenizer, name, _trained)
    _after(Tokenizer, "__setattr__", _assigned)
    _after(Tokenizer, "__setstate__", _replaced)


def _after(kind: type, name: str, note: Callable[..., None]) -> None:
    method = getattr(kind, name)

    @wraps(method)
    def noting(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        finally:
            note(*arguments)

    setattr(kind, name, noting)


def _shared_part_changed(part: str, *_: Any) -> None:
    """A part does not know the backends that hold it."""
    for reference in _everyones.valuerefs():
        if changes := reference():
            changes.note(part)


def _configured(backend: Any, *_: Any) -> None:
    changes_of(backend).configured_by = None


def _assigned(backend: Any, name: str, _: Any) -> None:
    if name == "encode_special_tokens":
        _configured(backend)
    else:  # a part, or a method in place of the backend's own
        changes_of(backend).note(name)


def _trained(backend: Any, *_: Any) -> None:
    _shared_part_changed("model")
    changes_of(backend).note("added")


def _replaced(backend: Any, *_: Any) -> None:
    changes = changes_of(backend)
    changes.once_special, changes.configured_by = set(), None
    changes.note(*PARTS)


def _adding(method: Callable[..., int]) -> Callable[..., int]:
    @wraps(method)
    def adding(self: Any, /, tokens: Any) -> int:
        changes = changes_of(self)
        seen = chain(
            self.get_added_tokens_decoder().values(), tokens if type(tokens) is list else ()
        )
        changes.once_special |= {
            token.content for token in seen if getattr(token, "special", False)
        }
        try:
            return method(self, tokens)
        finally:
            changes.note("added")

    return adding
