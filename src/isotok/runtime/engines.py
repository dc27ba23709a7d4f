"""Choose and start the engine for a source. With tables on disk, nothing is parsed or compiled."""

from __future__ import annotations

import os

from isotok.errors import SpecError, warn
from isotok.importing import import_lock
from isotok.runtime import edits
from isotok.runtime.started import Started

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from isotok.loading.settings import Settings
    from isotok.source import Source
    from isotok.spec import Spec

CHOICES = ("auto", "native", "python")
_NO_KERNEL = (
    "isotok was installed without its C++ kernel, so it runs in Python, about a hundred times "
    "slower. To get the kernel, install Python's headers (python3-dev) and GCC 11 or Clang 14 or "
    "later, then reinstall isotok with pip's --force-reinstall --no-cache-dir"
)
_warned = False


def start(source: Source, choice: str, threads: int | None, like: Started | None = None) -> Started:
    """`like` is a relative, whose tables may serve."""
    if choice not in CHOICES:
        raise ValueError(f"engine is {choice!r}; it must be one of {CHOICES}")
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise ValueError(f"threads is {threads!r}; it must be a positive integer or None")
    if choice == "python" or not has_kernel(required=choice == "native"):
        with import_lock:
            from isotok.loading.rules import load

        loaded = load(source)
        return _in_python(loaded.spec, loaded.settings, ())
    threads = threads or usable_cores()
    return _from_disk(source, threads) or _compiled(source, choice, threads, like)


def _from_disk(source: Source, threads: int) -> Started | None:
    """The tables of the source as it was after some of its edits, with the others made on top."""
    with import_lock:
        from isotok.native import stored

    for count in reversed(range(len(source.edits) + 1)):
        if found := stored.start(source.with_edits(source.edits[:count]), threads):
            return edits.applied(Started(*found), source, source.edits[count:])
    return None


def _compiled(source: Source, choice: str, threads: int, like: Started | None) -> Started:
    with import_lock:
        from isotok.memory import frugally

    with frugally():
        with import_lock:
            from isotok.compile import LeftToPython
            from isotok.loading.rules import load
            from isotok.native import NativeEngine, compiling

        relative = like.engine if like and isinstance(like.engine, NativeEngine) else None
        loaded = load(source)
        try:
            engine, python_stages = compiling.start(source, loaded, threads, relative)
        except LeftToPython as reason:
            if choice == "native":
                problem = f"the kernel cannot run it, as {reason}; pass engine='auto'"
                raise SpecError(source.name, "", problem) from None
            return _in_python(loaded.spec, loaded.settings, [f"everything: {reason}"])
        settings = loaded.settings
        del loaded
    return Started(engine, settings, "mixed" if python_stages else "native", python_stages)


def _in_python(spec: Spec, settings: Settings, stages: Sequence[str]) -> Started:
    with import_lock:
        from isotok.loading.summary import finishing
        from isotok.reference import ReferenceEngine

    return Started(ReferenceEngine(spec, finishing(settings)), settings, "python", stages)


def has_kernel(required: bool) -> bool:
    global _warned
    try:
        import isotok._kernel  # noqa: F401
    except ModuleNotFoundError:
        if required:
            raise ImportError(_NO_KERNEL) from None
        if not _warned:
            _warned = True
            warn(_NO_KERNEL, RuntimeWarning)
        return False
    return True


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
