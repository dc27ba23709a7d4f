"""Start the kernel on the tables that an earlier load of the same source has left on disk."""

from __future__ import annotations

import marshal  # `json` would take a quarter of a start to import

from isotok._kernel import BadTable, Machine
from isotok.native import NativeEngine, bases, disk_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from isotok.loading.settings import Settings
    from isotok.source import Source


def start(source: Source, threads: int) -> tuple[NativeEngine, Settings] | None:
    layer = disk_cache.read(source.cache_key())
    try:
        if not layer or not (base := bases.stored(base_key := layer.field("base_key").decode())):
            return None
        machine = Machine(base, layer, bases.LiteralBase(source), threads)
        return NativeEngine(machine, base, base_key), marshal.loads(layer.field("settings"))
    except BadTable:
        return None
