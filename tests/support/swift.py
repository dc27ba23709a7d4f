"""The Swift package of an export, and the app of tests/export/swift that depends on it."""

import shutil
import subprocess

from support.data import ROOT
from support.exports import InNode


def build(package):
    """The package for debugging, and the app for release, so that both kinds of build are run."""
    app = shutil.copytree(ROOT / "tests" / "export" / "swift", _app(package), dirs_exist_ok=True)
    (example := app / "Sources" / "Requests").mkdir(exist_ok=True)
    shutil.copy(ROOT / "examples" / "requests.swift", example / "main.swift")
    _build_quietly(package, "debug")
    _build_quietly(app, "release")


def program(package, name):
    return _app(package) / ".build" / "release" / name


class InSwift(InNode):
    def __init__(self, package):
        self.port = [package / ".build" / "debug" / "port"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(program(package, "Remote"), **pipes)


def _app(package):
    return package.with_name("swift-app")


def _build_quietly(package, configuration):
    command = ["swift", "build", "--package-path", package, "--configuration", configuration]
    done = subprocess.run(command, cwd=package.parent, capture_output=True, text=True)
    said = done.stdout + done.stderr
    assert done.returncode == 0, said
    assert "warning" not in said and "unhandled" not in said, said
