"""Adopt each encoding that tiktoken makes, or hands out of its registry."""

from collections import UserDict
from collections.abc import Callable
from typing import Any

from tiktoken import Encoding, registry

from isotok.standin.patch import Undo
from isotok.standin.replacements import Method, Replacements
from isotok.tiktoken import hooks


def adopt_all() -> Undo:
    replacements, is_on, let_go = Replacements(), True, hooks.HOOKS.hold()

    def adopt(encoding: Any, afresh: bool = False) -> None:
        if is_on and isinstance(encoding, Encoding):  # others may hold on to our replacements
            hooks.adopt(encoding, afresh)

    def adopting(theirs: Method) -> Method:
        def construct(self: Encoding, /, *arguments: Any, **options: Any) -> None:
            theirs(self, *arguments, **options)
            adopt(self, afresh=True)

        return construct

    def undo() -> None:
        nonlocal is_on
        is_on = False
        replacements.restore()
        let_go()

    replacements.wrap(Encoding, "__init__", adopting)
    if hasattr(registry, "ENCODINGS"):
        replacements.put(registry, "ENCODINGS", _Registry(registry.ENCODINGS, adopt))
    return undo


class _Registry(UserDict[str, Any]):
    """A view of tiktoken's own. It also sees a `get_encoding` imported before the patch."""

    def __init__(self, encodings: dict[str, Any], handed_out: Callable[[Any], None]) -> None:
        self.data, self._handed_out = encodings, handed_out

    def __getitem__(self, name: str) -> Any:
        self._handed_out(encoding := self.data[name])
        return encoding

    def get(self, name: str, default: Any = None) -> Any:
        """tiktoken asks so when it pickles an encoding, which hands out nothing."""
        return self.data.get(name, default)
