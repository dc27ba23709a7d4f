"""A name for the base tables of a Spec, under which tokenizers share them."""

import marshal
from collections.abc import Mapping, Sequence, Set
from dataclasses import fields, is_dataclass, replace
from hashlib import sha256
from typing import Any

from isotok.spec import Spec
from isotok.spec.models import BPE, Merges
from isotok.spec.packed import PackedVocab

STABLE_MARSHAL = 2  # later versions of that format differ with the identity of objects


def base_key(spec: Spec, literal: bool = False) -> str:
    """It covers all that `compile_base` reads."""
    hidden = sorted(token.id for token in spec.added_tokens if token.special) if literal else None
    parts = (spec.model, spec.normalizer, spec.pre_tokenizer, spec.decoder, hidden)
    return sha256(marshal.dumps(_plain(parts), STABLE_MARSHAL)).hexdigest()


def _fields(value: Any) -> list[Any]:
    compared = (getattr(value, field.name) for field in fields(value) if field.compare)
    return [type(value).__qualname__, *map(_plain, compared)]


def _plain(value: Any) -> Any:
    if isinstance(value, BPE):  # its merges are quicker to hash as ids
        return [_fields(replace(value, merges=Merges((), ()))), *value.merge_ids]
    if is_dataclass(value):
        return _fields(value)
    if isinstance(value, Set):
        return sorted(value)
    if isinstance(value, PackedVocab):
        return [value.data, value.bounds, value.ids]
    if isinstance(value, Mapping):
        return value if type(value) is dict else dict(value)
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        is_flat = bool(value) and isinstance(value[0], str | float)
        return list(value) if is_flat else [_plain(item) for item in value]
    return value
