"""Inputs for `isotok corpus`, ways to run it, and its output read back."""

import io
import json
import os
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from random import Random
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from isotok.cli import main
from support.data import FIXTURES
from support.fixtures import theirs

MODEL = FIXTURES / "chat-bpe"
FLAGS = {  # for each command that reads input
    "count": [MODEL, "--json"],
    "chunk": [MODEL, "--jsonl", "--max-tokens", 999],
    "train": ["--vocab-size", 999, "--no-split", "--quiet", "--out", "out"],
    "corpus": [MODEL, "--out", "out"],
}
_WORDS = ["the", "light", "Größe", "灯台", "🙂", '"so"', "a,b", "\\n", "<|end|>", "007", "\u2028"]


class Result(NamedTuple):
    status: int
    output: str
    errors: str


def texts(count, words=12, breaks=("\n", "\r\n")):
    """No two are the same, so that a lost, doubled or moved one shows."""
    random = Random(count)
    choices = [*_WORDS, *breaks]
    return [
        " ".join([str(number), *random.choices(choices, k=random.randrange(words))])
        for number in range(count)
    ]


def ids_of(documents, name="chat-bpe", **options):
    return theirs(name)(documents, **options)["input_ids"]


def save(path, data):
    """Compressed as the name says."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with pa.output_stream(path) as file:
        file.write(data)
    return path


def alter(path, old=b"0", new=b"7"):
    """Change its content, and keep its size and time."""
    status = path.stat()
    time.sleep(0.02)  # longer than a step of the file system's clock
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def json_lines(rows):
    rows = ({"text": row} if isinstance(row, str) else row for row in rows)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def corpus(out, *arguments, model=MODEL):
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        try:
            status = main(list(map(str, ["corpus", model, *arguments, "--out", out])))
        except SystemExit as stop:
            status = stop.code
    return Result(status, output.getvalue(), errors.getvalue())


def command(out, *arguments, prelude=""):
    """For a process of its own, which first runs the Python code in `prelude`."""
    program = f"{prelude}\nfrom isotok.cli import main\nraise SystemExit(main())"
    return [sys.executable, "-c", program, *map(str, ["corpus", MODEL, *arguments, "--out", out])]


def rows_in(out):
    shards = sorted(out.glob("*.parquet"))
    return [row for shard in shards for row in pq.read_table(shard).to_pylist()]


def ids_in(out):
    return [row["input_ids"] for row in rows_in(out)]


def manifest_in(out):
    return json.loads((out / "_manifest.json").read_bytes())


def files_in(out):
    return {path.name: path.read_bytes() for path in sorted(out.iterdir()) if path.is_file()}


def identities(out):
    """That of a shard changes when it is replaced."""
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in out.glob("0*")}
