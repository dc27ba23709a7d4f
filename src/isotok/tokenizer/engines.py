"""Choose and start the engine for a source. With tables on disk, nothing is parsed or compiled."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from isotok.engine import Started
    from isotok.source import Source

_NO_KERNEL = (
    "isotok was installed without its C++ kernel, so it runs in Python, about a hundred times "
    "slower. To get the kernel, install GCC or Clang with C++20, then reinstall isotok with pip's "
    "--force-reinstall --no-cache-dir"
)
_warned = False


def start(source: Source, choice: str, threads: int | None) -> Started:
    if choice != "python" and has_kernel(required=choice == "native"):
        from isotok.native.start import start as start_native

        return start_native(source, threads or usable_cores())
    from isotok.loading.rules import load
    from isotok.reference import ReferenceEngine

    loaded = load(source)
    return ReferenceEngine(loaded.spec), "python", loaded.settings


def has_kernel(required: bool) -> bool:
    global _warned
    try:
        import isotok._kernel  # noqa: F401
    except ModuleNotFoundError:
        import warnings

        if required:
            raise ImportError(_NO_KERNEL) from None
        if not _warned:
            _warned = True
            warnings.warn(_NO_KERNEL, RuntimeWarning, stacklevel=5)
        return False
    return True


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
