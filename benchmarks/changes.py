"""What a first use of each feature, and a changed copy, cost once the tables are on disk.

    python benchmarks/changes.py MODEL...

Each job runs in a fresh process, after the load. Its time is given in warm loads: the import and
the load in that same process. The last job is given in loads without the import.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

JOBS = {
    "stream step": "tok.decode_stream().step(50)",
    "`token_bytes`": "tok.token_bytes(50)",
    "`literal=True`": "tok.encode('a lamp', literal=True)",
    "`replace`": "tok.replace(padding_side='left', pad_token=tok.all_special_tokens[0])('a')",
    "`with_tokens`": "tok.with_tokens(['ferryman']).encode('a ferryman')",
    "300 × `with_tokens`": (
        "began = clock(); load(); loaded = clock()\n"
        "for n in range(300): tok = tok.with_tokens([f'word{n}']); tok.encode('a word7')"
    ),
}
PROGRAM = """
import sys
from time import perf_counter as clock
began = clock()
import isotok
load = lambda: isotok.Tokenizer.from_pretrained(sys.argv[1])
tok = load()
loaded = clock()
{job}
print((clock() - loaded) / (loaded - began), loaded - began, "isotok.spec" in sys.modules)
"""
TRIES = 5


def run(model: str, job: str, cache: str) -> tuple[float, float, bool]:
    command = [sys.executable, "-c", PROGRAM.format(job=job), model]
    environment = os.environ | {"ISOTOK_CACHE": cache}
    ratio, seconds, parsed = subprocess.check_output(command, env=environment).split()
    return float(ratio), float(seconds), parsed == b"True"


def row(model: str) -> list[str]:
    with tempfile.TemporaryDirectory() as cache:
        run(model, "", cache)
        before = sum(file.stat().st_size for file in Path(cache).iterdir())
        warm = statistics.median(run(model, "", cache)[1] for _ in range(TRIES))
        cells = [Path(model).name, f"{warm * 1e3:.0f} ms"]
        for job in JOBS.values():
            ratios, _, parsed = zip(*(run(model, job, cache) for _ in range(TRIES)), strict=True)
            cells.append(f"{statistics.median(ratios):.2f}" + " (parses)" * any(parsed))
        after = sum(file.stat().st_size for file in Path(cache).iterdir())
    return [*cells, f"{after - before:,} bytes"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    models = parser.parse_args().models
    heads = ["model", "warm load", *JOBS, "added on disk"]
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    for model in models:
        print("|", " | ".join(row(model)), "|", flush=True)


if __name__ == "__main__":
    main()
