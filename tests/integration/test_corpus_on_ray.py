"""Ray gives the same shards. Each instance here is our own, on loopback, in another process."""

import json
import re
import subprocess
import sys
import time
from importlib.util import find_spec
from ipaddress import ip_address
from tempfile import TemporaryDirectory

import pytest
from support.chats import answer, user
from support.corpus import command, corpus, files_in, ids_in, ids_of, json_lines, save, texts
from support.data import ROOT

psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs Ray")

# Prints its address, waits for a line, and then runs the manual's example for Ray Data.
CLUSTER = """
import json, sys
from isotok.corpus.on_ray import LOCAL, connected
with connected(LOCAL, cpus=2) as ray:
    print(ray.get_runtime_context().gcs_address, flush=True)
    exec(json.loads(input()))
    rows = tokenized(ray.data.from_items([{"text": text} for text in sys.argv[1:]])).take_all()
    print(json.dumps({row["text"]: list(map(int, row["input_ids"])) for row in rows}))
"""


@pytest.fixture(autouse=True)
def private_ray(monkeypatch):
    with TemporaryDirectory() as folder:  # a short path, as Ray puts sockets in it
        monkeypatch.setenv("HOME", folder)
        monkeypatch.setenv("RAY_TMPDIR", folder)
        yield


def assert_on_loopback(processes):
    for process in processes:
        assert not any("dashboard.py" in word for word in process.cmdline())
        for connection in process.net_connections():
            address = ip_address(connection.laddr.ip)
            assert (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_a_killed_worker(tmp_path):
    documents, out = texts(1500), tmp_path / "out"
    arguments = save(tmp_path / "in.jsonl.gz", json_lines(documents)), "--shard-size", 500
    with psutil.Popen(command(out, *arguments, "--threads", 1, "--ray")) as driver:
        while not any(out.glob("*.parquet")):
            assert driver.poll() is None
            time.sleep(0.005)
        ours = [each for each in driver.children(recursive=True) if each.cmdline()]
        (worker,) = [each for each in ours if each.cmdline()[0].startswith("ray::_work")]
        worker.suspend()
        try:
            written = len(list(out.glob("*.parquet")))
            assert_on_loopback([driver, *ours])
        finally:
            worker.kill()
    assert driver.returncode == 0
    assert written < len(list(out.glob("*.parquet")))
    assert ids_in(out) == ids_of(documents)
    corpus(tmp_path / "plain", *arguments)
    assert files_in(out) == files_in(tmp_path / "plain")


def test_chats(tmp_path):
    rows = [{"messages": [user(text), answer(text)]} for text in texts(20)]
    arguments = save(tmp_path / "in.jsonl", json_lines(rows)), "--chat", "--shard-size", "1K"
    subprocess.run(command(tmp_path / "ray", *arguments, "--threads", 1, "--ray"), check=True)
    corpus(tmp_path / "plain", *arguments)
    assert files_in(tmp_path / "ray") == files_in(tmp_path / "plain")
    assert len(ids_in(tmp_path / "ray")) == 20


def test_a_running_cluster(tmp_path, monkeypatch):
    """A bad row is reported as without Ray, and threads can finish what Ray began."""
    documents, out = texts(60), tmp_path / "out"
    arguments = save(tmp_path / "in.jsonl", json_lines(documents) + b"{}"), "--shard-size", "1K"
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/corpus.md").read_text(), re.S)
    (example,) = [code for code in examples if "map_batches" in code]
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # the driver stays on loopback too
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", CLUSTER, *documents], cwd=ROOT, **pipes
    ) as cluster:
        address = cluster.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        failed = subprocess.run(command(out, *arguments, "--ray", address), capture_output=True)
        mapped = cluster.communicate(json.dumps(example))[0].splitlines()[-1]
    assert failed.returncode == 2
    assert b"in.jsonl: line 61: the field 'text' is missing" in failed.stderr
    assert b"Traceback" not in failed.stderr
    assert any(out.glob("*.parquet"))
    corpus(out, *arguments, "--skip-bad")
    assert ids_in(out) == ids_of(documents)
    assert json.loads(mapped) == dict(zip(documents, ids_of(documents), strict=True))


def test_workers_read_as_the_flags_say(tmp_path):
    save(tmp_path / "in/a.tsv", b'1\t"one\n2\ttwo"\n')
    (tmp_path / "in/b.tsv").symlink_to(save(tmp_path / "outside", b"3\tthree\n"))
    flags = "--column", 2, "--quoting", "none", "--follow-links", "--threads", 1, "--ray"
    subprocess.run(command(tmp_path / "out", tmp_path / "in", *flags), check=True)
    assert ids_in(tmp_path / "out") == ids_of(['"one', 'two"', "three"])
