"""Frozen dataclasses that are quick to define.

`dataclass` writes and compiles six methods for each class, which takes most of a millisecond. A
first load defines a hundred such classes and uses each a few times, so these methods are generic.
"""

from collections.abc import Callable
from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, NoReturn, TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: _Class) -> _Class:
    """As `@dataclass(frozen=True)`, without `__post_init__` and fields that are keyword-only."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work one out
    listed = fields(dataclass(init=False, repr=False, eq=False)(cls))
    compared = attrgetter("__class__", *(each.name for each in listed if each.compare))

    def equals(self: object, other: object) -> Any:
        return compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    methods: dict[str, Callable[..., Any]] = {
        "__init__": _initializer(listed),
        "__eq__": equals,
        "__hash__": lambda self: hash(compared(self)),
        "__repr__": _spelled,
        "__setattr__": _refuse_change,
        "__delattr__": _refuse_change,
    }
    for name in methods.keys() - vars(cls).keys():
        setattr(cls, name, methods[name])
    return cls


def _initializer(listed: tuple[Field[Any], ...]) -> Callable[..., None]:
    names = [each.name for each in listed]

    def initialize(self: object, /, *given: Any, **named: Any) -> None:
        state = vars(self)
        state.update(zip(names, given, strict=False))
        for each in listed[len(given) :]:
            value = named.pop(each.name, each.default)
            if value is MISSING:
                if not callable(each.default_factory):
                    raise TypeError(f"{type(self).__name__} needs the argument {each.name!r}")
                value = each.default_factory()
            state[each.name] = value
        if named or len(given) > len(names):
            raise TypeError(f"{type(self).__name__} takes each of {names} once, and nothing else")

    return initialize


def _spelled(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _refuse_change(_self: object, name: str, *_value: object) -> NoReturn:
    raise FrozenInstanceError(f"cannot change the field {name!r}")
