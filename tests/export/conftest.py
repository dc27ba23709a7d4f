"""Each runtime is built once, even where several processes share the tests."""

import hashlib
import os
import shutil
import subprocess
from importlib.util import find_spec

import pytest
from filelock import FileLock
from support import java, swift
from support.browser import chromium
from support.data import FIXTURES, ROOT, UNPACKED
from support.exports import InC, InNode, export, needs


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Gives the export of a fixture for a target, once `build(folder)` has run on it."""
    pytest.importorskip("isotok._kernel")
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def once(target, build=lambda folder: None):
        folder = root / f"export-{target}"
        with FileLock(f"{folder}.lock"):
            if not (folder / "done").exists():
                build(export(FIXTURES / "wordpiece", folder, target))
                (folder / "done").touch()
        return folder

    return once


@pytest.fixture(scope="session")
def c_package(built):
    """With the shared library and `port` in build/."""
    needs("cmake", "c++")

    def build(folder):
        flags = ["-DBUILD_SHARED_LIBS=ON", "-DCMAKE_BUILD_TYPE=Plain"]  # no optimizing, for time
        flags += [f"-DCMAKE_{language}_FLAGS=-Wall -Wextra" for language in ("C", "CXX")]
        subprocess.run(["cmake", "-B", "build", *flags], cwd=folder, check=True)
        subprocess.run(["cmake", "--build", "build"], cwd=folder, check=True)

    return built("c", build)


@pytest.fixture(scope="session")
def js_package(built):
    from isotok.export import wasm

    if not (wasm.SHIPPED.exists() or find_spec("ziglang")) or not shutil.which("node"):
        pytest.skip("needs Node, and a wheel or the extra [wasm]")
    return built("js")


@pytest.fixture(scope="session")
def node_modules():
    """The packages of npm/, installed once. Their install scripts would fetch from elsewhere."""
    needs("node", "npm")
    pinned = ROOT / "tests" / "export" / "npm"
    digest = hashlib.sha256((pinned / "package-lock.json").read_bytes()).hexdigest()
    folder = UNPACKED / f"npm-{digest[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "done").exists():
            shutil.copytree(pinned, folder, dirs_exist_ok=True)
            subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit"], cwd=folder, check=True)
            (folder / "done").touch()
    return folder / "node_modules"


@pytest.fixture(scope="module")
def browser():
    with chromium() as command:
        yield command


@pytest.fixture(scope="session")
def java_package(built, c_package):
    needs("javac")
    return built("java", lambda folder: java.build(folder, c_package))


@pytest.fixture(scope="session")
def swift_package(built):
    return built("swift", swift.build)


@pytest.fixture(scope="session")
def model_of(tmp_path_factory):
    """The file of a model, which is the same for all targets."""
    pytest.importorskip("isotok._kernel")
    files = {}

    def file_of(model, *flags):
        if (model, flags) not in files:
            folder = export(model, tmp_path_factory.mktemp("export"), "c", *flags)
            files[model, flags] = folder / "model.isotok"
        return files[model, flags]

    return file_of


@pytest.fixture(
    scope="session",
    params=[
        "c",
        pytest.param("js", marks=pytest.mark.slow),
        pytest.param("java", marks=pytest.mark.slow),
        pytest.param("swift", marks=pytest.mark.swift),
    ],
)
def runtime(request):
    """`runtime.open(file)` gives a tokenizer with the calls of index.d.ts, for each target."""
    package = request.getfixturevalue(f"{request.param}_package")
    kinds = {"c": InC, "js": InNode, "java": java.InJava, "swift": swift.InSwift}
    with kinds[request.param](package) as started:
        yield started
