"""The build asks for zig only where no compiler will do."""

import json
import os
import subprocess
import sys

import pytest
from support.data import ROOT
from support.exports import needs
from support.systems import needs_posix

pytest.importorskip("scikit_build_core")


def asks_for_zig(settings=None, **environment):
    hook = f"backend.get_requires_for_build_wheel({settings})"
    code = f"import backend, json; print(json.dumps({hook}))"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "building")} | environment
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment)
    return any(name.startswith("ziglang") for name in json.loads(output.splitlines()[-1]))


@pytest.mark.parametrize("compiler", ["false", "no-such-compiler"])
def test_without_a_compiler(compiler):
    assert asks_for_zig(CXX=compiler)


@needs_posix
def test_with_one_that_will_do():
    needs("c++")
    assert not asks_for_zig(CXX="c++")


def test_with_one_that_is_too_old():
    needs("c++")
    old = "-U__GNUC__ -D__GNUC__=10 -U__clang__ -U__apple_build_version__"
    assert asks_for_zig(CXX="c++", CXXFLAGS=old)


def test_a_toolchain_of_ones_own_is_left_alone():
    assert not asks_for_zig({"cmake.define.CMAKE_CXX_COMPILER": "mine"}, CXX="false")
    assert not asks_for_zig(CXX="false", CMAKE_ARGS="--toolchain mine.cmake")
    assert asks_for_zig(CXX="false", CMAKE_ARGS="-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
