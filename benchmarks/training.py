"""Train byte-level BPE with isotok, rustbpe and tokenizers, and compare time and peak memory.

Each run is a new process that streams the same texts and splits them with the same pattern. Its
time includes the import and, for isotok, compiling the new tokenizer.
"""

import argparse
import json
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from isotok.train import DEFAULT_SPLIT


def with_isotok(texts, size):
    import isotok

    return len(isotok.train(texts, size, threads=int(os.environ["RAYON_NUM_THREADS"])))


def with_rustbpe(texts, size):
    import rustbpe

    tok = rustbpe.Tokenizer()
    tok.train_from_iterator(texts, size, pattern=DEFAULT_SPLIT)
    return tok.vocab_size


def with_tokenizers(texts, size):
    from tokenizers import Regex, Tokenizer, models, trainers
    from tokenizers.pre_tokenizers import ByteLevel, Sequence, Split

    tok = Tokenizer(models.BPE())
    spell = ByteLevel(add_prefix_space=False, use_regex=False)
    tok.pre_tokenizer = Sequence([Split(Regex(DEFAULT_SPLIT), "isolated"), spell])
    trainer = trainers.BpeTrainer(
        vocab_size=size, initial_alphabet=ByteLevel.alphabet(), show_progress=False
    )
    tok.train_from_iterator(texts, trainer)
    return tok.get_vocab_size()


TRAINERS = {"isotok": with_isotok, "rustbpe": with_rustbpe, "tokenizers": with_tokenizers}


def read(paths):
    for path in paths:
        with open(path, encoding="utf-8") as lines:
            yield from (json.loads(line)["text"] for line in lines)


def measure(name, paths, size):
    """Seconds, and peak resident megabytes."""
    start = time.perf_counter()
    if (reached := TRAINERS[name](read(paths), size)) != size:
        raise SystemExit(f"{name} stopped at {reached} tokens; give more text or fewer merges")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help='JSON Lines files with a "text" field')
    parser.add_argument("--merges", type=int, default=32_000)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--peers", nargs="*", choices=TRAINERS, default=list(TRAINERS)[1:])
    options = parser.parse_args()
    os.environ.update(RAYON_NUM_THREADS=str(options.threads), ISOTOK_CACHE="")

    results = {}
    print(f"{'trainer':<12}{'seconds':>9}{'peak MB':>9}{'time':>8}{'memory':>8}  (isotok = 1)")
    for name in ("isotok", *options.peers):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            run = process.submit(measure, name, options.corpora, 256 + options.merges)
            seconds, peak = results[name] = run.result()
        ratios = seconds / results["isotok"][0], peak / results["isotok"][1]
        print(f"{name:<12}{seconds:9.2f}{peak:9.0f}{ratios[0]:8.2f}{ratios[1]:8.2f}", flush=True)


if __name__ == "__main__":
    main()
