"""Semantic search over a folder of documents, with neither transformers nor PyTorch.

pip install . onnxruntime
python examples/search.py docs "how do I keep user text from becoming a control token?"

The vectors are kept by `chunk_id`, so after an edit only the chunks that it changed are embedded.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from isotok import EmbeddingInputs

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WEIGHTS = "Xenova/all-MiniLM-L6-v2"  # its ONNX export, which lacks the file with the limit of 256
CHUNKING = "--whole --literal --prefix-headings --prompt-name document --jsonl"


def embed(session, inputs, texts, prompt_name):
    """Unit vectors, each the mean over a text's tokens, in the order of `texts`."""
    vectors = np.empty((len(texts), session.get_outputs()[0].shape[-1]))
    for batch in inputs.batches(texts, prompt_name=prompt_name, literal=True):
        states = session.run(None, batch)[0]
        vectors[batch.indices] = (states * batch["attention_mask"][..., None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def chunks_in(folder):
    command = [sys.executable, "-m", "isotok", "chunk", MODEL, folder, *CHUNKING.split()]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.returncode or not done.stdout:
        raise SystemExit(done.returncode or f"{folder} has no text")
    return [json.loads(line) for line in done.stdout.splitlines()]


def updated(index, rows, embed_texts):
    """The vector of each row. Only those that the file `index` lacks are made."""
    known = {}
    if index.exists():
        with np.load(index) as stored:
            known = dict(zip(stored["ids"].tolist(), stored["vectors"], strict=True))
    ids = [row["chunk_id"] for row in rows]
    new = {row["chunk_id"]: row["prefix"] + row["text"] for row in rows}
    new = {id: text for id, text in new.items() if id not in known}
    gone = known.keys() - ids
    known |= zip(new, embed_texts(list(new.values())), strict=True)
    vectors = np.array([known[id] for id in ids], np.float32)
    if new or gone:
        np.savez(draft := index.with_suffix(".draft.npz"), ids=ids, vectors=vectors)
        draft.replace(index)
    print(f"{len(rows)} chunks: {len(new)} embedded, {len(gone)} removed", file=sys.stderr)
    return vectors


def main():
    parser = argparse.ArgumentParser(description="Search the documents in a folder.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("query")
    parser.add_argument("--top", type=int, default=3, help="how many passages to show")
    parser.add_argument("--index", type=Path, help="default: .search.npz in the folder")
    given = parser.parse_args()

    rows, inputs = chunks_in(given.folder), EmbeddingInputs.from_pretrained(MODEL)
    session = onnxruntime.InferenceSession(hf_hub_download(WEIGHTS, "onnx/model.onnx"))
    index = given.index or given.folder / ".search.npz"
    vectors = updated(index, rows, lambda texts: embed(session, inputs, texts, "document"))
    scores = vectors @ embed(session, inputs, [given.query], "query")[0]
    for number in np.argsort(-scores)[: given.top]:
        row = rows[number]
        place = f"#{row['anchor']}" if row["anchor"] else f":{row['lines'][0]}"
        print(f"{scores[number]:.3f}  {repr(row['file'] + place)[1:-1]}")
        if row["headings"]:
            print(f"       {' > '.join(row['headings'])!r}")
        print(f"       {' '.join(row['text'].split())[:100]!r}")


if __name__ == "__main__":
    main()
