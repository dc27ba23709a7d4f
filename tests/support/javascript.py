"""The examples of docs/javascript.md, and an app to run them in."""

import re
import shutil
import subprocess

from support.data import ROOT


def example(heading):
    """The first block of JavaScript below it."""
    page = (ROOT / "docs" / "javascript.md").read_text(encoding="utf-8")
    return re.search(rf"^#+ {heading}\n.*?^```js\n(.*?)^```", page, re.DOTALL | re.MULTILINE)[1]


def new_app(folder, package, node_modules):
    """It has the export in tok/. The tools are one folder up, so it can install packages too."""
    (folder / "node_modules").symlink_to(node_modules)
    shutil.copytree(package, folder / "app" / "tok")
    (folder / "app" / "package.json").write_text('{"type": "module"}')
    return folder / "app"


def run(folder, *command):
    """What it prints, and what it logs. It must succeed."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, done.stderr
