"""The engine that does what a backend would do, and follows its changes.

Nothing here takes a lock, so a fork is safe at any moment. Threads that find the same change may
each build an engine, and either will do. Nothing holds on to the backend, which holds its twin.
"""

from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import product
from types import FunctionType
from typing import Any

from tokenizers import Encoding, Tokenizer
from transformers import TokenizersBackend

from isotok.request import SKIP_SPECIAL
from isotok.source import Source
from isotok.transformers import parts as backend_parts
from isotok.transformers.changes import PARTS, Changes, changes_of
from isotok.transformers.engines import outline, pipeline_of
from isotok.transformers.original import Original
from isotok.transformers.parts import Parts, Refusal, document

_MOST_VIEWS = 8


class View:
    """One state of a backend. It never changes, but for what it remembers."""

    def __init__(self, parts: Parts, original: Original | None, changes: Changes) -> None:
        self.parts, self.changes = parts, changes
        self._pipeline = pipeline_of(parts, original)
        self.engine = self._pipeline.engine(parts, parts.post_processor)
        self.is_bpe = type(parts.model.source).__name__ == "BPE"
        framing = framing_backend(parts.post_processor)
        self.n_sequences = _sequence_counts(framing)
        self.miscounts_template = parts.template_room != framing.num_special_tokens_to_add(False)
        self.has_ignored_clean_up = False
        self.plans: dict[Any, Any] = {}  # for `plans`

    @cached_property
    def bare_engine(self) -> Any:
        """Without the post-processor."""
        return self._pipeline.engine(self.parts, b"null")


def framing_backend(post_processor: bytes) -> Any:
    """One that is only good for `post_process`."""
    return Tokenizer.from_buffer(document(post_processor=post_processor))


def _sequence_counts(framing: Any) -> dict[tuple[bool, bool], int]:
    """By `add_special_tokens`, and by whether there is a pair."""
    process = framing.post_process
    return {
        (template, pair): process(Encoding(), Encoding() if pair else None, template).n_sequences
        for template, pair in product((False, True), repeat=2)
    }


class Twin:
    """What the stamps were when `parts` were read, and the view or the refusal that came of it."""

    def __init__(self, changes: Changes) -> None:
        self.changes, self.latest, self.stamps = changes, changes.latest, changes.stamps.copy()
        self.parts: Parts | None = None
        self.view: View | None = None
        self.refusal = ""
        # Some classes swap stages back and forth in each call, as for a source and a target text.
        self.views: dict[tuple[object, ...], View] = {}


def view_of(tok: Any) -> View | None:
    """None if `transformers` has to do the work. `tok` has a mark."""
    backend, kind = tok._tokenizer, tok.__class__
    if type(backend) is not Tokenizer or "encode_batch" in (own := backend.__dict__):
        refusal = "its backend does not encode as a `tokenizers.Tokenizer`"
    elif not (refusal := class_refusal(kind)):
        twin: Twin | None = own.get("_isotok_twin")
        if twin is None or twin.latest is not twin.changes.latest:
            twin = own["_isotok_twin"] = _caught_up(backend, twin, tok._isotok.original)
        if twin.view:
            return twin.view
        refusal = twin.refusal
    tok._isotok.tell(tok, refusal)
    return None


def bound(source: Source, backend: Any) -> Original:
    """`source`, to run in the place of `backend` until its pipeline is changed."""
    return Original(source, outline(backend_parts.read(backend, (), None, PARTS)))


def _caught_up(backend: Any, earlier: Twin | None, original: Original | None) -> Twin:
    twin = Twin(changes_of(backend))
    before = earlier.parts if earlier else None
    touched = {p for p in PARTS if not earlier or twin.stamps[p] is not earlier.stamps[p]}
    try:
        twin.parts = parts = backend_parts.read(backend, twin.changes.once_special, before, touched)
        if earlier and before and _has_same_tokens(before, parts):
            twin.views = dict(list(earlier.views.items())[-_MOST_VIEWS:])
        key = (*parts.stages.values(), parts.template_room)
        view = twin.views.pop(key, None) or View(parts, original, twin.changes)
        twin.views[key] = view
        if touched - {"post_processor"} or not (earlier and earlier.view):
            _check_added_tokens(backend, view)
        twin.view = view
    except Refusal as refusal:
        twin.refusal = str(refusal)
    return twin


def _has_same_tokens(one: Parts, other: Parts) -> bool:
    return one.model is other.model and (one.added is other.added or one.added == other.added)


def _check_added_tokens(backend: Any, view: View) -> None:
    """A backend that was changed can be in a state that no file would load as."""
    for token in view.parts.added:
        if view.parts.model.source.token_to_id(token["content"]) not in (None, token["id"]):
            raise Refusal(f"its model has another id for the added token {token['content']!r}")
        if backend.id_to_token(token["id"]) != view.engine.token(token["id"]):
            raise Refusal(
                f"the backend still spells the added token {token['content']!r} by earlier rules; "
                "assign its normalizer again to renew that"
            )
    ids = [token["id"] for token in view.parts.added]
    with suppress(ValueError):  # where the backend's decoder would panic
        if view.engine.decode(ids, SKIP_SPECIAL) != Tokenizer.decode(backend, ids, True):
            raise Refusal("the backend skips other special tokens than those that it lists")


@lru_cache(maxsize=64)
def class_refusal(kind: Any) -> str:
    """Empty if all its encoding ends in the `_encode_plus` of `TokenizersBackend`."""
    for parent in kind.__mro__[: kind.__mro__.index(TokenizersBackend)]:
        own = vars(parent)
        if (
            ("_encode_plus" in own and "_encode_plus" not in _names_in(own["_encode_plus"]))
            or own.keys() & {"_convert_encoding", "set_truncation_and_padding"}
            or any("encode_batch" in _names_in(member) for member in own.values())
        ):
            return f"{parent.__name__} encodes in a way of its own"
    return ""


def _names_in(member: object) -> tuple[str, ...]:
    """The attributes and globals that a method uses."""
    return member.__code__.co_names if isinstance(member, FunctionType) else ()
