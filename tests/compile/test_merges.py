"""BPE's merge loop and its shortcuts, held to `tokenizers` on random models."""

import json
from itertools import product
from random import Random

import pytest
import tokenizers
from support.engines import encode_batch, native_engine, spec_of

from isotok.request import MATCH, Request
from isotok.unicode.byte_symbols import SYMBOLS, to_symbols

pytest.importorskip("isotok._kernel")

LETTERS = "abé語"
SHORT_WORDS = ["".join(word) for size in range(1, 6) for word in product(LETTERS, repeat=size)]
SIZES = [*range(6, 20), 31, 32, 33, 34, 127, 128, 129, 130]  # around those that the loop minds


def random_document(rng, of_bytes):
    tokens = list(dict.fromkeys(to_symbols(LETTERS.encode()) if of_bytes else LETTERS))
    merges = [tokens[2:4]] if of_bytes else []
    tokens += map("".join, merges)
    for _ in range(rng.choice([6, 15, 40, 600])):
        pair = [min(rng.sample(tokens, 2), key=len) for _ in range(2)]
        if "".join(pair) not in tokens:
            merges.append(pair)
            tokens.append("".join(pair))
    if rng.random() < 0.4:  # a token may then be used before it is made
        rng.shuffle(merges)
    if rng.random() < 0.6:  # all bytes, or so many characters that "語" lies outside the grid
        more = SYMBOLS if of_bytes else map(chr, range(0x100, 0x300))
        tokens = list(dict.fromkeys([*more, *tokens]))
    if rng.random() < 0.5:  # the ids ascend with the rank, but for these
        first, second = rng.sample(range(len(tokens)), 2)
        tokens[first], tokens[second] = tokens[second], tokens[first]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    return {
        "version": "1.0",
        "pre_tokenizer": byte_level | {"use_regex": False} if of_bytes else None,
        "model": {"type": "BPE", "vocab": {t: i for i, t in enumerate(tokens)}, "merges": merges},
    }


@pytest.mark.slow
@pytest.mark.parametrize("of_bytes", [False, True])
def test_words_have_the_tokens_of_tokenizers_alone_and_together(of_bytes):
    for seed in range(40):
        rng = Random(seed)
        document = random_document(rng, of_bytes)
        longer = ["".join(rng.choices(some, k=size)) for size in SIZES for some in ("ab", LETTERS)]
        words = rng.sample(SHORT_WORDS + longer, len(SHORT_WORDS + longer))
        expected = tokenizers.Tokenizer.from_str(json.dumps(document)).encode_batch(words)
        ids = [row.ids for row in expected]

        engine = native_engine(spec_of(document))
        assert [engine.encode(word, False, MATCH) for word in words] == ids, seed
        engine = native_engine(spec_of(document))
        assert encode_batch(engine, words, None, Request())["input_ids"] == ids, seed
        found = encode_batch(engine, words[::7], None, Request(columns=["offset_mapping"]))
        assert found["offset_mapping"] == [row.offsets for row in expected[::7]], seed
