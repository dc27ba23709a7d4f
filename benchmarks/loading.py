"""Time and memory of a first load, with nothing on disk, as ratios to `tokenizers`.

Each figure comes from a fresh process. Memory is what is resident after encoding the corpus in
batches of 100 documents.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory


def measure(library: str, folder: str, corpus: str) -> None:
    start = time.perf_counter()
    if library == "isotok":
        from isotok import Tokenizer

        encode = Tokenizer.from_pretrained(folder, as_written=True).encode_flat
    else:
        import tokenizers

        tok = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
        tok.no_padding()
        encode = tok.encode_batch_fast
    seconds = time.perf_counter() - start
    with open(corpus, "rb") as lines:
        while batch := [json.loads(line)["text"] for line in islice(lines, 100)]:
            encode(batch)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    print(json.dumps([seconds, pages * os.sysconf("SC_PAGE_SIZE") / 1e6]))


def in_new_process(library: str, folder: str, corpus: str, cache: str) -> list[float]:
    code = f"import loading; loading.measure({library!r}, {folder!r}, {corpus!r})"
    environment = os.environ | {"ISOTOK_CACHE": cache}
    output = subprocess.check_output(
        [sys.executable, "-c", code], env=environment, cwd=Path(__file__).parent
    )
    return list(json.loads(output))


def one_round(folder: str, corpus: str) -> list[list[float]]:
    with TemporaryDirectory() as cache:
        libraries = ("tokenizers", "isotok", "isotok")
        return [in_new_process(library, folder, corpus, cache) for library in libraries]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=os.path.abspath, help='JSON Lines with a field "text"')
    parser.add_argument("folders", nargs="+", type=os.path.abspath)
    parser.add_argument("--rounds", type=int, default=3, help="the fastest of each library counts")
    options = parser.parse_args()
    print("| model | first load | memory then | memory, tables on disk |\n|---|---|---|---|")
    for folder in options.folders:
        rounds = [one_round(folder, options.corpus) for _ in range(options.rounds)]
        theirs, first, later = map(min, zip(*rounds, strict=True))
        print(
            f"| {Path(folder).name} | {first[0] / theirs[0]:.1f}× ({first[0]:.2f} s) "
            f"| {first[1] / theirs[1]:.2f}× ({first[1]:.0f} MB) "
            f"| {later[1] / theirs[1]:.2f}× ({later[1]:.0f} MB) |",
            flush=True,
        )


if __name__ == "__main__":
    main()
