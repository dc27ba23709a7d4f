"""`isotok.AutoTokenizer` and the patch of fastokens, as ratios to plain `transformers`.

    python benchmarks/drop_in.py MODEL CORPUS.jsonl

One core. Each job and round gets text that no tokenizer has seen. Results are compared, and a
figure is the median of the rounds. A dash stands for a job that fails or gives another result.
"""

import argparse
import json
import os
from contextlib import redirect_stdout, suppress
from statistics import median
from time import perf_counter

ROUNDS = 3
WINDOWS = {"truncation": "only_second", "max_length": 192, "stride": 32}
WINDOWS |= {"return_overflowing_tokens": True, "return_offsets_mapping": True}


def parts(whole, size):
    return [whole[start : start + size] for start in range(0, len(whole), size)]


def word_ids(tok, rows):
    result = tok(rows, is_split_into_words=True)
    return list(map(result.word_ids, range(len(rows))))


def jobs(reference):
    """By name: how to make the input from a text, and the work that is timed."""
    return {
        "`tok(sentence)`": (
            lambda text: parts(text, 90),
            lambda tok, sentences: [tok(one).input_ids for one in sentences],
        ),
        "`encode`, truncated": (
            lambda text: parts(text, 90),
            lambda tok, sentences: [tok.encode(one, max_length=128) for one in sentences],
        ),
        "a batch of passages": (
            lambda text: parts(text, 1500),
            lambda tok, passages: tok(passages).input_ids,
        ),
        "pairs with windows and offsets": (
            lambda text: parts(text, 1500),
            lambda tok, rows: tok(["Who?"] * len(rows), rows, **WINDOWS).offset_mapping,
        ),
        "words, then `word_ids`": (
            lambda text: parts(text.split(), 15),
            word_ids,
        ),
        "`decode` of six ids": (
            lambda text: parts(reference.encode(text), 6),
            lambda tok, rows: [tok.decode(row, skip_special_tokens=True) for row in rows],
        ),
    }


def timed(work, *arguments):
    began = perf_counter()
    result = work(*arguments)
    return perf_counter() - began, result


def speedups(work, inputs, reference, rivals):
    ratios = {name: [] for name in rivals}
    for given in inputs:
        seconds, expected = timed(work, reference, given)
        for name, tok in rivals.items():
            with suppress(Exception):
                own_seconds, found = timed(work, tok, given)
                ratios[name] += [seconds / own_seconds] * (found == expected)
    return [f"{median(found):.1f}" if len(found) == ROUNDS else "-" for found in ratios.values()]


def with_fastokens(load, model):
    with suppress(ImportError), redirect_stdout(None):
        import fastokens

        fastokens.patch_transformers()
        try:
            return load(model)
        except ValueError:
            return None
        finally:
            fastokens.unpatch_transformers()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    options = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ.update(TOKENIZERS_PARALLELISM="false", TRANSFORMERS_VERBOSITY="error")
    import transformers

    import isotok

    theirs, ours = transformers.AutoTokenizer.from_pretrained, isotok.AutoTokenizer.from_pretrained
    ours(options.model)  # which leaves the tables on disk
    loads = [[timed(load, options.model)[0] for load in (theirs, ours)] for _ in range(ROUNDS)]
    plain_seconds, our_seconds = map(min, zip(*loads, strict=True))
    print(f"a load takes {our_seconds / plain_seconds:.2f} times the {plain_seconds:.2f} s")

    reference = theirs(options.model)
    rivals = {"isotok": ours(options.model), "fastokens": with_fastokens(theirs, options.model)}
    with open(options.corpus, encoding="utf-8") as lines:
        text = "\n".join(json.loads(line)["text"] for line in lines)
    chosen = jobs(reference)
    shares = iter(parts(text, min(len(text) // (ROUNDS * len(chosen)), 100_000)))
    print("| job | isotok | fastokens |")
    for name, (prepare, work) in chosen.items():
        inputs = [prepare(next(shares)) for _ in range(ROUNDS)]
        print("|", " | ".join([name, *speedups(work, inputs, reference, rivals)]), "|", flush=True)


if __name__ == "__main__":
    main()
