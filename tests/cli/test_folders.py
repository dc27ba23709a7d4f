"""What a folder stands for: no secret, no file twice, and nothing that the command writes."""

import gzip
import os
import subprocess
import sys

import pytest
from support.corpus import FLAGS, MODEL, json_lines, save
from support.systems import symlink

pytestmark = pytest.mark.usefixtures("in_scratch")
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%b\nsize 9\n" % (b"0" * 64)


def pem(label):
    return f"-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n".encode()


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    symlink(path, target)


@pytest.fixture
def refusal(isotok, command):
    def errors_of(*arguments):
        status, output, errors = isotok(command, *FLAGS[command], *arguments)
        assert (status, output) == (2, "")
        return errors

    return errors_of


@pytest.mark.parametrize(
    ("name", "target", "secret", "argument"),
    [
        ("notes.md", "../credentials", "credentials", "in"),
        ("notes.md", "../in2/x", "in2/x", "*/*.md"),
        ("env.cfg", ".env", "in/.env", "in"),
        ("git", ".git", "in/.git/config", "in/**/*"),
        ("more", "../other", "other/x", "in"),
        ("snapshots/1/x", "../../../blobs/y", "blobs/y", "in"),
    ],
)
def test_a_link_to_what_is_no_input(
    refusal, assert_reads, tmp_path, name, target, secret, argument
):
    save(tmp_path / "in/a.md", b"open")
    save(tmp_path / secret, b"secret")
    link(tmp_path / "in" / name, target)
    errors = refusal(argument)
    assert f"in/{name}: a link to " in errors
    assert "--follow-links" in errors
    assert_reads(["open", "secret"], argument, "--follow-links")


@pytest.mark.parametrize("arguments", [["in", "b"], ["in/lib", "in/lib64", "b"], ["*/**/*.md"]])
def test_a_file_is_read_once(assert_reads, tmp_path, arguments):
    save(tmp_path / "in/lib/a.md", b"one")
    save(tmp_path / "b/b.md", b"one")
    link(tmp_path / "in/lib64", "lib")
    link(tmp_path / "in/alias.md", "../b/b.md")
    assert_reads(["one", "one"], *arguments)


def test_links_that_fan_out_are_walked_once(assert_reads, tmp_path):
    save(tmp_path / "in/40/a.md", b"one")
    for level in range(40):
        for name in "ab":
            link(tmp_path / f"in/{level}/{name}", f"../{level + 1}" if level > 20 else "../40")
    assert_reads(["one"], "in")


@pytest.mark.parametrize("argument", ["snapshots/1", "snapshots/1/*/*.jsonl"])
def test_a_snapshot_of_the_hub(assert_reads, tmp_path, argument):
    repository = tmp_path / ".cache/datasets--a--b"
    save(repository / "blobs/x", json_lines(["own"]))
    save(repository.parent / "blobs/ab/abc", json_lines(["shared"]))
    link(repository / "blobs/y", "../../blobs/ab/abc")
    for name in "xy":
        link(repository / f"snapshots/1/data/{name}.jsonl", f"../../../blobs/{name}")
    assert_reads(["own", "shared"], repository / argument)


def test_private_keys_are_left_out(assert_reads, tmp_path):
    keys = {
        "id_ed25519": pem("OPENSSH PRIVATE KEY"),
        "key.txt": b"\xef\xbb\xbf\r\n" + pem("PRIVATE KEY"),
        "key.pem.gz": pem("RSA PRIVATE KEY"),
        "key.asc": pem("PGP PRIVATE KEY BLOCK"),
        "server.pem": pem("CERTIFICATE") + pem("EC PRIVATE KEY"),
    }
    kept = {"a.crt": pem("CERTIFICATE"), "b.md": b"It starts with " + pem("PRIVATE KEY")}
    for name, data in (keys | kept).items():
        save(tmp_path / "in" / name, data)
    errors = assert_reads([data.decode() for data in kept.values()], "in")
    assert "left out 5 files (a private key)" in errors


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv.gz", "a.txt", "a.json"])
def test_a_pointer_in_place_of_data(refusal, tmp_path, name):
    save(tmp_path / "in/b.md", b"text")
    (tmp_path / "in" / name).write_bytes(POINTER)
    assert f"{name}: a Git LFS pointer, not the file itself; fetch it with" in refusal("in")


def test_other_pointers_are_left_out(assert_reads, tmp_path):
    save(tmp_path / "in/a.md", b"text")
    save(tmp_path / "in/model.bin", POINTER)
    assert "git lfs pull" in assert_reads(["text"], "in")


@pytest.mark.parametrize("name", ["a.jsonl.zst", "a.zst"])
def test_a_long_window(refusal, tmp_path, name):
    save(tmp_path / "in/b.md", b"text")
    # The magic number, no flags, a window of 2 ** (10 + 21) bytes, and a last raw block of 1 byte.
    (tmp_path / "in" / name).write_bytes(b"\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00a")
    assert "zstd -d --long=31" in refusal("in")


@pytest.mark.parametrize("command", ["train", "corpus"])
class TestOut:
    @pytest.mark.parametrize("argument", [".", "*/*.jsonl"])
    def test_it_may_not_hide_input(self, refusal, tmp_path, argument):
        save(tmp_path / "de/a.jsonl", json_lines(["eins"]))
        save(tmp_path / "out/a.jsonl", json_lines(["one"]))
        assert "holds input: " in refusal(argument)
        assert os.listdir("out") == ["a.jsonl"]

    def test_its_own_files_are_no_input(self, assert_reads, tmp_path):
        save(tmp_path / "a.md", b"one")
        assert_reads(["one"], ".")
        assert "left out" not in assert_reads(["one"], ".")


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("arguments", [["."], ["./a.md", "./z.log"]])
def test_what_is_being_printed_is_no_input(tmp_path, stream, arguments):
    save(tmp_path / "a.md", b"a")
    with save(tmp_path / "z.log", b"earlier\n").open("a") as log:
        streams = {"stdout": subprocess.PIPE, stream: log}
        line = [sys.executable, "-m", "isotok", "count", MODEL, *arguments]
        done = subprocess.run(line, text=True, **streams)
    assert (done.stdout or (tmp_path / "z.log").read_text()).endswith("1\t./a.md\n1\ttotal\n")


@pytest.mark.parametrize("name", ["a.jsonl", "a.md", "a.csv", "a.jsonl.gz"])
def test_no_more_is_read_than_was_listed(assert_reads, tmp_path, monkeypatch, name):
    from isotok.reading import finding

    data = {"md": b"one", "csv": b"text\none\n"}.get(name[2:], json_lines(["one"]))
    listings = finding.listings

    def list_and_grow(*arguments):
        listed = listings(*arguments)
        with (tmp_path / "in" / name).open("ab") as file:
            file.write(gzip.compress(data) if name.endswith(".gz") else data)
        return listed

    save(tmp_path / "in" / name, data)
    monkeypatch.setattr(finding, "listings", list_and_grow)
    assert_reads(["one"], "in")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_file_without_a_size(isotok):
    assert isotok("count", MODEL, "/proc/sys/kernel/ostype") == isotok(
        "count", MODEL, stdin=b"Linux\n"
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs long paths")
def test_folders_nested_too_deeply(refusal):
    paths = ["in" + "/d" * depth for depth in range(1100)]
    for path in paths:
        os.mkdir(path)
    try:
        assert "in: folders are nested more than 500 deep" in refusal("in")
    finally:
        for path in reversed(paths):  # `shutil.rmtree` recurses
            os.rmdir(path)
