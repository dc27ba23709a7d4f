"""Memory over a million calls on fresh text, and the time of words that are built to collide."""

import argparse
import json
import random
import resource
import time
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

from isotok import Tokenizer

CALLS, WORDS, SEEDS = 1_000_000, 300_000, 10
LETTERS = bytes(ord("a") + byte % 26 for byte in range(256))
# What stands before and after the four bytes in which the words differ.
COLLISIONS = {
    "a first half of zeros": (b"\0" * 8, b""),
    "a second half of zeros": (b"", b"\0" * 11),
    "the same start": (b"a" * 60, b""),
    "the same end": (b"", b"a" * 60),
}


def fresh_text() -> str:
    text = bytearray(random.randbytes(48).translate(LETTERS))
    text[::6] = b" " * 8
    return text.decode()


def resident_megabytes(folder: Path) -> list[float]:
    """After each quarter of the calls, which take turns between four kinds."""
    tok, sizes = Tokenizer.from_pretrained(folder, threads=1), []
    for _ in range(4):
        for _ in range(CALLS // 16):
            tok.decode(tok.encode(fresh_text()))
            tok(fresh_text(), truncation=True, max_length=12, return_offsets_mapping=True)
            tok.encode_flat([fresh_text()])
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        sizes.append(pages * resource.getpagesize() / 1e6)
    return sizes


def seconds(file: Path, words: list[bytes]) -> list[float]:
    """Sorted, for several tokenizers: each draws its own seed. A word misses once and hits once."""
    times, twice = [], words * 2
    for _ in range(SEEDS):
        tok, start = Tokenizer.from_file(file, threads=1), time.process_time()
        tok.encode_flat(twice)
        times.append(time.process_time() - start)
    return sorted(times)


def report_collisions(file: Path) -> None:
    """The model does next to nothing, so the time is that of the cache."""
    file.write_text(
        json.dumps({"model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}})
    )
    middles = list(map(bytes, islice(product(range(33, 127), repeat=4), WORDS)))
    for name, (before, after) in COLLISIONS.items():
        built = seconds(file, [before + middle + after for middle in middles])
        size = len(before + after) + 4
        plain = seconds(file, [random.randbytes(size).translate(LETTERS) for _ in middles])
        usual = plain[SEEDS // 2]
        print(f"{name}: median {built[SEEDS // 2] / usual:.2f}×, worst {built[-1] / usual:.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="without any, time the collisions")
    folders = parser.parse_args().folders
    for folder in folders:
        print(folder.name, *(f"{size:.1f} MB" for size in resident_megabytes(folder)), sep=" | ")
    if not folders:
        with TemporaryDirectory() as scratch:
            report_collisions(Path(scratch, "tokenizer.json"))


if __name__ == "__main__":
    main()
