"""However a run ends, the same command again gives what an undisturbed run gives."""

import json
import os
import subprocess
import threading

import pytest
from support.corpus import (
    alter,
    command,
    corpus,
    files_in,
    identities,
    ids_in,
    ids_of,
    json_lines,
    manifest_in,
    save,
    texts,
)
from support.data import FIXTURES
from support.systems import needs_posix

DOCUMENTS = texts(120)
SMALL = "--shard-size", "1K"

# The process signals itself just before it gives a final name to its nth file.
AT_RENAME = """
import itertools, os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
renames = itertools.count(1)
def hook(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith(".draft") and next(renames) == {nth}:
        {action}
sys.addaudithook(hook)
"""
KILL = "os.kill(os.getpid(), 9)"  # on Windows, 9 is then the status
PAUSE = "print(flush=True), sys.stdin.read()"
PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)


@pytest.fixture
def data(tmp_path):
    """Three units of one shard each, then one unit of three shards."""
    save(tmp_path / "data/a.jsonl", json_lines(DOCUMENTS[:55]))
    save(tmp_path / "data/b.jsonl.gz", json_lines(DOCUMENTS[55:]))
    return tmp_path / "data"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def assert_recovers(out, *arguments):
    clean = out.with_name("clean")
    assert corpus(clean, *arguments).status == 0
    for name in identities(out):
        assert (out / name).read_bytes() == (clean / name).read_bytes()
    finished = [path.stem for path in out.glob(".isotok/*-*.receipt")]
    kept = {name: id for name, id in identities(out).items() if name.split(".")[0] in finished}
    assert corpus(out, *arguments).status == 0
    assert files_in(out) == files_in(clean)
    assert kept.items() <= identities(out).items()
    assert not list(out.rglob("*.draft"))


@pytest.mark.slow
@pytest.mark.parametrize("nth", [1, 2, 3, 4, 9, 14, 17])
def test_sigkill(data, out, nth):
    prelude = AT_RENAME.format(nth=nth, action=KILL)
    killed = subprocess.run(command(out, data, *SMALL, "--threads", 3, prelude=prelude))
    assert killed.returncode in (-9, 9)
    assert_recovers(out, data, *SMALL)
    assert ids_in(out) == ids_of(DOCUMENTS)


def test_sigkill_between_bin_and_idx(data, out):
    arguments = data, *SMALL, "--format", "megatron", "--threads", 1
    subprocess.run(command(out, *arguments, prelude=AT_RENAME.format(nth=3, action=KILL)))
    assert list(identities(out)) == ["000000-000000.bin"]
    assert_recovers(out, *arguments)


def test_ctrl_c(data, out):
    prelude = AT_RENAME.format(nth=5, action="signal.raise_signal(signal.SIGINT)")
    stopped = subprocess.run(command(out, data, *SMALL, prelude=prelude), capture_output=True)
    assert stopped.returncode == 130
    assert b"Traceback" not in stopped.stderr
    assert not list(out.rglob("*.draft"))
    assert_recovers(out, data, *SMALL)


@needs_posix
@pytest.mark.parametrize("format", ["parquet", "megatron"])
def test_a_write_that_fails(tmp_path, out, format):
    """A limit on the size of files stands in for a full disk."""
    arguments = save(tmp_path / "in.jsonl", json_lines(texts(900))), "--format", format
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    failed = subprocess.run(command(out, *arguments, prelude=prelude), capture_output=True)
    assert failed.returncode == 2
    assert failed.stderr.decode().endswith(f"isotok: {out}: File too large\n")
    assert list(files_in(out)) == ["_manifest.json"]
    assert_recovers(out, *arguments)


def test_a_second_run_at_the_same_time(data, out):
    prelude = AT_RENAME.format(nth=5, action=PAUSE)
    with subprocess.Popen(command(out, data, *SMALL, prelude=prelude), **PIPES) as first:
        first.stdout.readline()
        status, _, errors = corpus(out, data, *SMALL)
        first.communicate()
    assert status == 2
    assert "another run is writing here" in errors
    assert (first.returncode, ids_in(out)) == (0, ids_of(DOCUMENTS))


def test_only_lost_and_damaged_shards_are_made_again(data, out):
    summary = corpus(out, data, *SMALL).output
    before, files = identities(out), files_in(out)
    lost, *_, damaged, _ = sorted(before)
    (out / lost).unlink()
    alter(out / damaged)
    assert corpus(out, data, *SMALL).output == summary
    assert files_in(out) == files
    assert {name for name, id in identities(out).items() if id != before[name]} == {lost, damaged}


def edit_manifest(out, **changes):
    save(out / "_manifest.json", json.dumps(manifest_in(out) | changes).encode())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data, out: alter(data / "a.jsonl"), "a.jsonl has changed"),
        (lambda data, out: save(data / "c.txt", b"c"), "c.txt is new"),
        (lambda data, out: (data / "a.jsonl").unlink(), "a.jsonl is now missing"),
        (lambda data, out: (out / "_manifest.json").unlink(), "has shards but no _manifest.json"),
        (lambda data, out: save(out / "_manifest.json", b"{"), "_manifest.json: Expecting"),
        (lambda data, out: edit_manifest(out, version=3), "/version: found 3"),
    ],
)
def test_changes_are_refused(data, out, change, message):
    corpus(out, data)
    change(data, out)
    before = files_in(out)
    status, _, errors = corpus(out, data)
    assert (status, files_in(out)) == (2, before)
    assert message in errors


def test_a_touched_input_is_the_same(data, out):
    summary, before = corpus(out, data, *SMALL).output, identities(out)
    os.utime(data / "a.jsonl", (0, 0))
    assert corpus(out, data, *SMALL) == (0, summary, "")
    assert identities(out) == before


def test_another_command_is_refused(data, out):
    corpus(out, data, "--skip-bad")
    before = files_in(out)
    for (status, _, errors), message in [
        (corpus(out, data, "--skip-bad", model=FIXTURES / "unigram"), "had another hash"),
        (corpus(out, data, "--skip-bad", "--eos"), "eos was false, not true"),
        (corpus(out, data), "skip_bad was true, not false"),
        (corpus(out, data / "b.jsonl.gz", data / "a.jsonl", "--skip-bad"), "another order"),
    ]:
        assert (status, files_in(out)) == (2, before)
        assert message in errors


def test_the_tokenizers_path_may_be_spelled_otherwise(data, out, monkeypatch):
    monkeypatch.chdir(FIXTURES)
    models = FIXTURES / "chat-bpe", "chat-bpe", "chat-bpe/"
    assert [corpus(out, data, model=model).status for model in models] == [0, 0, 0]


def test_a_run_that_wrote_nothing_can_be_corrected(data, out):
    assert corpus(out, data, "--field", "typo").status == 2
    assert corpus(out, data).status == 0


@pytest.mark.parametrize(("change", "status"), [(alter, 2), (os.utime, 0)])
def test_an_input_that_changes_during_the_run(data, out, change, status):
    """Nothing that was read from the other content is used once the file is restored."""
    prelude, original = AT_RENAME.format(nth=1, action=PAUSE), files_in(data)["a.jsonl"]
    with subprocess.Popen(command(out, data, prelude=prelude), **PIPES) as run:
        run.stdout.readline()
        change(data / "a.jsonl")
        assert (b"a.jsonl changed during the run" in run.communicate()[1]) == bool(status)
    assert (run.returncode, manifest_in(out)["complete"]) == (status, not status)
    save(data / "a.jsonl", original)
    assert (corpus(out, data).status, ids_in(out)) == (0, ids_of(DOCUMENTS))


def test_a_fault_of_the_disk_that_is_reported_once_in_mid_file(data, out, monkeypatch):
    def fsync(_):
        if faults and threading.current_thread().name.startswith("sender"):
            raise faults.pop()

    faults = [OSError(5, "Input/output error")]
    monkeypatch.setattr("isotok.corpus.folder._SEND_BYTES", 1)
    monkeypatch.setattr(os, "fsync", fsync)
    assert "Input/output error" in corpus(out, data).errors
    assert files_in(out) == {}
    assert (corpus(out, data).status, ids_in(out)) == (0, ids_of(DOCUMENTS))
