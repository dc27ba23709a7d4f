"""Start an engine on a backend's parts. With tables on disk, nothing is parsed or compiled.

Tables are found by a digest of the parts' JSON. That leads to the same base which a `Tokenizer` of
this pipeline uses, or to the reason why there is none.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from isotok import added
from isotok._kernel import Base, Machine, Tables
from isotok.errors import SpecError
from isotok.native import NativeEngine, bases, disk_cache
from isotok.runtime.engines import usable_cores
from isotok.source import Source
from isotok.transformers.original import Original
from isotok.transformers.parts import Parts, Refusal

if TYPE_CHECKING:
    from isotok.engine import Engine
    from isotok.spec import Spec

_NO_MODEL = b'{"type":"WordLevel","vocab":{"":0},"unk_token":""}'
_OFF = ("", "0", "f", "false", "n", "no", "off")  # as `tokenizers` reads its switch


class Pipeline:
    """All but the added tokens and the post-processor. `base` is None for the Python engine."""

    def __init__(self, base: Base | None, read_spec: Callable[[], Spec]) -> None:
        self._base, self._read_spec = base, read_spec

    def engine(self, tokens: list[dict[str, Any]], post_processor: bytes) -> Engine:
        if self._base is None:
            from isotok.reference import ReferenceEngine

            last = _read(_NO_MODEL, post_processor=post_processor).post_processor
            return ReferenceEngine(replace(self._spec_with(tokens), post_processor=last))
        literal_base = partial(self._literal_base, tokens)
        machine = Machine(self._base, _layer(post_processor), literal_base, _threads())
        machine = machine.with_added(added.table(tokens), literal_base)
        if machine.has_ambiguous_tokens():
            raise Refusal("the normalizer spells two added tokens alike, or one as nothing")
        return NativeEngine(machine, self._base, "")

    def _spec_with(self, tokens: list[dict[str, Any]]) -> Spec:
        from isotok.spec.added_tokens import AddedToken

        return replace(self._read_spec(), added_tokens=tuple(AddedToken(**t) for t in tokens))

    def _literal_base(self, tokens: list[dict[str, Any]]) -> Base:
        from isotok.compile.key import base_key

        spec = self._spec_with(tokens)
        return bases.of_spec(spec, base_key(spec, literal=True), literal=True)[0]


_in_use: WeakValueDictionary[str, Pipeline] = WeakValueDictionary()


def pipeline_of(parts: Parts, original: Original | None) -> Pipeline:
    if original and original.outline == outline(parts):
        key, start = original.source.cache_key(), partial(_of_source, original.source)
    else:
        key = _key(b"pipeline", parts.model.digest, b"%d" % parts.model.size, *_text_stages(parts))
        start = partial(_of_parts, parts, key)
    return _in_use.get(key) or _in_use.setdefault(key, start())


def outline(parts: Parts) -> str:
    """It leaves out Unigram's scores, whose last digit may change in each copy of a backend."""
    entries = map(parts.model.source.id_to_token, range(parts.model.size))
    return _key(ascii((parts.model.options, *entries)).encode(), *_text_stages(parts))


def document(model: bytes = _NO_MODEL, **stages: bytes) -> bytes:
    """A tokenizer.json of these parts."""
    members = (b'"%s":%s' % (name.encode(), part) for name, part in stages.items())
    return b'{%s,"model":%s}' % (b",".join(members), model)


def _text_stages(parts: Parts) -> tuple[bytes, ...]:
    return parts.normalizer, parts.pre_tokenizer, parts.decoder


def _key(*contents: bytes) -> str:
    return sha256(b"\0".join(contents)).hexdigest()


def _of_source(source: Source) -> Pipeline:
    from isotok.compile import LeftToPython, has_native_decoder
    from isotok.compile.key import base_key
    from isotok.loading.rules import load

    spec = load(source).spec
    try:
        base = bases.of_spec(spec, base_key(spec))[0] if has_native_decoder(spec) else None
    except LeftToPython:
        base = None
    return Pipeline(base, (lambda: load(source).spec) if base else (lambda: spec))


def _of_parts(parts: Parts, key: str) -> Pipeline:
    read_spec = partial(_spec_of, parts)
    if note := disk_cache.read(key):
        if refusal := note.field("refusal"):
            raise Refusal(refusal.decode())
        if base := bases.stored(note.field("base_key").decode()):
            return Pipeline(base, read_spec)
    try:
        base, base_key = _compiled(read_spec)
    except Refusal as reason:
        disk_cache.keep(key, {"base_key": "", "refusal": str(reason)})
        raise
    disk_cache.keep(key, {"base_key": base_key, "refusal": ""})
    return Pipeline(base, read_spec)


def _compiled(read_spec: Callable[[], Spec]) -> tuple[Base, str]:
    from isotok.compile import LeftToPython
    from isotok.compile.key import base_key
    from isotok.native.compiling import frugally

    with frugally():
        spec = read_spec()
        key = base_key(spec)
        try:
            base, python_stages = bases.of_spec(spec, key)
        except LeftToPython as reason:
            raise Refusal(f"the kernel cannot run it, as {reason}") from None
        del spec
    if python_stages:
        raise Refusal(f"the kernel cannot run {'; '.join(python_stages)}")
    return base, key


def _layer(post_processor: bytes) -> Tables:
    """Without added tokens, so that it serves every tokenizer that has this post-processor."""
    key = _key(b"layer", post_processor)
    if layer := disk_cache.read(key):
        return layer
    from isotok.compile import LeftToPython, compile_layer

    try:
        return disk_cache.keep(key, compile_layer(_read(_NO_MODEL, post_processor=post_processor)))
    except LeftToPython as reason:
        raise Refusal(f"the kernel cannot run it, as {reason}") from None


def _spec_of(parts: Parts) -> Spec:
    from isotok.spec.models import Unigram

    stages = parts.stages | {"post_processor": b"null"}
    spec = _read(parts.model.source.__getstate__(), **stages)
    model = spec.model
    if len(model.pieces if isinstance(model, Unigram) else model.vocab) != parts.model.size:
        raise Refusal("two entries of its vocabulary share an id")
    if isinstance(model, Unigram) and model.literals:
        # The backend has written the scores that it holds, not digits that it has yet to misread.
        return replace(spec, model=replace(model, scores=list(map(float, model.literals))))
    return spec


def _read(model: bytes, **stages: bytes) -> Spec:
    from isotok.spec.read import read_tokenizer

    try:
        return read_tokenizer(document(model, **stages), "backend_tokenizer").spec
    except SpecError as error:
        raise Refusal(str(error)) from None


def _threads() -> int:
    """As many as `tokenizers` would take."""
    if os.environ.get("TOKENIZERS_PARALLELISM", "true").lower() in _OFF:
        return 1
    asked = os.environ.get("RAYON_NUM_THREADS", "")
    return (asked.isdecimal() and int(asked)) or usable_cores()
