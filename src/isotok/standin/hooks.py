"""The methods that a library's classes have for the sake of adopted tokenizers."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary, ref

from isotok.importing import import_lock
from isotok.standin.replacements import Replacements


class Hooks(Replacements):
    """`put_in` makes the replacements. `entrances` name the methods by which a tokenizer is used.

    When the hooks are lifted, each adopted tokenizer gets a tripwire in place of those methods, in
    its own dictionary. So it stays on isotok: its next use installs the hooks again.
    """

    def __init__(self, put_in: Callable[["Hooks"], None], entrances: Iterable[str]) -> None:
        super().__init__()
        self.are_installed = False
        self._put_in, self._entrances = put_in, (*entrances, "__reduce_ex__")  # copies, too
        self._adopted: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def install(self) -> None:
        if self.are_installed:
            return
        with import_lock:
            if not self.are_installed:
                self._put_in(self)
                self.are_installed = True
                for own in map(vars, self.adopted()):
                    for name in self._entrances:
                        if isinstance(own.get(name), _Tripwire):
                            del own[name]

    def serve(self, tok: Any) -> None:
        self.install()
        with suppress(TypeError):  # tokenizers before 0.23 allows no weak references
            self._adopted[id(tok)] = tok

    def adopted(self) -> list[Any]:
        return [tok for weak in self._adopted.valuerefs() if (tok := weak()) is not None]

    def lift(self) -> None:
        with import_lock:
            for tok in self.adopted():
                for name in self._entrances:
                    if hasattr(type(tok), name):
                        vars(tok).setdefault(name, _Tripwire(self, tok, name))
            self.are_installed = False
            self.restore()


class _Tripwire:
    """It holds its tokenizer weakly, so that one which is never used again is freed at once."""

    def __init__(self, hooks: Hooks, tok: Any, name: str) -> None:
        self._hooks, self._tok, self._name = hooks, ref(tok), name

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        self._hooks.install()
        tok = self._tok()
        return getattr(type(tok), self._name)(tok, *arguments, **options)
