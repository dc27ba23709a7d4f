"""What the kernel has read behaves as the dictionary and the lists that Python's parser gives."""

import json
import pickle

import pytest

from isotok.compile import compile_base
from isotok.compile.key import base_key
from isotok.spec import bulk
from isotok.spec.read import read_tokenizer

kernel = pytest.importorskip("isotok._kernel")

VOCAB = {"é": 9, "a": 0, "": 2, "aé": 4, "##é": 7, "##": 6, "#a": 5, "Ġ🦉": 3, "a" * 40: 1}
BPE = {"type": "BPE", "vocab": VOCAB, "merges": [["a", "é"]]}
WORD_PIECE = {"type": "WordPiece", "vocab": VOCAB, "unk_token": "a"}
WORD_PIECE |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 9}
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}


def spec_of(model, **stages):
    return read_tokenizer(json.dumps({"model": model, **stages}).encode(), "t.json").spec


def test_lookups_make_no_strings():
    vocab = spec_of(BPE).model.vocab
    assert {token: vocab[token] for token in VOCAB} == VOCAB
    assert [vocab.get(key) for key in ("b", "a\0", "a" * 39, "\ud800", None, 0)] == [None] * 6
    assert "unpacked" not in vars(vocab)


def test_entries_and_merges_are_those_of_the_file():
    model = spec_of(BPE).model
    for copy in model, pickle.loads(pickle.dumps(model)):
        assert list(copy.vocab.items()) == list(VOCAB.items())
        assert (copy.merges.left, copy.merges.right) == (["a"], ["é"])


@pytest.mark.parametrize("stages", [{}, {"pre_tokenizer": BYTE_LEVEL}])
@pytest.mark.parametrize("model", [BPE, WORD_PIECE])
def test_compiling_makes_no_strings_and_the_same_tables(model, stages, monkeypatch):
    packed = spec_of(model, **stages)
    tables = kernel.pack(compile_base(packed)[0])
    assert "unpacked" not in vars(packed.model.vocab)
    monkeypatch.setattr(bulk, "read_vocabulary", lambda data: None)
    assert tables == kernel.pack(compile_base(spec_of(model, **stages))[0])


def test_the_key_covers_tokens_their_bounds_and_ids():
    vocabs = {"a": 0, "bc": 1}, {"a": 0, "bd": 1}, {"ab": 0, "c": 1}, {"a": 0, "bc": 2}
    assert len({base_key(spec_of(WORD_PIECE | {"vocab": vocab})) for vocab in vocabs}) == 4
