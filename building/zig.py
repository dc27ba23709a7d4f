"""Build with the Clang that PyPI's `ziglang` holds, for this machine or another."""

import platform
import sys
import sysconfig
from importlib import resources
from pathlib import Path

_PROCESSORS = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}
_OLDEST_MACOS = 13  # that `ziglang` is published for
_GLIBC = (2, 28)


def settings(target: str) -> dict[str, str]:
    """For scikit-build-core."""
    program = resources.files("ziglang") / ("zig.exe" if sys.platform == "win32" else "zig")
    return {
        "cmake.define.CMAKE_TOOLCHAIN_FILE": Path(__file__).with_name("zig.cmake").as_posix(),
        "cmake.define.ISOTOK_ZIG": Path(str(program)).as_posix(),
        "cmake.define.ISOTOK_ZIG_TARGET": target,
        "install.strip": "false",  # zig does that, and there may be no `strip`
    }


def target_here() -> str | None:
    """That of the running Python. None where asking for `ziglang` could fail the install."""
    # An emulated Python on Windows is told the real processor.
    machine = sysconfig.get_platform()[4:] if sys.platform == "win32" else platform.machine()
    processor = _PROCESSORS.get(machine)
    if not processor or sys.maxsize < 2**32:
        return None
    match platform.system():
        case "Windows":
            return f"{processor}-windows-gnu"
        case "Darwin" if int(platform.mac_ver()[0].partition(".")[0]) >= _OLDEST_MACOS:
            return f"{processor}-macos.11.0"
        case "Linux":
            library, version = platform.libc_ver()
            if library != "glibc":
                return f"{processor}-linux-musl"
            major, minor = min(tuple(map(int, version.split(".")[:2])), _GLIBC)
            return f"{processor}-linux-gnu.{major}.{minor}"
    return None
