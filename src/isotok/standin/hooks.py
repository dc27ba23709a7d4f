"""The methods that a library's classes have for the sake of adopted tokenizers."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from inspect import Signature, signature
from types import MethodType
from typing import Any
from weakref import WeakValueDictionary

from isotok.importing import import_lock
from isotok.standin.replacements import Replacements


class Hooks(Replacements):
    """`put_in` makes the replacements. `entrances` name the methods by which a tokenizer is used.

    When the hooks are lifted, each adopted tokenizer gets a tripwire in place of those methods, in
    its own dictionary. So it stays on isotok: its next use installs the hooks again.
    """

    def __init__(
        self,
        put_in: Callable[["Hooks"], None],
        entrances: Iterable[str],
        before_lifting: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__()
        self.are_installed = self._were_installed = False
        self._holders, self._before_lifting = 0, before_lifting
        self._put_in, self._entrances = put_in, (*entrances, "__reduce_ex__")  # copies, too
        self._adopted: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def install(self) -> None:
        if self.are_installed:
            return
        with import_lock:
            if not self.are_installed:
                self._put_in(self)
                self.are_installed = True
                for own in [vars(tok) for tok in self.adopted()]:
                    for name in self._entrances:
                        wire = own.get(name)  # or the method of another, put here by the program
                        if isinstance(wire, _Tripwire) and wire.is_at(own, name):
                            del own[name]

    def hold(self) -> Callable[[], None]:
        """Install them for a patch. When the last patch lets go, all is as before the first."""
        if not self._holders:
            self._were_installed = self.are_installed
        self._holders += 1
        self.install()
        return self._let_go

    def _let_go(self) -> None:
        self._holders -= 1
        if not (self._holders or self._were_installed):
            self.lift()

    def serve(self, tok: Any) -> None:
        self.install()
        with suppress(TypeError):  # tokenizers before 0.23 allows no weak references
            self._adopted[id(tok)] = tok

    def adopted(self) -> list[Any]:
        return [tok for weak in self._adopted.valuerefs() if (tok := weak()) is not None]

    def lift(self) -> None:
        with import_lock:
            self._before_lifting()
            for tok in self.adopted():
                for name in self._entrances:
                    if hasattr(type(tok), name):
                        vars(tok).setdefault(name, _Tripwire(self, tok, name))
            self.are_installed = False
            self.restore()


class _Tripwire:
    """It is kept, inspected and pickled as a bound method is, and so holds its tokenizer."""

    def __init__(self, hooks: Hooks, tok: Any, name: str) -> None:
        self._hooks, self.__self__, self.__name__ = hooks, tok, name

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        self._hooks.install()
        return self._method()(*arguments, **options)

    def is_at(self, dictionary: object, name: str) -> bool:
        return dictionary is vars(self.__self__) and name == self.__name__

    @property
    def __signature__(self) -> Signature:
        return signature(self._method())

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.__self__, self.__name__)

    def _method(self) -> MethodType:
        return MethodType(getattr(type(self.__self__), self.__name__), self.__self__)
