"""Whole corpora and every Unicode scalar against `transformers`.

By default this takes a share of each. ISOTOK_ALL_TEXT=1 takes all, in about an hour.
"""

import os
from itertools import chain, pairwise

import pytest
from support.data import CORPORA, corpus, model_folder
from support.engines import ENGINES
from transformers import AutoTokenizer

from isotok import Tokenizer

STEP = 1 if os.environ.get("ISOTOK_ALL_TEXT") else 151
BYTE_LEVEL = ["granite", "llama3", "gptoss", "openai-community/gpt2"]
NORMALIZERS = {
    "google-bert/bert-base-uncased": "BertNormalizer",
    "google-t5/t5-small": "Precompiled",
    "neox": "NFC",
    "nougat": "NFKC",
    "albert": "NFKD, StripAccents, Lowercase",
    "llama2": "Prepend, Replace",
}
SCALARS = [chr(code) for code in chain(range(0xD800), range(0xE000, 0x110000))]


def assert_same_ids(tok, texts, expected):
    ids, bounds = tok.encode_flat(texts)
    for text, row, (start, stop) in zip(texts, expected, pairwise(bounds), strict=True):
        assert ids[start:stop].tolist() == row, (tok.engine, text)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [*BYTE_LEVEL, *NORMALIZERS] if STEP == 1 else ["granite", "google-t5/t5-small"]
)
def test_corpora_and_scalars(model):
    reference = AutoTokenizer.from_pretrained(model_folder(model)).backend_tokenizer
    reference.no_padding(), reference.no_truncation()
    loaded = [Tokenizer.from_pretrained(model_folder(model), engine=name) for name in ENGINES]

    # Each scalar comes after a letter and before a digit, then after a space and before "'s".
    contexts = [f"x{char}1 {char}'s" for char in SCALARS[:256] + SCALARS[256::STEP]]
    for start in range(0, len(contexts), 10_000):
        texts = ["".join(contexts[at : at + 50]) for at in range(start, start + 10_000, 50)]
        expected = [row.ids for row in reference.encode_batch_fast(texts)]
        for tok in loaded:
            assert_same_ids(tok, texts, expected)

    for kind in CORPORA if model in BYTE_LEVEL else []:
        texts = corpus(kind)[::STEP]
        expected = [row.ids for row in reference.encode_batch_fast(texts)]
        for tok in loaded:
            share = 50 if tok.engine == "python" else 1
            assert_same_ids(tok, texts[::share], expected[::share])
