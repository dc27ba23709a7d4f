"""Start the kernel on a tokenizer that has just been loaded, compiling what is not there yet."""

import marshal
from typing import Any

from isotok import reference
from isotok._kernel import Machine, Tables
from isotok.compile import compile_layer, has_native_decoder
from isotok.compile.key import STABLE_MARSHAL, base_key
from isotok.loading.rules import Loaded
from isotok.loading.summary import finishing
from isotok.native import NativeEngine, bases, disk_cache
from isotok.source import Source


def start(
    source: Source, loaded: Loaded, threads: int, relative: NativeEngine | None
) -> tuple[NativeEngine, list[str]]:
    """Also gives the stages that are left to Python. Raises `LeftToPython` if that is all."""
    spec, key = loaded.spec, base_key(loaded.spec)
    tree = compile_layer(spec, finishing(loaded.settings))
    if relative and relative.base_key == key:
        base, python_stages = relative.base, list[str]()
    else:
        base, python_stages = bases.of_spec(spec, key)
    if python_stages:
        layer, key = Tables.of(tree), ""
    else:
        more = {
            "base_key": key,
            "settings": marshal.dumps(dict[str, Any](loaded.settings), STABLE_MARSHAL),
        }
        layer = disk_cache.keep(source.cache_key(), tree | more)
        if loaded.target:  # so that a later `text_target` need not read the files
            target = source.replace_early(loaded.settings["target_overrides"])
            tree = compile_layer(loaded.target, finishing(loaded.settings))
            disk_cache.keep(target.cache_key(), tree | more)
    machine = Machine(base, layer, bases.LiteralBase(source), threads)
    decoder = (
        None
        if has_native_decoder(spec)
        else reference.ReferenceEngine(spec, finishing(loaded.settings))
    )
    return NativeEngine(machine, base, key, decoder), python_stages
