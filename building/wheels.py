"""Cross-build isotok's wheels. Each holds the kernel and the runtime as WebAssembly."""

import argparse
import hashlib
import json
import os
import runpy
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import zig
from scikit_build_core.build import build_wheel

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.14t"]


class Platform(NamedTuple):
    tag: str
    zig_target: str
    conda: str  # whose Python lends its headers; those for glibc serve musl too
    suffix: str  # of an extension module


def _linux(tag: str, processor: str, library: str, version: str = "") -> Platform:
    conda = "linux-64" if processor == "x86_64" else "linux-aarch64"
    triple = f"{processor}-linux-{library}"
    return Platform(f"{tag}_{processor}", triple + version, conda, f".cpython-{{}}-{triple}.so")


_MACOS = ".cpython-{}-darwin.so"
PLATFORMS = {
    "glibc-x86_64": _linux("manylinux_2_28", "x86_64", "gnu", ".2.28"),
    "glibc-arm64": _linux("manylinux_2_28", "aarch64", "gnu", ".2.28"),
    "musl-x86_64": _linux("musllinux_1_2", "x86_64", "musl"),
    "musl-arm64": _linux("musllinux_1_2", "aarch64", "musl"),
    "macos-x86_64": Platform("macosx_11_0_x86_64", "x86_64-macos.11.0", "osx-64", _MACOS),
    "macos-arm64": Platform("macosx_11_0_arm64", "aarch64-macos.11.0", "osx-arm64", _MACOS),
    "windows-x86_64": Platform("win_amd64", "x86_64-windows-gnu", "win-64", ".cp{}-win_amd64.pyd"),
}
# Few large units build sooner than many small ones, since they share most of their headers.
_ONE_UNIT = {"CMAKE_UNITY_BUILD": "ON", "CMAKE_UNITY_BUILD_BATCH_SIZE": "0"}


def main() -> None:
    given = _arguments()
    out = given.out.resolve()
    os.chdir(ROOT)
    for variable in ("CXXFLAGS", "LDFLAGS", "CMAKE_ARGS"):  # they are meant for this machine
        os.environ.pop(variable, None)
    if given.draft:
        defines = _ONE_UNIT | {"CMAKE_CXX_FLAGS_RELEASE": ""}
    else:
        defines = _ONE_UNIT | {"ISOTOK_WASM": str(_webassembly())}
    wheels = [
        _wheel(PLATFORMS[name], python, defines, out)
        for name in given.platform
        for python in given.python
    ]
    print(*wheels, sep="\n")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/wheels", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where they go")
    for option, choices in (("--python", PYTHONS), ("--platform", list(PLATFORMS))):
        parser.add_argument(
            option,
            nargs="+",
            action="extend",
            choices=choices,
            metavar=option[2:].upper(),
            help="some of %(choices)s; by default all",
        )
    parser.add_argument(
        "--draft", action="store_true", help="for tests: not optimized, and without WebAssembly"
    )
    given = parser.parse_args()
    given.python, given.platform = given.python or PYTHONS, given.platform or list(PLATFORMS)
    if not shutil.which("micromamba"):
        parser.error("install micromamba, which fetches the headers of each platform's Python")
    return given


def _kept(name: str) -> Path:
    return Path(os.environ["ISOTOK_WHEEL_TOOLS"], name)


def _webassembly() -> Path:
    compiler = ROOT / "src/isotok/export/wasm_compiler.py"
    sources = runpy.run_path(str(compiler.with_name("sources.py")))["for_wasm"]()
    inputs = repr([sources, compiler.read_bytes(), metadata.version("ziglang")])
    module = _kept(f"{hashlib.sha256(inputs.encode()).hexdigest()[:16]}.wasm")
    if not module.exists():
        draft = module.with_suffix(".draft")
        draft.write_bytes(runpy.run_path(str(compiler))["built"](sources))
        draft.replace(module)
    return module


def _wheel(platform: Platform, python: str, defines: dict[str, str], out: Path) -> Path:
    abi = python.replace(".", "")
    defines = defines | {
        "ISOTOK_OTHER_PYTHON": str(_installed(platform.conda, python)),
        "ISOTOK_OTHER_VERSION": python,
        "ISOTOK_OTHER_SUFFIX": platform.suffix.format(abi),
    }
    settings: dict[str, str | list[str]] = {
        **zig.settings(platform.zig_target),
        **{f"cmake.define.{name}": value for name, value in defines.items()},
        "cmake.define.CMAKE_INSTALL_MESSAGE": "NEVER",
        "build.targets": "_kernel",  # so that a wheel without it is an error
        "wheel.tags": f"cp{abi.removesuffix('t')}-cp{abi}-{platform.tag}",
    }
    wheel = out / build_wheel(str(out), settings)
    if "linux" in platform.tag:
        _audit(wheel, platform.tag)
    return wheel


def _installed(conda: str, python: str) -> Path:
    folder = _kept(f"python-{python}-{conda}")
    if not (folder / "complete").exists():
        version = python.removesuffix("t")
        build = "*_cpython" if python in ("3.11", "3.12") else f"*_cp{python.replace('.', '')}"
        command = ["micromamba", "create", "--quiet", "--yes", "--no-deps", "--prefix", str(folder)]
        command += ["--override-channels", "--channel", "conda-forge", "--platform", conda]
        systems = {"CONDA_OVERRIDE_OSX": "15.0", "CONDA_OVERRIDE_WIN": "10.0"}  # to solve for
        subprocess.run(
            [*command, f"python={version}.*={build}"], env=os.environ | systems, check=True
        )
        (folder / "complete").touch()
    return folder


def _audit(wheel: Path, tag: str) -> None:
    """Raises unless the wheel asks no more of the system than its tag allows."""
    report = json.loads(subprocess.check_output(["auditwheel", "show", "--json", wheel]))
    needed = report["overall_tag"]
    if needed.startswith("linux") or _version(needed) > _version(tag):
        wheel.unlink()
        sys.exit(f"auditwheel gives {wheel.name} the tag {needed}: {report}")


def _version(tag: str) -> list[int]:
    return [int(number) for number in tag.split("_")[1:3]]


if __name__ == "__main__":
    main()
