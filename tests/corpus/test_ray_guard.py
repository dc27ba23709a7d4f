"""What `--ray` asks of Ray. The Ray here is a stand-in that starts nothing."""

import subprocess

import pytest
from support.corpus import command, save

RAY = {
    "__init__.py": b"""
__version__ = "9.0"
def init(*arguments, **options):
    from ray._private import node, ray_constants
    node.Node().start_api_server()
    raise SystemExit(f"started, open to other machines: {ray_constants.ENABLE_RAY_CLUSTER}")
def shutdown(): pass
""",
    "_private/node.py": b"class Node:\n def start_api_server(self): raise SystemExit('server')",
    "_private/ray_constants.py": b"ENABLE_RAY_CLUSTER = True",
}


def run_with(tmp_path, changes):
    for name, source in (RAY | changes).items():
        if source is not None:
            save(tmp_path / "ray" / name, source)
    arguments = save(tmp_path / "in.txt", b"a"), "--ray"
    prelude = f"import sys; sys.path.insert(0, {str(tmp_path)!r})"
    line = command(tmp_path / "out", *arguments, prelude=prelude)
    return subprocess.run(line, capture_output=True, text=True)


def test_a_local_instance_stays_on_loopback_whatever_ray_read_at_import(tmp_path):
    assert run_with(tmp_path, {}).stderr.endswith("started, open to other machines: False\n")


@pytest.mark.parametrize(
    "changes",
    [
        {"_private/node.py": b"class Node: pass"},
        {"_private/node.py": None},
        {"_private/ray_constants.py": b""},
    ],
)
def test_none_is_started_without_the_means_to_keep_it_there(tmp_path, changes):
    done = run_with(tmp_path, changes)
    assert done.returncode == 2
    assert "no local instance is started, as Ray 9.0 cannot be kept on loopback" in done.stderr
