"""`count` holds little of a long text, and what the system denies a command gets a message."""

import os
import subprocess
import sys
import tracemalloc

import pytest
from support.corpus import MODEL, ids_of, save, texts
from support.systems import needs_posix

from isotok.cli import count
from isotok.reading import whole

LONG = " ".join(texts(5000)) + " " * 70_000 + "<|end|>" * 300 + "灯台" * 400 + " end"


@pytest.mark.parametrize("flags", [[], ["--no-special-tokens"]])
@pytest.mark.parametrize(
    "name", ["chat-bpe", "embedding-bpe", "byte-fallback", "unigram", "wordpiece"]
)
def test_a_streamed_count_is_that_of_the_whole_text(isotok, monkeypatch, name, flags):
    monkeypatch.setattr(whole, "_PIECE_BYTES", 10_007)
    expected = len(ids_of(LONG, name, add_special_tokens=not flags))
    for limit in 0, 10, expected - 1, expected + 1:
        line = "count", MODEL.parent / name, *flags, "--limit", limit
        assert isotok(*line, stdin=LONG.encode())[1] == f"{min(limit, expected)}\n"


@pytest.mark.parametrize("flags", [[], ["--limit", 10]])
def test_count_holds_little(isotok, tmp_path, monkeypatch, flags):
    monkeypatch.setattr(whole, "_PIECE_BYTES", 2**17)
    file = save(tmp_path / "a.txt", b"The lamp is lit.\n" * 2**20)
    isotok("count", MODEL)  # for the imports
    tracemalloc.start()
    try:
        assert isotok("count", MODEL, file, *flags)[0] == 0
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("can't start new thread")])
def test_lack_of_memory(isotok, monkeypatch, error):
    def fail(given):
        raise error

    monkeypatch.setattr(count, "run", fail)
    status, _, errors = isotok("count", MODEL)
    assert status == 2
    assert errors.startswith("isotok: out of memory")


def run(redirection, *arguments):
    line = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "isotok", *arguments]
    done = subprocess.run(line, capture_output=True, text=True, input="a")
    return done.returncode, done.stdout, done.stderr


@needs_posix
@pytest.mark.parametrize("command", ["count", "encode"])
@pytest.mark.parametrize(("redirection", "stream"), [("<&-", "input"), (">&-", "output")])
def test_a_closed_stream(command, redirection, stream):
    message = f"isotok: standard {stream}: it is closed\n"
    assert run(redirection, command, MODEL) == (2, "", message)


@needs_posix
def test_without_standard_error_no_message_lands_among_the_data():
    assert run("2>&-", "count", MODEL, "missing") == (2, "", "")
    assert run("2>&-", "count", MODEL) == (0, "1\n", "")


@needs_posix
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk():
    status, _, errors = run(">/dev/full", "count", MODEL)
    assert (status, errors.count("\n")) == (2, 1)
