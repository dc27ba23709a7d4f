"""Patch a library now or, if the program has not imported it, when it does."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from isotok.importing import import_lock

Undo = Callable[[], None]


class Patch:
    """`apply` runs once the module of this name is imported, and gives the way to undo its work."""

    def __init__(self, module: str, apply: Callable[[], Undo]) -> None:
        self._module, self._apply = module, apply
        self._undo: Undo | None = None
        self._is_searching = False

    def on(self) -> None:
        with import_lock:
            if self._undo or self in sys.meta_path:
                return
            if sys.modules.get(self._module):
                self._undo = self._apply()
            else:
                sys.meta_path.insert(0, self)

    def off(self) -> None:
        with import_lock:
            if self in sys.meta_path:
                sys.meta_path.remove(self)
            undo, self._undo = self._undo, None
            if undo:
                undo()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """For the import system, which holds a lock: the spec of the other finders."""
        if name != self._module or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = find_spec(name)
        finally:
            self._is_searching = False
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, self._imported)  # type: ignore[assignment]
        return spec

    def _imported(self) -> None:
        with import_lock:
            if self in sys.meta_path:
                self.off()
                self.on()


class _Loader:
    """It steps aside before the module runs, and calls `then` after it."""

    def __init__(self, loader: Any, then: Callable[[], None]) -> None:
        self._loader, self._then = loader, then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = module.__spec__.loader = self._loader  # type: ignore[union-attr]
        self._loader.exec_module(module)
        self._then()
