"""Build the runtime as WebAssembly, with the Clang that PyPI's `ziglang` holds."""

import hashlib
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from tqdm import tqdm

from isotok import saving
from isotok.export import sources
from isotok.native import disk_cache

TARGET = ["-target", "wasm32-wasi", "-mcpu=generic+simd128+exception_handling", "-O2", "-s"]
_COMPILING = ["-std=c++20", "-Os", "-fvisibility=hidden", "-fomit-frame-pointer", "-c"]
_LINKING = ["host.o", "isotok.o", "-o", "isotok.wasm", "-mexec-model=reactor", "-rdynamic"]
# Zig's C++ library is built without exceptions, but comes with the source of what they need.
_EXCEPTIONS = [
    "-I{zig}/libcxx/src",
    "-I{zig}/libunwind/include",
    "-D_LIBCPP_BUILDING_LIBRARY",
    "-D_LIBCXXABI_BUILDING_LIBRARY",
    "-D_LIBCXXABI_HAS_NO_THREADS",
    "-D_LIBUNWIND_HIDE_SYMBOLS",
    "{zig}/libcxxabi/src/cxa_exception.cpp",
    "{zig}/libcxxabi/src/cxa_personality.cpp",
    "{zig}/libunwind/src/Unwind-wasm.c",
]
_NO_TOOLCHAIN = "the target js needs a compiler for WebAssembly; install isotok's extra [wasm]"


def module() -> bytes:
    """It is the same for every model, and is kept beside the tables on disk."""
    try:
        version = metadata.version("ziglang")
    except metadata.PackageNotFoundError:
        raise ImportError(_NO_TOOLCHAIN) from None
    files = {
        "isotok.cpp": sources.runtime(),
        "isotok.h": sources.read("bindings/c/isotok.h"),
        "host.cpp": sources.read("bindings/js/host.cpp"),
    }
    inputs = b"".join([*files.values(), Path(__file__).read_bytes(), version.encode()])
    folder, name = disk_cache.folder(), f"runtime-{_digest(inputs).hex()[:16]}.isotok"
    if not folder:
        return _built(files)
    with suppress(OSError):
        kept = Path(folder, name).read_bytes()
        if kept[:32] == _digest(kept[32:]):
            return kept[32:]
    built = _built(files)
    with suppress(OSError):
        saving.write_folder(folder, {name: _digest(built) + built})
    return built


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _built(files: saving.Contents) -> bytes:
    zig = metadata.distribution("ziglang").locate_file("ziglang/lib")
    exceptions = [argument.format(zig=zig) for argument in _EXCEPTIONS]
    steps = {
        "the glue": [*_COMPILING, "host.cpp", "-o", "host.o"],
        "the runtime": [*_COMPILING, "isotok.cpp", "-o", "isotok.o"],
        "the C++ library, for a minute the first time": [*_LINKING, *exceptions],
    }
    with tempfile.TemporaryDirectory() as folder:
        saving.write_folder(folder, files)
        for number, (title, arguments) in enumerate(steps.items(), 1):
            _run(f"Building WebAssembly, {number} of {len(steps)}: {title}", arguments, folder)
        return Path(folder, "isotok.wasm").read_bytes()


def _run(title: str, arguments: list[str], folder: str) -> None:
    """On a terminal the time runs on, and a log gets one line."""
    if not sys.stderr.isatty():
        print(title, file=sys.stderr, flush=True)
    command = [
        sys.executable,
        "-m",
        "ziglang",
        "c++",
        *TARGET,
        "-fwasm-exceptions",
        "-w",
        *arguments,
    ]
    with (
        tqdm(desc=title, bar_format="{desc} [{elapsed}]", disable=None) as progress,
        subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as process,
    ):
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                _, log = process.communicate(timeout=1)
            progress.refresh()
    if process.returncode:
        raise OSError(f"the compiler for WebAssembly has failed:\n{os.fsdecode(log[-4000:])}")
