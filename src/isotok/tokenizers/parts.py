"""What a backend is made of at one moment, as plain values."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module
from typing import Any

from isotok import limits

STAGES = ("normalizer", "pre_tokenizer", "decoder", "post_processor")
PARTS = (*STAGES, "model", "model_options", "added")

_MODEL_OPTIONS = (
    *("unk_token", "continuing_subword_prefix", "end_of_word_suffix", "max_input_chars_per_word"),
    *("dropout", "fuse_unk", "byte_fallback", "ignore_merges", "alpha"),
)
_NO_MODEL = b'{"type":"WordLevel","vocab":{"":0},"unk_token":""}'


class Refusal(Exception):
    """isotok cannot run the backend as it is now. The message says why."""


@dataclass(frozen=True)
class Model:
    """`source` can give the JSON again, which is too large to keep."""

    source: Any
    digest: bytes
    size: int
    options: dict[str, Any]


@dataclass(frozen=True)
class Parts:
    """Each stage is its JSON."""

    model: Model
    added: list[dict[str, Any]]
    # What truncation leaves for the template of one text. Assigning to its `single` keeps the old.
    template_room: int
    normalizer: bytes
    pre_tokenizer: bytes
    decoder: bytes
    post_processor: bytes

    @property
    def stages(self) -> dict[str, bytes]:
        return {name: getattr(self, name) for name in STAGES}


def document(model: bytes = _NO_MODEL, **stages: bytes) -> bytes:
    """A tokenizer.json of these parts."""
    members = (b'"%s":%s' % (name.encode(), part) for name, part in stages.items())
    return b'{%s,"model":%s}' % (b",".join(members), model)


def with_stages(**stages: bytes) -> Any:
    """A backend that has no use but to run these. No patch adopts it."""
    backend = import_module("tokenizers").Tokenizer.from_buffer(document(**stages))
    vars(backend).clear()
    return backend


def read(
    backend: Any,
    amend: Callable[[list[dict[str, Any]]], None] | None = None,
    earlier: Parts | None = None,
    touched: Container[str] = PARTS,
) -> Parts:
    """What has not been `touched` is taken over from `earlier`. `amend` gets the added tokens."""
    stages = {
        name: stage_json(backend, name)
        if not earlier or name in touched
        else getattr(earlier, name)
        for name in STAGES
    }
    model = earlier.model if earlier and "model" not in touched else None
    if model and "model_options" in touched and model.options != _options(model.source):
        model = None
    added = earlier.added if earlier and "added" not in touched else _added(backend, amend)
    room = backend.num_special_tokens_to_add(False)
    return Parts(model or _model(backend), added, room, **stages)


def stage_json(backend: Any, name: str) -> bytes:
    part = getattr(backend, name)
    try:
        return b"null" if part is None else bytes(part.__getstate__())
    except Exception:  # the library raises no narrower type
        raise Refusal(f"its {name} has a step that is written in Python") from None


def _options(model: Any) -> dict[str, Any]:
    return {name: getattr(model, name, None) for name in _MODEL_OPTIONS}


def _model(backend: Any) -> Model:
    model = backend.model
    options = _options(model)
    if options["dropout"] or options["alpha"]:
        raise Refusal("its model draws tokens at random")
    size = backend.get_vocab_size(with_added_tokens=False)
    return Model(model, sha256(model.__getstate__()).digest(), size, options)


def _added(
    backend: Any, amend: Callable[[list[dict[str, Any]]], None] | None
) -> list[dict[str, Any]]:
    tokens = []
    for token_id, token in sorted(backend.get_added_tokens_decoder().items()):
        fields = token.__getstate__()
        if token_id > limits.LARGEST_ID or len(fields["content"]) > limits.TOKEN_CHARACTERS:
            raise Refusal(f"the added token {token_id} is past the limits of ids or of length")
        tokens.append({"id": token_id, **fields})
    if amend:
        amend(tokens)
    return tokens
