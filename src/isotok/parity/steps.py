"""A pipeline's stages as flat lists of steps, each with its place in a tokenizer.json."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any, NamedTuple

from isotok.spec import Spec, pre_tokenizers
from isotok.spec.patterns import Pattern
from isotok.spec.patterns.builtin import BYTE_LEVEL
from isotok.spec.problems import below

_TABLES = (
    *("vocab", "merges", "pieces", "scores", "literals", "reserved"),
    *("precompiled_charsmap", "kept"),
)


class Step(NamedTuple):
    pointer: str
    component: Any

    @property
    def name(self) -> str:
        return type(self.component).__name__

    @property
    def pattern(self) -> Pattern | None:
        if isinstance(self.component, pre_tokenizers.ByteLevel) and self.component.use_regex:
            return BYTE_LEVEL
        return getattr(self.component, "pattern", None)


def steps(spec: Spec, *roles: str) -> list[Step]:
    """The steps of roles such as "normalizer", in order, with Sequences opened."""
    return [step for role in roles for step in _opened(getattr(spec, role), f"/{role}")]


def _opened(component: Any, pointer: str) -> Iterator[Step]:
    if type(component).__name__ == "Sequence":
        key = fields(component)[0].name
        for index, member in enumerate(getattr(component, key)):
            yield from _opened(member, below(pointer, key, index))
    elif component is not None:
        yield Step(pointer, component)


def with_step(spec: Spec, pointer: str, component: Any) -> Spec:
    """`spec` with `component` in place of the step at `pointer`. None removes the step."""

    def changed(old: Any, path: list[str]) -> Any:
        if not path:
            return component
        key, index, *rest = path
        members = list(getattr(old, key))
        members[int(index)] = changed(members[int(index)], rest)
        return type(old)(tuple(member for member in members if member is not None))

    _, role, *path = pointer.split("/")
    return replace(spec, **{role: changed(getattr(spec, role), path)})


def options_of(component: Any) -> dict[str, Any]:
    """A component's fields, without its tables."""
    names = [field.name for field in fields(component) if field.name not in _TABLES]
    return {name: getattr(component, name) for name in names}
