"""The reference engine: the format in plain Python, one stage a module.

It gives what `tokenizers` 0.23.3 gives, quirks included. Where that library panics or ignores a
limit, it raises `ValueError`. All knowledge of characters comes from `isotok.unicode`.
"""

from typing import TYPE_CHECKING

from isotok.importing import import_lock

if TYPE_CHECKING:
    from isotok.reference.engine import ReferenceEngine

__all__ = ["ReferenceEngine"]


def __getattr__(name: str) -> object:
    """The compiler borrows a few of these modules, and should not wait for all of them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with import_lock:
        from isotok.reference.engine import ReferenceEngine

    return ReferenceEngine
