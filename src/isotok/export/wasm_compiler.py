"""Build the runtime as WebAssembly, with the Clang that PyPI's `ziglang` holds.

scripts/wheels runs this file and sources.py before there is a kernel, so neither imports isotok.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from tqdm import tqdm

TARGET = ["-target", "wasm32-wasi", "-mcpu=generic+simd128+exception_handling", "-O2", "-s"]
_COMPILING = ["-std=c++20", "-fvisibility=hidden", "-fomit-frame-pointer", "-c"]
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


def built(files: Mapping[str, bytes]) -> bytes:
    zig = metadata.distribution("ziglang").locate_file("ziglang/lib")
    exceptions = [argument.format(zig=zig) for argument in _EXCEPTIONS]
    steps = {
        "the glue": [*_COMPILING, "host.cpp", "-o", "host.o"],
        "the runtime": [*_COMPILING, "isotok.cpp", "-o", "isotok.o"],
        "the C++ library, for a minute the first time": [*_LINKING, *exceptions],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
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
