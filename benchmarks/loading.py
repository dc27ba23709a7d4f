"""Time and memory of a load, as ratios to `tokenizers`.

The time is that of a whole process, which imports, loads and encodes one sentence: first with
nothing on disk, then from a read-only cache that `isotok compile` has filled. Memory is what is
resident after encoding the corpus in batches of 100 documents.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

LOAD = {
    "tokenizers": """
import sys, tokenizers
tok = tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json")
tok.no_padding()
encode = tok.encode_batch_fast
tok.encode("The keeper lit the lamp.")
""",
    "isotok": """
import sys, isotok
tok = isotok.Tokenizer.from_pretrained(sys.argv[1])
encode = tok.encode_flat
tok.encode("The keeper lit the lamp.")
""",
}
COMPILE = "import sys, isotok.cli; sys.exit(isotok.cli.main())"
MEMORY = """
import itertools, json, os
with open(sys.argv[2], "rb") as lines:
    while batch := [json.loads(line)["text"] for line in itertools.islice(lines, 100)]:
        encode(batch)
print(int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6)
"""


def run(code: str, cache: str, *arguments: str) -> bytes:
    environment = os.environ | {"ISOTOK_CACHE": cache}
    return subprocess.check_output([sys.executable, "-c", code, *arguments], env=environment)


def seconds(library: str, folder: str, cache: str | None = None) -> float:
    with TemporaryDirectory() as empty:
        start = time.perf_counter()
        run(LOAD[library], cache or empty, folder)
        return time.perf_counter() - start


def time_cells(folder: str, rounds: int) -> list[str]:
    with TemporaryDirectory() as filled:
        run(COMPILE, filled, "compile", folder)
        os.chmod(filled, 0o555)
        starts = [("tokenizers", None), ("isotok", None), ("isotok", filled)]
        times = [[seconds(it, folder, cache) for it, cache in starts] for _ in range(rounds)]
    theirs, first, warm = map(min, zip(*times, strict=True))
    size = os.path.getsize(f"{folder}/tokenizer.json") / 1e6
    return [
        f"{size:.1f} MB",
        f"{first / theirs:.1f}× ({first:.2f} s)",
        f"{warm / theirs:.2f}× ({warm * 1000:.0f} ms)",
    ]


def memory_cells(folder: str, corpus: str) -> list[str]:
    with TemporaryDirectory() as cache:
        libraries = ("tokenizers", "isotok", "isotok")
        theirs, *ours = (float(run(LOAD[it] + MEMORY, cache, folder, corpus)) for it in libraries)
    return [f"{size / theirs:.2f}× ({size:.0f} MB)" for size in ours]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--corpus", help='to measure memory too: JSON Lines with a field "text"')
    parser.add_argument("--rounds", type=int, default=5, help="the fastest of each library counts")
    options = parser.parse_args()
    header = ["model", "file", "first load", "after isotok compile"]
    header += ["memory then", "memory, tables on disk"] if options.corpus else []
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for folder in options.folders:
        cells = [Path(folder).name, *time_cells(folder, options.rounds)]
        cells += memory_cells(folder, options.corpus) if options.corpus else []
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
