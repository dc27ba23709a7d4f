"""Find the base tables of a Spec on disk, or else compile and keep them."""

from __future__ import annotations

from isotok._kernel import BadTable, Base, Tables
from isotok.importing import import_lock
from isotok.native import disk_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from isotok.source import Source
    from isotok.spec import Spec


def stored(key: str) -> Base | None:
    tables = disk_cache.read(key)
    try:
        return Base(tables) if tables else None
    except BadTable:
        return None


def of_spec(spec: Spec, key: str, literal: bool = False) -> tuple[Base, list[str]]:
    """Also gives the stages that are left to Python. Tables that have such are not kept."""
    with import_lock:
        from isotok.compile import compile_base

    if base := stored(key):
        return base, []
    tree, python_stages = compile_base(spec, literal)
    return Base(Tables.of(tree) if python_stages else disk_cache.keep(key, tree)), python_stages


class LiteralBase:
    """Gives the base without its special entries. Few tokenizers ever need it."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def __call__(self) -> Base:
        """Its key takes the files to work out, so a note on disk has it for later processes."""
        note_key = f"literal-{self._source.cache_key()}"
        if base := _named_in(note_key):
            return base
        with import_lock:
            from isotok.compile.key import base_key
            from isotok.loading.rules import load

        spec = load(self._source).spec
        key = base_key(spec, literal=True)
        disk_cache.keep(note_key, {"base_key": key})
        return of_spec(spec, key, literal=True)[0]


def _named_in(note_key: str) -> Base | None:
    note = disk_cache.read(note_key)
    try:
        return stored(note.field("base_key").decode()) if note else None
    except BadTable:
        return None
