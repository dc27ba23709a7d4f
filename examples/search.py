"""Semantic search over a folder of text files, with neither transformers nor PyTorch.

pip install isotok onnxruntime
python examples/search.py docs "how do I keep user text from becoming a control token?"
"""

import argparse
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from isotok import EmbeddingInputs

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WEIGHTS = "Xenova/all-MiniLM-L6-v2"  # its ONNX export, which lacks the file with the limit of 256
STRUCTURES = {".md": "markdown", ".py": "code", ".txt": "text"}


def embed(session, inputs, texts, prompt_name):
    """Unit vectors, each the mean over a text's tokens, in the order of `texts`."""
    vectors = np.empty((len(texts), session.get_outputs()[0].shape[-1]))
    for batch in inputs.batches(texts, prompt_name=prompt_name, literal=True):
        states = session.run(None, batch)[0]
        vectors[batch.indices] = (states * batch["attention_mask"][..., None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def passages(inputs, folder):
    """Each chunk of each file, after its place."""
    for path in sorted(folder.rglob("*")):
        if path.suffix in STRUCTURES and path.is_file():
            try:
                text = path.read_text(encoding="utf-8-sig")
            except UnicodeDecodeError:
                raise SystemExit(f"{path} is not UTF-8") from None
            for chunk in inputs.chunk(
                text,
                overlap=32,
                prompt_name="document",
                literal=True,
                structure=STRUCTURES[path.suffix],
                prefix_headings=True,
            ):
                yield f"{path}:{chunk.lines[0]}", chunk


def main():
    parser = argparse.ArgumentParser(description="Search the .md, .py and .txt files in a folder.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("query")
    parser.add_argument("--top", type=int, default=3, help="how many passages to show")
    given = parser.parse_args()

    inputs = EmbeddingInputs.from_pretrained(MODEL)
    found = list(passages(inputs, given.folder))
    if not found:
        parser.error(f"{given.folder} has no .md, .py or .txt file with text in it")
    session = onnxruntime.InferenceSession(hf_hub_download(WEIGHTS, "onnx/model.onnx"))
    vectors = embed(session, inputs, [chunk.prefix + chunk.text for _, chunk in found], "document")
    scores = vectors @ embed(session, inputs, [given.query], "query")[0]
    for index in np.argsort(-scores)[: given.top]:
        place, chunk = found[index]
        print(f"{scores[index]:.3f}  {place}")
        if chunk.headings:
            print(f"       {' > '.join(chunk.headings)!r}")
        print(f"       {' '.join(chunk.text.split())[:100]!r}")


if __name__ == "__main__":
    main()
