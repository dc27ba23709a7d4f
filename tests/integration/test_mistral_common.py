"""Mistral's real tekken.json against the library that owns the format."""

import pytest
from support.data import model_folder, sample
from support.other_formats import assert_gives, texts

from isotok import Tokenizer

tekken = pytest.importorskip("mistral_common.tokens.tokenizers.tekken")


def test_tekken(tmp_path):
    path = model_folder("tekken") / "tekken.json"
    tok, reference = Tokenizer.from_file(path), tekken.Tekkenizer.from_file(path)
    samples = sample() + texts("[INST]", "<SPECIAL_20>")
    assert_gives(tok, lambda text: reference.encode(text, False, False), samples, tmp_path)
    assert len(tok) == reference.n_words
    assert tok.convert_ids_to_tokens(list(range(1000))) == reference.vocab()[:1000]
