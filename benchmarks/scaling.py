"""How much longer ten times the text takes: 10 MB against 1 MB, each on a new tokenizer."""

import argparse
import json
import time
from pathlib import Path

from isotok import Tokenizer

SIZE = 1_000_000  # bytes
RUNS = {
    "one letter": "e",
    "spaces": " ",
    "newlines": "\n",
    "digits": "1234567",
    "marks": "\u0301\u0323",
    "CJK": "灯台守的中文",
    "near-misses": "<|endoftext[MAS</s",
}


def seconds(folder: Path, text: str) -> float:
    tok = Tokenizer.from_pretrained(folder, as_written=True, threads=1)
    tok.encode_flat(["a first call"])
    start = time.perf_counter()
    tok.encode_flat([text])
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help='10 MB of JSON Lines with a field "text"')
    parser.add_argument("folders", nargs="+", type=Path)
    options = parser.parse_args()
    corpus = "".join(json.loads(line)["text"] for line in options.corpus.read_bytes().splitlines())
    texts = {"corpus": corpus[: 10 * SIZE]}
    texts |= {name: unit * (10 * SIZE // len(unit.encode())) for name, unit in RUNS.items()}
    print(f"| model | {' | '.join(texts)} |\n{'|---' * (len(texts) + 1)}|")
    for folder in options.folders:
        times = [
            (seconds(folder, text[: len(text) // 10]), seconds(folder, text))
            for text in texts.values()
        ]
        cells = (f"{large / small:.0f}× ({large:.2f} s)" for small, large in times)
        print(f"| {folder.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
