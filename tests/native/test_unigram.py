"""Unigram finds the pieces of many words at once, a block of places at a time."""

import json
from random import Random

import pytest
import tokenizers
from support.documents import stage
from support.engines import encode_batch, native_engine, spec_of

from isotok.request import Request

pytest.importorskip("isotok._kernel")

LETTERS = "abж灯𝄞"


@pytest.mark.parametrize("seed", range(12))
def test_ties_and_unknown_characters_fall_as_in_the_reference_across_blocks(seed):
    rng = Random(seed)
    pieces = {"".join(rng.choices(LETTERS, k=rng.randint(1, 5))) for _ in range(150)}
    pieces |= {"a" * 1500, "灯" * 400}  # longer than a block
    # Few different scores make ties, and tenths make their sums round.
    vocab = [["<unk>", 0.0]] + [[piece, -rng.randint(1, 6) / 10] for piece in sorted(pieces)]
    model = stage("Unigram", vocab=vocab, unk_id=0, byte_fallback=False)
    document = {"model": model, "pre_tokenizer": stage("WhitespaceSplit")}
    parts = [*LETTERS * 20, "?", "é", "a" * 800, "灯" * 250]

    def word():
        size = rng.choice([1, 3, 9, 9, 400, 1030])
        return "".join(rng.choices(parts if size < 10 else parts[:-2], k=size))

    texts = [" ".join(word() for _ in range(12)) for _ in range(6)]
    expected = tokenizers.Tokenizer.from_str(json.dumps(document)).encode_batch(texts)
    engine = native_engine(spec_of(document))
    assert encode_batch(engine, texts, None, Request())["input_ids"] == [r.ids for r in expected]
    found = encode_batch(engine, texts, None, Request(columns=["input_ids", "offset_mapping"]))
    assert found["input_ids"] == [row.ids for row in expected]
    assert found["offset_mapping"] == [row.offsets for row in expected]
