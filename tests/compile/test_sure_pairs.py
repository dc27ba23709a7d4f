"""Pairs that are merged in advance, held to `tokenizers` on every short word."""

import json
from itertools import product
from random import Random

import pytest
import tokenizers
from support.engines import encode_batch, native_engine, spec_of

from isotok.request import MATCH, Request
from isotok.unicode.byte_symbols import to_symbols

pytest.importorskip("isotok._kernel")

LETTERS = "abé語"
WORDS = ["".join(word) for size in range(1, 7) for word in product(LETTERS, repeat=size)]


def random_document(rng, of_bytes):
    """The alphabet is small enough for whole characters to have places among the pairs."""
    tokens = list(dict.fromkeys(to_symbols(LETTERS.encode()) if of_bytes else LETTERS))
    merges = [tokens[2:4]] if of_bytes else []
    tokens += map("".join, merges)
    for _ in range(rng.choice([6, 15, 40])):
        pair = [min(rng.sample(tokens, 2), key=len) for _ in range(2)]
        if "".join(pair) not in tokens:
            merges.append(pair)
            tokens.append("".join(pair))
    if rng.random() < 0.4:  # a token may then be used before it is made
        rng.shuffle(merges)
    if not of_bytes and rng.random() < 0.5:
        tokens += [chr(code) for code in range(0x100, 0x300)]  # "語" then has no place of its own
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    return {
        "version": "1.0",
        "pre_tokenizer": byte_level | {"use_regex": False} if of_bytes else None,
        "model": {"type": "BPE", "vocab": {t: i for i, t in enumerate(tokens)}, "merges": merges},
    }


@pytest.mark.parametrize("of_bytes", [False, True])
def test_every_short_word_has_the_tokens_of_tokenizers(of_bytes):
    for seed in range(25):
        document = random_document(Random(seed), of_bytes)
        engine = native_engine(spec_of(document))
        expected = tokenizers.Tokenizer.from_str(json.dumps(document)).encode_batch(WORDS)
        assert [engine.encode(word, False, MATCH) for word in WORDS] == [e.ids for e in expected]
        found = encode_batch(engine, WORDS[::7], None, Request(columns=["offset_mapping"]))
        assert found["offset_mapping"] == [e.offsets for e in expected[::7]]
