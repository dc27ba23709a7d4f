import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.data import ROOT

KERNEL = ROOT / "src" / "kernel"
SOURCES = [Path(__file__).with_name("twins.cpp"), *(KERNEL / "vector").glob("*.cpp")]


def run_twins(folder, compiler, flags, runner=()):
    for tool in (compiler, *runner):
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")
    program = folder / "twins"
    build = [compiler, "-std=c++20", "-O1", *flags, f"-I{KERNEL}", *SOURCES, "-o", program]
    subprocess.run(build, check=True)
    done = subprocess.run([*runner, program], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def test_this_processors_routines_equal_their_twins(tmp_path):
    if run_twins(tmp_path, "c++", []) == "scalar":
        pytest.skip("there is no vector code for this processor")


@pytest.mark.slow
def test_neon_routines_equal_their_twins(tmp_path):
    assert run_twins(tmp_path, "aarch64-linux-gnu-g++", ["-static"], ["qemu-aarch64"]) == "neon"


def test_vector_code_can_be_switched_off():
    pytest.importorskip("isotok._kernel")
    code = "from isotok import _kernel; print(_kernel.vector_code(), end='')"
    environment = os.environ | {"ISOTOK_VECTOR": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"scalar"
