"""Time RWKV World encoding beside pyrwkv-tokenizer on one thread, and check every id.

Both take one document at a time and give a Python list. Each round gets new tokenizers, so that
isotok starts with an empty cache of words.
"""

import argparse
import json
import time
from pathlib import Path

from pyrwkv_tokenizer import RWKVTokenizer

from isotok import Tokenizer


def documents_in(path, most_bytes):
    documents, size = [], 0
    with open(path, encoding="utf-8") as lines:
        while size < most_bytes and (line := lines.readline()):
            documents.append(json.loads(line)["text"])
            size += len(documents[-1].encode())
    return documents, size


def timed(tokenizer, documents):
    encode = tokenizer.encode
    began = time.process_time()
    ids = [encode(document) for document in documents]
    return time.process_time() - began, ids


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vocabulary", help="an RWKV World vocabulary, as .txt")
    parser.add_argument("corpora", nargs="+", type=Path, help='JSON Lines with a "text" field')
    parser.add_argument("--megabytes", type=float, default=8, help="of each corpus; default: 8")
    parser.add_argument("--rounds", type=int, default=3, help="the best counts; default: 3")
    given = parser.parse_args()

    print(f"{'corpus':14}{'isotok MB/s':>12}{'pyrwkv MB/s':>13}{'ratio':>7}")
    for path in given.corpora:
        documents, size = documents_in(path, given.megabytes * 1e6)
        ours, theirs = [], []
        for _ in range(given.rounds):
            seconds, ids = timed(Tokenizer.from_file(given.vocabulary, threads=1), documents)
            ours.append(size / 1e6 / seconds)
            seconds, expected = timed(RWKVTokenizer(vocab_filepath=given.vocabulary), documents)
            theirs.append(size / 1e6 / seconds)
            if ids != expected:
                raise SystemExit(f"the ids differ on {path}")
        print(f"{path.stem:14}{max(ours):12.1f}{max(theirs):13.1f}{max(ours) / max(theirs):7.1f}")


if __name__ == "__main__":
    main()
