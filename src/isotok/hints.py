"""The names in `Tokenizer`'s annotations, each imported when it is first asked for.

`typing.get_type_hints` must find them all, but `typing` and NumPy would slow `import isotok`.
"""

from isotok.importing import import_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, Self

    from numpy import int64, uint32
    from numpy.typing import NDArray

    from isotok.chunking import Chunk
    from isotok.engine import DecodeStream
    from isotok.loading.settings import Settings

__all__ = [
    "Any",
    "Chunk",
    "DecodeStream",
    "NDArray",
    "NoReturn",
    "Self",
    "Settings",
    "int64",
    "uint32",
]

_MODULES = {
    **dict.fromkeys(("Any", "NoReturn", "Self"), "typing"),
    **dict.fromkeys(("int64", "uint32"), "numpy"),
    "NDArray": "numpy.typing",
    "Chunk": "isotok.chunking",
    "DecodeStream": "isotok.engine",
    "Settings": "isotok.loading.settings",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with import_lock:
        return getattr(import_module(_MODULES[name]), name)
