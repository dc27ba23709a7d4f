"""Start the kernel on a source: from tables on disk if they are there, else by compiling."""

from __future__ import annotations

import json
import sys

from isotok._kernel import BadTable
from isotok.native import NativeEngine, disk_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from isotok.compile.tables import Table
    from isotok.engine import Started
    from isotok.source import Source


def start(source: Source, threads: int) -> Started:
    key = source.digest()

    def literal_tables() -> Table:
        return disk_cache.read(f"literal-{key}") or _compile_literal(source, f"literal-{key}")

    if tables := disk_cache.read(key):
        try:
            engine = NativeEngine(tables, literal_tables, threads)
            return engine, "native", json.loads(bytes(tables["settings"]))
        except BadTable:
            pass

    from isotok.spec.documents import gc_paused

    with gc_paused():
        started = _compile(source, key, literal_tables, threads)
    _return_free_memory()
    return started


def _compile(
    source: Source, key: str, literal_tables: Callable[[], Table], threads: int
) -> Started:
    from isotok.compile import LeftToPython, compile_spec
    from isotok.loading.rules import load
    from isotok.reference import ReferenceEngine

    loaded = load(source)
    spec, settings = loaded.spec, loaded.settings
    try:
        tables, python_stages = compile_spec(spec)
    except LeftToPython as reason:
        reference = ReferenceEngine(spec)
        reference.python_stages = [f"everything: {reason}"]
        return reference, "python", settings
    if not python_stages:
        tables = _stored(key, {**tables, "settings": json.dumps(settings).encode()})
    engine = NativeEngine(tables, literal_tables, threads)
    engine.leave_to_python(spec, python_stages)
    return engine, "mixed" if python_stages else "native", settings


def _return_free_memory() -> None:
    """glibc would keep what compiling has freed, often more than the tables take."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(ctypes.c_size_t(0))


def _compile_literal(source: Source, key: str) -> Table:
    from isotok.compile import compile_spec
    from isotok.loading.rules import load

    tables, python_stages = compile_spec(load(source).spec, literal=True)
    return tables if python_stages else _stored(key, tables)


def _stored(key: str, tables: Table) -> Table:
    """The mapped copy is shared between processes, so it takes the place of this one."""
    disk_cache.write(key, tables)
    return disk_cache.read(key) or tables
