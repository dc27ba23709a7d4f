"""Start an engine on a backend's parts.

Tables are found on disk by a digest of the parts' JSON. That leads to the same base which a
`Tokenizer` of this pipeline uses, or to the reason why there is none.
"""

from __future__ import annotations

import os
from hashlib import sha256
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from isotok import added
from isotok._kernel import Base, Machine, Tables
from isotok.importing import import_lock
from isotok.native import NativeEngine, bases, disk_cache
from isotok.runtime.engines import usable_cores
from isotok.source import Source
from isotok.tokenizers.original import Original
from isotok.tokenizers.parts import Parts, Refusal

if TYPE_CHECKING:
    from isotok.engine import Engine

_OFF = ("", "0", "f", "false", "n", "no", "off")  # as `tokenizers` reads its switch


class Pipeline:
    """All but the added tokens and the post-processor. `base` is None for the Python engine.

    Tokenizers share it, so it keeps the parts of none: a model can be changed in place.
    """

    def __init__(self, source: Source | None, base: Base | None) -> None:
        self.source, self._base = source, base

    def engine(self, parts: Parts, post_processor: bytes) -> Engine:
        origin, tokens, base = self.source or parts, parts.added, self._base
        if base is None:
            return _compiler().python_engine(origin, tokens, post_processor)  # type: ignore[no-any-return]

        def literal_base() -> Any:
            return _compiler().literal_base(origin, tokens)

        machine = Machine(base, _layer(post_processor), literal_base, _threads())
        machine = machine.with_added(added.table(tokens), literal_base)
        if machine.has_ambiguous_tokens():
            raise Refusal("the normalizer spells two added tokens alike, or one as nothing")
        return NativeEngine(machine, base, "")


_in_use: WeakValueDictionary[str, Pipeline] = WeakValueDictionary()


def pipeline_of(parts: Parts, original: Original | None, may_compile: bool) -> Pipeline | None:
    """None if it has no tables yet, and they may not be compiled."""
    source = original.source if original and original.outline == outline(parts) else None
    model = parts.model
    key = source.cache_key() if source else _key(model.digest, b"%d" % model.size, *_steps(parts))
    if pipeline := _in_use.get(key):
        return pipeline
    if source:
        base = _compiler().base_of_original(source)
    elif (base := _stored_base(key)) is None:
        if not may_compile:
            return None
        base = _compiled_base(parts, key)
    return _in_use.setdefault(key, Pipeline(source, base))


def outline(parts: Parts) -> str:
    """It leaves out Unigram's scores, whose last digit may change in each copy of a backend."""
    entries = map(parts.model.source.id_to_token, range(parts.model.size))
    return _key(ascii((parts.model.options, *entries)).encode(), *_steps(parts))


def _steps(parts: Parts) -> tuple[bytes, ...]:
    return parts.normalizer, parts.pre_tokenizer, parts.decoder


def _key(*contents: bytes) -> str:
    return sha256(b"\0".join(contents)).hexdigest()


def _stored_base(key: str) -> Base | None:
    if not (note := disk_cache.read(key)):
        return None
    if refusal := note.field("refusal"):
        raise Refusal(refusal.decode())
    return bases.stored(note.field("base_key").decode())


def _compiled_base(parts: Parts, key: str) -> Base:
    try:
        base, base_key = _compiler().base_of(parts)
    except Refusal as reason:
        disk_cache.keep(key, {"base_key": "", "refusal": str(reason)})
        raise
    disk_cache.keep(key, {"base_key": base_key, "refusal": ""})
    return base  # type: ignore[no-any-return]


def _layer(post_processor: bytes) -> Tables:
    """Without added tokens, so that it serves every tokenizer that has this post-processor."""
    key = _key(b"layer", post_processor)
    return disk_cache.read(key) or disk_cache.keep(key, _compiler().layer(post_processor))


def _compiler() -> Any:
    with import_lock:
        from isotok.tokenizers import compiling

    return compiling


def _threads() -> int:
    """As many as `tokenizers` would take."""
    if os.environ.get("TOKENIZERS_PARALLELISM", "true").lower() in _OFF:
        return 1
    asked = os.environ.get("RAYON_NUM_THREADS", "")
    return (asked.isdecimal() and int(asked)) or usable_cores()
