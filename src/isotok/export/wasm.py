"""The runtime as WebAssembly. It is the same for every model."""

import hashlib
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from isotok import saving
from isotok.export import sources, wasm_compiler
from isotok.native import disk_cache

SHIPPED = Path(__file__).with_name("isotok.wasm")  # only in the wheels of scripts/wheels
_NO_TOOLCHAIN = "the target js needs a compiler for WebAssembly; install isotok's extra [wasm]"


def module() -> bytes:
    return SHIPPED.read_bytes() if SHIPPED.exists() else _built_once()


def _built_once() -> bytes:
    """It is kept beside the tables on disk."""
    try:
        version = metadata.version("ziglang")
    except metadata.PackageNotFoundError:
        raise ImportError(_NO_TOOLCHAIN) from None
    files = sources.for_wasm()
    inputs = b"".join(
        [*files.values(), Path(wasm_compiler.__file__).read_bytes(), version.encode()]
    )
    folder, name = disk_cache.folder(), f"runtime-{_digest(inputs).hex()[:16]}.isotok"
    if not folder:
        return wasm_compiler.built(files)
    with suppress(OSError):
        kept = Path(folder, name).read_bytes()
        if kept[:32] == _digest(kept[32:]):
            return kept[32:]
    built = wasm_compiler.built(files)
    with suppress(OSError):
        saving.write_folder(folder, {name: _digest(built) + built})
    return built


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
