"""Time `isotok corpus` end to end beside a peer, on the same cores.

The input is the given JSON Lines files, repeated to the wanted size as one file.

`datasets.map` with `transformers` is slow, so it gets an even sample of them, and its imports and
the loading of its tokenizer are not timed. With --gigatoken, that library's `encode_files` is the
peer, of `isotok count` too. Then all are whole processes, although the peer writes nothing.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from isotok import Tokenizer
from isotok.runtime.engines import usable_cores

MB = 10**6
GIGATOKEN = """
import sys, gigatoken
rows = gigatoken.Tokenizer(sys.argv[1]).encode_files(gigatoken.JsonlFileSource([sys.argv[2]]))
print(len(rows.layout.content))
"""


def repeat(files, megabytes, path):
    with path.open("wb") as out:
        for line in cycle(line for file in files for line in lines_of(file)):
            if out.tell() >= megabytes * MB:
                break
            out.write(line)
        os.fsync(out.fileno())
    return path


def lines_of(file):
    with file.open("rb") as lines:
        yield from (line.rstrip() + b"\n" for line in lines if line.strip())


def sample(files, megabytes, path):
    lines = [line for file in files for line in lines_of(file)]
    step = max(1, round(sum(map(len, lines)) / (megabytes * MB)))
    path.write_bytes(b"".join(lines[::step]))
    return path


def run_command(model, file, out, *options):
    """The summary, the seconds, and the resources that the process used."""
    command = [sys.executable, "-m", "isotok", "corpus", model, file, "--out", out, "--json"]
    start = time.perf_counter()
    process = subprocess.Popen([*command, *options], stdout=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit("isotok corpus failed")
    return json.load(process.stdout), seconds, usage


def ours(model, file, out, format):
    summary, seconds, usage = run_command(model, file, out, "--format", format)
    size, written = file.stat().st_size, sum(path.stat().st_size for path in out.glob("0*"))
    print(
        f"isotok corpus, {format}, {size / MB:.0f} MB: {size / MB / seconds:.1f} MB/s, "
        f"{summary['tokens'] / seconds / 1e6:.1f} M tokens/s, "
        f"{(usage.ru_utime + usage.ru_stime) / seconds:.2f} cores busy, "
        f"peak memory {usage.ru_maxrss * 1024 / MB:.0f} MB, output {written / size:.0%} of input"
    )
    return size / seconds


def peer(model, file, scratch):
    """The better of its two ways to use the cores: threads in `tokenizers`, or processes."""
    import datasets
    import pyarrow.parquet as pq
    from transformers import AutoTokenizer

    datasets.config.HF_HUB_OFFLINE = True  # or it reports each load to the hub
    datasets.disable_progress_bars()
    tok = AutoTokenizer.from_pretrained(model)
    expected = pq.read_table(scratch / "sample")["input_ids"].to_pylist()

    def encode(batch):
        return tok(batch["text"], return_attention_mask=False, verbose=False)

    rates, size = [], file.stat().st_size
    for processes in usable_cores(), None:
        os.environ["TOKENIZERS_PARALLELISM"] = "false" if processes else "true"
        start = time.perf_counter()
        rows = datasets.Dataset.from_json(str(file), cache_dir=str(scratch / f"peer-{processes}"))
        rows = rows.map(encode, batched=True, num_proc=processes, remove_columns=rows.column_names)
        rates.append(size / (time.perf_counter() - start))
        if rows.to_dict()["input_ids"] != expected:
            sys.exit("the ids differ")
        print(f"datasets.map, num_proc={processes}, {size / MB:.0f} MB: {rates[-1] / MB:.2f} MB/s")
    return max(rates)


def race(model, file, sample, out, rounds):
    """The best time of each command. They take turns, after a run on the sample to warm up."""
    ours = [sys.executable, "-m", "isotok"]
    corpus = [*ours, "corpus", "--no-special-tokens", "--json", "--out", out, "--format"]
    commands = {
        "gigatoken": [sys.executable, "-c", GIGATOKEN, Path(model, "tokenizer.json")],
        "count": [*ours, "count", "--no-special-tokens", model],
        "megatron": [*corpus, "megatron", model],
        "parquet": [*corpus, "parquet", model],
    }
    best, tokens = {}, {}
    for input in [sample, *[file] * rounds]:
        for name, command in list(commands.items()):
            shutil.rmtree(out, ignore_errors=True)
            start = time.perf_counter()
            done = subprocess.run([*command, input], capture_output=True, text=True)
            seconds = time.perf_counter() - start
            if done.returncode and name == "gigatoken":
                print(f"gigatoken fails: {done.stderr}", file=sys.stderr)
                del commands[name]
            elif done.returncode:
                sys.exit(done.stderr)
            elif input == file:
                best[name] = min(seconds, best.get(name, seconds))
                printed = json.loads(done.stdout)
                tokens[name] = printed["tokens"] if isinstance(printed, dict) else printed
    peer = best.pop("gigatoken", None)
    cells = [f"{s:.2f} s" + (f" ({peer / s:.1f} times)" if peer else "") for s in best.values()]
    print("|", " | ".join([Path(model).name, f"{peer:.2f} s" if peer else "fails", *cells]), "|")
    if len(set(tokens.values())) > 1:
        print(f"the numbers of tokens differ: {tokens}")


def shares(model, files, scratch):
    """Do the steps of a run one after another, and charge the CPU time to the innermost."""
    from isotok.corpus import at_once, inputs, writers
    from isotok.corpus.columns import common_schema
    from isotok.corpus.encoder import Encoder
    from isotok.corpus.folder import Folder
    from isotok.corpus.options import Options
    from isotok.reading.kinds import Rules
    from isotok.reading.readers import reader_of

    seconds, options, folder = Counter(), Options(), Folder(scratch / "shares")
    encoder = Encoder(Tokenizer.from_pretrained(model, threads=1), options)

    @contextmanager
    def step(name):
        start = time.process_time() - seconds.total()
        yield
        seconds[name] += time.process_time() - seconds.total() - start

    def tables(found):
        schema = common_schema(found, options)
        for reader in (reader_of(file, options.field) for file in found):
            blocks = reader.blocks(reader.whole_file(), options.block_size)
            while True:
                with step("reading"):
                    if not (block := next(blocks, None)):
                        break
                    documents = at_once.table_of(reader, block, schema)
                with step("encoding"):
                    table = encoder.encode(documents).table
                yield table

    with folder.locked(), step("writing"):
        found = inputs.find(list(map(str, files)), Rules(), folder.path)
        writers.write_parquet(folder, "all", tables(found))
    print("CPU time:", ", ".join(f"{k} {v / seconds.total():.0%}" for k, v in seconds.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a hub name or a folder")
    parser.add_argument("files", type=Path, nargs="+", help='JSON Lines with a "text" field')
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--peer-megabytes", type=float, default=10, help="0 leaves the peer out")
    parser.add_argument("--format", default="parquet")
    parser.add_argument("--gigatoken", type=int, metavar="ROUNDS", help="the model is a folder")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        large = repeat(given.files, given.megabytes, scratch / "large.jsonl")
        sampled = 1 if given.gigatoken else given.peer_megabytes or 1
        small = sample(given.files, sampled, scratch / "small.jsonl")
        if given.gigatoken:
            race(given.model, large, small, scratch / "out", given.gigatoken)
            return
        run_command(given.model, small, scratch / "sample")  # this also compiles the tables
        rate = ours(given.model, large, scratch / "large", given.format)
        if given.peer_megabytes:
            shares(given.model, given.files, scratch)
            print(f"ratio: {rate / peer(given.model, small, scratch):.1f}")


if __name__ == "__main__":
    main()
