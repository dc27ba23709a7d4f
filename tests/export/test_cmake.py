"""An app's own CMake project takes in an export, as the top of CMakeLists.txt says."""

import shutil
import subprocess

from support.data import ROOT
from support.exports import needs

PROJECT = """\
cmake_minimum_required(VERSION 3.18)
project(app C)
add_compile_options(-fno-exceptions -ffast-math)
add_subdirectory(tok)
add_executable(app app.c)
target_link_libraries(app PRIVATE isotok)
"""
APP = """\
#include <stdio.h>
#include "isotok.h"
int main(void) { return puts(isotok_message()) < 0; }
"""
# It needs what the runtime needs, and compiles in a moment.
STAND_IN = """\
#include <stdexcept>
#include "isotok.h"
#ifdef __FAST_MATH__
#error
#endif
const char* isotok_message(void) {
  try {
    throw std::runtime_error("");
  } catch (const std::exception&) {
    return "caught";
  }
}
"""


def test_a_project_in_c_alone_with_flags_of_its_own(tmp_path):
    needs("cmake", "c++")
    shutil.copytree(ROOT / "src" / "kernel" / "bindings" / "c", tmp_path / "tok")
    for name, text in {"CMakeLists.txt": PROJECT, "app.c": APP, "tok/isotok.cpp": STAND_IN}.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["cmake", "-B", "build"], cwd=tmp_path, check=True)
    subprocess.run(["cmake", "--build", "build"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "build" / "app"]) == b"caught\n"
