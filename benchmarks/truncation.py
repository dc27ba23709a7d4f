"""Time truncation to 256 tokens of 50 KB and of 5 MB: on each side, alone and as a pair."""

import argparse
import json
import timeit
from functools import partial

from isotok import Tokenizer


def milliseconds(tok, texts):
    call = partial(tok, *texts, truncation=True, max_length=256)
    return 1000 * min(timeit.repeat(call, number=1, repeat=5))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a hub name or a folder")
    parser.add_argument("corpus", help='JSON Lines with a "text" field, 5 MB or more')
    given = parser.parse_args()
    with open(given.corpus, encoding="utf-8") as lines:
        data = "\n\n".join(json.loads(line)["text"] for line in lines).encode()
    short, long = (data[:size].decode(errors="ignore") for size in (50_000, 5_000_000))
    shapes = {
        "one text": lambda text: [text],
        "query and text": lambda text: ["what is a lighthouse for?", text],
        "two texts": lambda text: [text, text[1000:]],
    }
    print("side   input             50 KB, ms  5 MB, ms  ratio")
    for side in ("right", "left"):
        tok = Tokenizer.from_pretrained(given.model, truncation_side=side, threads=1)
        for name, shape in shapes.items():
            small, large = (milliseconds(tok, shape(text)) for text in (short, long))
            print(f"{side:6} {name:16} {small:10.3f} {large:9.3f} {large / small:6.1f}")


if __name__ == "__main__":
    main()
