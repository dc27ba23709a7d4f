"""From texts to vectors with a static model, beside `sentence-transformers` and model2vec.

Each figure comes from a fresh process, on texts that it has not seen. With `--transformer`, this
gives the share of tokenizing in the time of a transformer model instead.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

Embed = Callable[[list[str]], np.ndarray]
BATCH = 1024  # texts; `sentence-transformers` is much slower at its default of 32


def with_isotok(folder: str) -> Embed:
    import torch
    from safetensors.torch import load_file

    from isotok import EmbeddingInputs

    inputs = EmbeddingInputs.from_pretrained(folder)
    weights = load_file(f"{folder}/model.safetensors")["embeddings"].clone()

    def embed(texts: list[str]) -> np.ndarray:
        vectors = []
        for batch in inputs.batches(texts, 100_000):
            ids, offsets = map(torch.from_numpy, batch.values())
            sums = torch.nn.functional.embedding_bag(ids, weights, offsets, mode="sum")
            counts = np.diff(batch["offsets"], append=len(ids)).clip(1)
            vectors.append(sums.div_(torch.from_numpy(counts)[:, None]))
        return torch.cat(vectors).numpy()

    return embed


def with_sentence_transformers(folder: str) -> Embed:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(folder, device="cpu")
    return lambda texts: model.encode(texts, batch_size=BATCH)


def with_model2vec(folder: str) -> Embed:
    from model2vec import StaticModel

    model = StaticModel.from_pretrained(folder)
    return lambda texts: model.encode(texts, max_length=None)


LIBRARIES = {
    "sentence-transformers": with_sentence_transformers,
    "model2vec": with_model2vec,
    "isotok": with_isotok,
}


def texts_of(corpus: str, size: str) -> list[str]:
    with open(corpus, "rb") as lines:
        documents = [json.loads(line)["text"] for line in lines]
    if size == "documents":
        return documents
    return [line for text in documents for line in text.splitlines() if line.strip()]


def build(tokenizer: str, folder: str) -> None:
    """The shape of potion-base-8M. The time does not depend on the weights, so they are random."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    tok = Tokenizer.from_file(f"{tokenizer}/tokenizer.json")
    weights = np.random.default_rng(0).standard_normal((tok.get_vocab_size(), 256), np.float32)
    StaticModel(weights, tok, normalize=False, max_length=None).save_pretrained(folder)


def measure(library: str, folder: str, corpus: str, size: str) -> None:
    embed, texts = LIBRARIES[library](folder), texts_of(corpus, size)
    embed(["The first call sets the library up."])
    start = time.perf_counter()
    vectors = embed(texts)
    seconds = time.perf_counter() - start
    np.save(f"{folder}/{library}.npy", vectors)
    print(sum(len(text.encode()) for text in texts) / seconds / 1e6)


def in_new_process(*arguments: str) -> float:
    code = f"import embedding; embedding.measure(*{arguments!r})"
    return float(subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent))


def race(folder: str, corpus: str, size: str, rounds: int) -> None:
    runs = [
        [in_new_process(name, folder, corpus, size) for name in LIBRARIES] for _ in range(rounds)
    ]
    speeds = [statistics.median(column) for column in zip(*runs, strict=True)]
    expected = np.load(f"{folder}/sentence-transformers.npy")
    print(f"| {size} | MB/s | ratio | same vectors |\n|---|---|---|---|")
    for name, speed in zip(LIBRARIES, speeds, strict=True):
        same = np.isclose(np.load(f"{folder}/{name}.npy"), expected, atol=1e-5).all(axis=1).mean()
        print(f"| {name} | {speed:.1f} | {speed / speeds[0]:.1f} | {same:.1%} |")


def share_of_tokenizing(name: str, corpus: str) -> None:
    from sentence_transformers import SentenceTransformer

    from isotok import EmbeddingInputs

    model, inputs = SentenceTransformer(name, device="cpu"), EmbeddingInputs.from_pretrained(name)
    documents = texts_of(corpus, "documents")[:64]
    texts = [chunk.text for text in documents for chunk in inputs.chunk(text)][:64]
    model.encode(["The first call sets the library up."])
    library, seconds = model[0].preprocess, []

    def timed(*arguments: object, **options: object) -> object:
        start = time.perf_counter()
        features = library(*arguments, **options)
        seconds.append(time.perf_counter() - start)
        return features

    model[0].preprocess = timed
    start = time.perf_counter()
    model.encode(texts)
    whole = time.perf_counter() - start
    inputs = EmbeddingInputs.from_pretrained(name)  # it knows none of the words
    start = time.perf_counter()
    list(inputs.batches(texts))
    ours = time.perf_counter() - start
    print(f"{len(texts)} chunks take {whole:.2f} s")
    print(f"tokenizing is {sum(seconds) / whole:.2%} of that; isotok's is {ours / whole:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder with the tokenizer.json to build a static model of")
    parser.add_argument("corpus", type=os.path.abspath, help='JSON Lines with a field "text"')
    parser.add_argument("--size", choices=["documents", "lines"], default="documents")
    parser.add_argument("--rounds", type=int, default=3, help="the median counts")
    parser.add_argument("--transformer", action="store_true", help="run the model itself")
    options = parser.parse_args()
    if options.transformer:
        return share_of_tokenizing(options.model, options.corpus)
    with TemporaryDirectory() as folder:
        build(options.model, folder)
        return race(folder, options.corpus, options.size, options.rounds)


if __name__ == "__main__":
    main()
