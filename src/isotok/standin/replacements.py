"""Replace attributes of another library's classes and modules, and put them back."""

from collections.abc import Callable
from functools import update_wrapper
from inspect import getattr_static
from typing import Any

Method = Callable[..., Any]
_ABSENT = object()


class Replacements:
    def __init__(self) -> None:
        self._made: dict[tuple[object, str], tuple[object, object]] = {}
        self._first: dict[tuple[object, str], object] = {}

    def put(self, owner: object, name: str, ours: object) -> None:
        if (owner, name) not in self._made:
            self._made[owner, name] = vars(owner).get(name, _ABSENT), ours
            self._first.setdefault((owner, name), self._made[owner, name][0])
            setattr(owner, name, ours)

    def wrap(self, owner: type, name: str, around: Callable[[Method], Method]) -> None:
        """`around` gets the function behind a method of any kind, and gives a new function."""
        present = getattr_static(owner, name)
        is_bound_to_class = isinstance(present, staticmethod | classmethod)
        theirs = present.__func__ if is_bound_to_class else present
        ours = update_wrapper(
            around(theirs if name in vars(owner) else _inherited(owner, name)), theirs
        )
        # Pickled by this name, it is the library's own method in a process without isotok.
        ours.__module__, ours.__qualname__ = owner.__module__, f"{owner.__qualname__}.{name}"
        self.put(owner, name, type(present)(ours) if is_bound_to_class else ours)

    def theirs(self, owner: type, name: str) -> Any:
        """What `owner` itself had, before it was first replaced."""
        return self._first[owner, name]

    def is_ours(self, attribute: object) -> bool:
        return any(attribute is ours for _, ours in list(self._made.values()))

    def restore(self) -> None:
        """What another program has put over one of ours stays, and so ours stays under it."""
        while self._made:
            (owner, name), (theirs, ours) = self._made.popitem()
            if vars(owner).get(name) is not ours:
                continue
            if theirs is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, theirs)


def _inherited(owner: Any, name: str) -> Method:
    """It is looked up in each call, as Python would."""

    def inherited(self: Any, /, *arguments: Any, **options: Any) -> Any:
        return getattr(super(owner, self), name)(*arguments, **options)

    return inherited
