"""Time `tok.chunk` beside other chunkers on one thread, and count what each gets wrong.

Every chunker gets the same budget, less the special tokens where it does not count them. A chunk
is over budget if `tokenizers` gives it more ids than the budget. Text is lost if a character other
than whitespace occurs less often in a document's chunks than in the document.
"""

import argparse
import json
import os
import time
from collections import Counter
from pathlib import Path

os.environ.update(TOKENIZERS_PARALLELISM="false", RAYON_NUM_THREADS="1")

import chonkie
import semchunk
import tokenizers
import tokie
from semantic_text_splitter import TextSplitter

from isotok import Tokenizer


def chunkers(file, reference, budget):
    """By name, a function that makes a new chunker, so that no round profits from the last."""
    room = budget - reference.num_special_tokens_to_add(False)

    def ours():
        tok = Tokenizer.from_file(file, threads=1)
        return lambda text: [chunk.text for chunk in tok.chunk(text, budget)]

    def count(text):
        return len(reference.encode(text, add_special_tokens=False))

    def of_chonkie(kind):
        chunker = kind(tokie.Tokenizer.from_json(file), chunk_size=room)  # its default tokenizer
        return lambda text: [chunk.text for chunk in chunker.chunk(text)]

    return {
        "isotok": ours,
        "semantic-text-splitter": lambda: (
            TextSplitter.from_huggingface_tokenizer(reference, room).chunks
        ),
        "semchunk": lambda: semchunk.chunkerify(count, room),
        "chonkie RecursiveChunker": lambda: of_chonkie(chonkie.RecursiveChunker),
        "chonkie TokenChunker": lambda: of_chonkie(chonkie.TokenChunker),
    }


def speed(make, documents, seconds):
    """MB/s of one pass over the documents, or over as many as `seconds` allow."""
    split = make()
    split("Load what is loaded on first use. " * 500)
    done, began = [], time.perf_counter()
    for document in documents:
        split(document)
        done.append(document)
        if (taken := time.perf_counter() - began) > seconds:
            break
    return sum(len(document.encode()) for document in done) / taken / 1e6, split


def faults(reference, documents, chunks, budget):
    sizes = [len(row) for row in reference.encode_batch_fast([c for cs in chunks for c in cs])]
    lost = sum(
        (Counter("".join(document.split())) - Counter("".join(pieces))).total()
        for document, pieces in zip(documents, chunks, strict=True)
    )
    fill = sum(min(size, budget) for size in sizes) / (budget * len(sizes))
    return f"{len(sizes):7} {fill:5.0%} {sum(size > budget for size in sizes):5} {lost:7}"


def read(path, size):
    documents = []
    with open(path, encoding="utf-8") as lines:
        while size > 0 and (line := lines.readline()):
            documents.append(json.loads(line)["text"])
            size -= len(documents[-1].encode())
    return documents


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizer", help="a tokenizer.json")
    parser.add_argument("corpora", nargs="+", type=Path, help='JSON Lines with a "text" field')
    parser.add_argument("--max-tokens", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=1.2, help="for one chunker and corpus")
    parser.add_argument("--checked", type=int, default=200_000, help="bytes searched for faults")
    given = parser.parse_args()
    reference = tokenizers.Tokenizer.from_file(given.tokenizer)
    reference.no_padding()
    reference.no_truncation()
    for corpus in given.corpora:
        documents, checked = read(corpus, float("inf")), read(corpus, given.checked)
        print(f"{corpus.stem:25}   MB/s  isotok is  chunks  full  over    lost")
        ours = None
        for name, make in chunkers(given.tokenizer, reference, given.max_tokens).items():
            rate, split = speed(make, documents, given.seconds)
            ours = ours or rate
            found = faults(reference, checked, list(map(split, checked)), given.max_tokens)
            print(f"{name:25} {rate:6.1f} {ours / rate:9.1f}x {found}")


if __name__ == "__main__":
    main()
