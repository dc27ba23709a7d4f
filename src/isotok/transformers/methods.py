"""Put a method in front of one that a class of `transformers` has."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

NEEDS_ISOTOK = "literal=True needs isotok, but transformers runs this call"


def present(kind: Any, name: str) -> Callable[..., Any]:
    """What `kind` does now. An inherited method is looked up in each call, as Python would."""
    method: Callable[..., Any] = getattr(kind, name)
    if name in vars(kind):
        return method

    @wraps(method)
    def inherited(self: Any, /, *arguments: Any, **options: Any) -> Any:
        return getattr(super(kind, self), name)(*arguments, **options)

    return inherited


@cache
def refuse_literal(kind: type) -> None:
    """For a class that the hooks do not reach. It would ignore `literal`, as any unknown option."""
    for name in ("__call__", "encode", "tokenize"):
        if name in dir(kind):
            setattr(kind, name, _refusing_literal(present(kind, name)))


def _refusing_literal(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def refusing(self: Any, /, *arguments: Any, **options: Any) -> Any:
        if options.get("literal") and getattr(self, "engine", None) == "transformers":
            raise ValueError(NEEDS_ISOTOK)
        return method(self, *arguments, **options)

    return refusing
