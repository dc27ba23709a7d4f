"""The build backend: scikit-build-core, with PyPI's `ziglang` where no compiler will do."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import zig
from scikit_build_core import build
from scikit_build_core.build import (  # noqa: F401
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

Settings = dict[str, str | list[str]]

_HERE = Path(__file__).parent

if sys.platform == "win32":
    os.environ["CMAKE_GENERATOR"] = "Ninja"  # Visual Studio's would take MSVC


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    return _requirements(build.get_requires_for_build_wheel, config_settings or {})


def get_requires_for_build_editable(config_settings: Settings | None = None) -> list[str]:
    return _requirements(build.get_requires_for_build_editable, config_settings or {})


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    return _built(build.build_wheel, wheel_directory, config_settings or {}, metadata_directory)


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    return _built(build.build_editable, wheel_directory, config_settings or {}, metadata_directory)


def _requirements(hook: Callable[[Settings], list[str]], settings: Settings) -> list[str]:
    project = tomllib.loads((_HERE.parent / "pyproject.toml").read_text(encoding="utf-8"))
    ziglang: list[str] = project["project"]["optional-dependencies"]["wasm"]
    return hook(settings) + (ziglang if _target_for_zig(settings) else [])


def _built(
    hook: Callable[[str, Settings, str | None], str],
    out: str,
    settings: Settings,
    metadata: str | None,
) -> str:
    if not find_spec("ziglang") or not (target := _target_for_zig(settings)):
        return hook(out, settings, metadata)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        # By default it would stay in the home folder, which need not be writable.
        os.environ.setdefault("ZIG_GLOBAL_CACHE_DIR", cache)
        return hook(out, settings | zig.settings(target), metadata)


def _target_for_zig(settings: Settings) -> str | None:
    """None if zig is not needed, or cannot help."""
    has_headers = Path(sysconfig.get_path("include"), "Python.h").exists()
    if not has_headers or _names_a_toolchain(settings) or _compiler_will_do():
        return None
    return zig.target_here()


def _names_a_toolchain(settings: Settings) -> bool:
    """Whoever tells CMake itself what to build with gets just that."""
    variables = ("CMAKE_ARGS", "CMAKE_TOOLCHAIN_FILE", "SKBUILD_CMAKE_ARGS", "SKBUILD_CMAKE_DEFINE")
    told = str([settings, {name: os.environ[name] for name in variables if name in os.environ}])
    return bool(re.search(r"CMAKE_CXX_COMPILER\b|(?i:toolchain)", told))


def _compiler_will_do() -> bool:
    """Tries $CXX, or else the usual ones. CMake is left with the first that passes."""
    if chosen := os.environ.get("CXX"):
        return _builds_the_probe(chosen)
    if sys.platform == "win32":
        return False  # what happens to be on PATH may be for Cygwin, or another C library
    pythons_own = (sysconfig.get_config_var("CXX") or "c++").partition(" -")[0]
    for compiler in dict.fromkeys([pythons_own, "c++", "g++", "clang++"]):
        if _builds_the_probe(compiler):
            os.environ["CXX"] = compiler
            return True
    return False


def _builds_the_probe(compiler: str) -> bool:
    command = [compiler] if shutil.which(compiler) else shlex.split(compiler)
    command += [*shlex.split(os.environ.get("CXXFLAGS", "")), "-std=c++20", "-pthread"]
    with tempfile.TemporaryDirectory() as folder:
        command += [str(_HERE / "probe.cpp"), "-o", os.path.join(folder, "probe.exe")]
        try:
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            return False
    return True
