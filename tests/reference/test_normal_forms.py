"""The four normal forms equal those of `tokenizers`, spans included, on dense runs of marks."""

import json
from random import Random

import pytest
from support.documents import stage, unigram
from support.engines import build_engine, encode_batch, expected_batch, spec_of
from tokenizers import Tokenizer

from isotok.request import Request
from isotok.unicode import combining_classes, compositions, decompositions


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_random_runs(engine, form):
    rng = Random(form)
    kinds = [
        [chr(code) for code in combining_classes()],
        [chr(code) for code in decompositions(False)],
        [chr(code) for code in decompositions(True)],
        [chr(first) + chr(second) for first, second in compositions()],
        [chr(second) for _, second in compositions()],
        [*"\u1100\u1112\u1113\u1160\u1161\u1175\u1176\u11a7\u11a8\u11c2\u11c3\uac00\ud788\ud7a3"],
    ]
    texts = ["".join(rng.choice(rng.choice(kinds)) for _ in range(20)) for _ in range(200)]
    each_character = stage("FixedLength", length=1)
    document = {"normalizer": stage(form), "pre_tokenizer": each_character, "model": unigram({})}
    request = Request(columns=["tokens", "offset_mapping"])
    expected = expected_batch(Tokenizer.from_str(json.dumps(document)), texts, None, request)
    assert encode_batch(build_engine(spec_of(document), engine), texts, None, request) == expected
