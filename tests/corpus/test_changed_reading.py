"""A restart goes on where logs, links, keys or quotes make it read otherwise than the first run."""

import json
import shlex
import subprocess
import sys

import pytest
from support.corpus import (
    command,
    corpus,
    identities,
    ids_in,
    ids_of,
    json_lines,
    manifest_in,
    rows_in,
    save,
)
from support.systems import needs_posix, symlink

KEY = b"-----BEGIN PRIVATE KEY-----\nAAAA\n"


@pytest.fixture
def data(tmp_path):
    return save(tmp_path / "data/a.md", b"one").parent


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def logged(out, data, log):
    with log.open("w") as file:
        return subprocess.run(command(out, data), stdout=file, stderr=file).returncode


def as_layout_2(out, stopped=False):
    """Take from the manifest what that layout did not have."""
    manifest = manifest_in(out) | {"layout": 2, "complete": not stopped}
    del manifest["printed_to"], manifest["options"]["quoting"], manifest["options"]["column"]
    (out / "_manifest.json").write_text(json.dumps(manifest))


def test_a_log_stays_passed_over(data):
    out = data / "shards"
    assert logged(out, data, data / "run.log") == 0
    assert logged(out, data, data / "again.log") == 0
    assert corpus(out, data).status == 0
    assert ids_in(out) == ids_of(["one"])


def in_shell(line, out, data):
    line = line.format(shlex.join(map(str, command(out, data))))
    return subprocess.run(line, shell=True, cwd=data, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows the far end of a pipe")
@pytest.mark.parametrize(
    "line", ["{} | tee run.log", "{} 2>&1 | cat | tee -a run.log", "{} | cat > run.log"]
)
def test_a_log_behind_a_pipe_is_passed_over(data, out, line):
    in_shell(line, out, data)
    assert (data / "run.log").read_text().count("1 document,") == 1
    assert corpus(out, data).status == 0
    assert ids_in(out) == ids_of(["one"])


@needs_posix
def test_an_input_that_the_shell_holds_open_is_read(data, out):
    assert "1 document," in in_shell("exec 3>> a.md; {} | cat", out, data).stdout


def test_an_input_that_is_printed_over_is_missed(data, out):
    save(data / "b.jsonl", json_lines(["two"]))
    corpus(out, data)
    assert logged(out, data, data / "b.jsonl") == 2
    assert ids_in(out) == ids_of(["one", "two"])


def test_a_restart_may_add_quoting(data, out):
    rows = "".join(f'{number}\t"row"\n' for number in range(3000))
    save(data / "b.tsv", f'id\ttext\n{rows}1\t"a\n2\tb"\n'.encode())
    flags = "--shard-size", "4K", "--skip-bad"
    assert "b.tsv: line 3002: a quote joins" in corpus(out, data, *flags).errors
    assert len(identities(out)) > 1
    assert corpus(out, data, *flags, "--quoting", "none").status == 0
    assert ids_in(out) == ids_of(["one", *['"row"'] * 3000, '"a', 'b"'])
    assert "quoting was" in corpus(out, data, *flags, "--quoting", "double").errors


def test_columns_are_kept_by_number(tmp_path, out):
    file = save(tmp_path / "a.tsv", b"7\tone\tx\n")
    assert corpus(out, file, "--column", 2, "--keep", 1).status == 0
    assert rows_in(out) == [{"input_ids": ids_of("one"), "1": "7"}]
    assert "column was 2, not 3" in corpus(out, file, "--column", 3, "--keep", 1).errors


def test_a_named_input_in_out_is_refused(data, out):
    inside = save(out / "b.md", b"two")
    assert f"holds input: {inside}" in corpus(out, data, inside).errors


class TestLayout2:
    def test_links_are_read_as_they_were(self, data, out, tmp_path):
        copies = save(data / "b.md", b"one"), save(data / "c.md", b"two")
        corpus(out, data)
        as_layout_2(out)
        before = identities(out)
        for copy, target in zip(copies, ["a.md", save(tmp_path / "x", b"two")], strict=True):
            copy.unlink()
            symlink(copy, target)
        assert "--follow-links" in corpus(out, data).errors
        assert corpus(out, data, "--follow-links").status == 0
        assert (ids_in(out), identities(out)) == (ids_of(["one", "one", "two"]), before)

    def test_a_key_leaves_its_shard_and_no_other_moves(self, data, out):
        files = data / "a.md", save(data / "b.pem", KEY), save(data / "c.md", b"two")
        corpus(out, *files, "--shard-size", len(KEY) + 3)
        as_layout_2(out)
        last = identities(out)["000001-000000.parquet"]
        for _ in range(2):
            assert "1 file left out" in corpus(out, data, "--shard-size", len(KEY) + 3).output
            assert ids_in(out) == ids_of(["one", "two"])
            assert identities(out)["000001-000000.parquet"] == last

    def test_a_run_that_took_its_log_for_input_can_end(self, data, out):
        log = save(data / "run.log", b"warning")
        corpus(out, data)
        as_layout_2(out, stopped=True)
        assert logged(out, data, log) == 0
        assert corpus(out, data).status == 0
        assert ids_in(out) == ids_of(["one"])

    def test_input_in_out_is_named(self, data):
        corpus(data / "en", data)
        as_layout_2(data / "en")
        save(data / "en/b.md", b"two")
        status, _, errors = corpus(data / "en", data)
        assert (status, ids_in(data / "en")) == (0, ids_of(["one"]))
        assert "not read, as they are in --out" in errors
