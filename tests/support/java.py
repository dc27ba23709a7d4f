"""Build the export for Java, and run programs with it."""

import os
import shutil
import subprocess

from support.data import ROOT
from support.exports import InNode

UNOPTIMIZED = ["-DCMAKE_BUILD_TYPE=Plain", "-DCMAKE_CXX_FLAGS=-Wall -Wextra"]


def build(package, c_package):
    """As the docs say, and with the programs of tests/export/java beside the jars."""
    subprocess.run(["cmake", "-B", "build", *UNOPTIMIZED], cwd=package, check=True)
    # Both have the same runtime and flags. CMake finds it compiled.
    runtime, compiled = package / "runtime" / "isotok.cpp", "CMakeFiles/isotok.dir/isotok.cpp.o"
    assert runtime.read_bytes() == (c_package / "isotok.cpp").read_bytes()
    shutil.copy(c_package / "build" / compiled, package / "build" / "runtime" / compiled)
    subprocess.run(["cmake", "--build", "build"], cwd=package, check=True)
    programs = (ROOT / "tests" / "export" / "java").glob("*.java")
    command = ["javac", "-cp", _class_path(package), "-d", package / "build", *programs]
    subprocess.run(command, check=True)


def java(package, *arguments):
    """The command. What -Xcheck:jni finds goes to standard output, which each test reads."""
    flags = ["-Xcheck:jni", f"-Djava.library.path={package / 'build'}"]
    return ["java", *flags, "-cp", _class_path(package), *map(str, arguments)]


def _class_path(package):
    return os.pathsep.join(str(package / "build" / name) for name in ("isotok.jar", "port.jar", ""))


class InJava(InNode):
    def __init__(self, package):
        self.port = [package / "build" / "port"]
        command = java(package, "Remote")
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
