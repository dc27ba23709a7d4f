"""From a backend's parts to a Spec, and to tables. A load with tables on disk never gets here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from isotok._kernel import Base
from isotok.compile import LeftToPython, compile_layer, has_native_decoder
from isotok.compile.key import base_key
from isotok.errors import SpecError
from isotok.loading.rules import load
from isotok.memory import frugally
from isotok.native import bases
from isotok.reference import ReferenceEngine
from isotok.source import Source
from isotok.spec import Spec
from isotok.spec.added_tokens import AddedToken
from isotok.spec.models import Unigram
from isotok.spec.read import read_tokenizer
from isotok.tokenizers.parts import Parts, Refusal, document


def spec_of(origin: Parts | Source) -> Spec:
    """Its added tokens and its post-processor are of no account."""
    if isinstance(origin, Source):
        return load(origin).spec
    stages = origin.stages | {"post_processor": b"null"}
    spec = _read(document(origin.model.source.__getstate__(), **stages))
    model = spec.model
    if len(model.pieces if isinstance(model, Unigram) else model.vocab) != origin.model.size:
        raise Refusal("two entries of its vocabulary share an id")
    if isinstance(model, Unigram) and model.literals:
        # The backend has written the scores that it holds, not digits that it has yet to misread.
        return replace(spec, model=replace(model, scores=list(map(float, model.literals))))
    return spec


def base_of(parts: Parts) -> tuple[Base, str]:
    """Also gives the key under which it is kept."""
    with frugally(), _in_the_kernel():
        spec = spec_of(parts)
        key = base_key(spec)
        base, python_stages = bases.of_spec(spec, key)
        del spec
    if python_stages:
        raise Refusal(f"the kernel cannot run {'; '.join(python_stages)}")
    return base, key


def base_of_original(source: Source) -> Base | None:
    """None if only the Python engine can run it. No backend could, so it is never refused."""
    spec = spec_of(source)
    try:
        return bases.of_spec(spec, base_key(spec))[0] if has_native_decoder(spec) else None
    except LeftToPython:
        return None


def literal_base(origin: Parts | Source, tokens: list[dict[str, Any]]) -> Base:
    spec = _with_tokens(spec_of(origin), tokens)
    return bases.of_spec(spec, base_key(spec, literal=True), literal=True)[0]


def layer(post_processor: bytes) -> dict[str, Any]:
    with _in_the_kernel():
        return compile_layer(_read(document(post_processor=post_processor)))


def python_engine(
    origin: Parts | Source, tokens: list[dict[str, Any]], post_processor: bytes
) -> ReferenceEngine:
    last = _read(document(post_processor=post_processor)).post_processor
    return ReferenceEngine(replace(_with_tokens(spec_of(origin), tokens), post_processor=last))


def _with_tokens(spec: Spec, tokens: list[dict[str, Any]]) -> Spec:
    return replace(spec, added_tokens=tuple(AddedToken(**token) for token in tokens))


def _read(data: bytes) -> Spec:
    try:
        return read_tokenizer(data, "backend_tokenizer").spec
    except SpecError as error:
        raise Refusal(str(error)) from None


@contextmanager
def _in_the_kernel() -> Iterator[None]:
    try:
        yield
    except LeftToPython as reason:
        raise Refusal(f"the kernel cannot run it, as {reason}") from None
