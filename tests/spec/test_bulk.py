"""The kernel's reader of vocabularies against Python's parser, which is the one that counts."""

import json
import random

import pytest
from support.data import model_folder

from isotok import limits
from isotok.errors import SpecError
from isotok.spec import bulk
from isotok.spec.read import read_tokenizer

pytest.importorskip("isotok._kernel")

TOKENS = ["a", "é", "🦉", '"', "\\", "\n", "/", "aé", "aé🦉", '"\\', "\n/"]
MERGES = [["a", "é"], ["aé", "🦉"], ['"', "\\"], ["\n", "/"]]
SPLINTERS = [
    *(b"", b" ", b"\t", b"\0", b"0", b"-", b".0", b"e0", b"99999999999", b"\xc3", b"\xed\xa0\x80"),
    *(b"[", b"]", b"{", b"}", b",", b":", b'"', b"\\", b"\\/", b"\\u0020", b"\\ud83e", b"\\u+061"),
    *(b'"a": 20,', b'"z": 0,', b'"a \xc3\xa9",', b'["a", "a"],', b'"#version 1",', b'"vocab": {},'),
    *(b'"merges": [],', b'"mod\\u0065l": {},', b'"continuing_subword_prefix": "a",'),
]


def spellings():
    for merges in (MERGES, list(map(" ".join, MERGES))):
        vocab = {token: 10 - index for index, token in enumerate(TOKENS)}
        model = {"type": "BPE", "unk_token": '"vocab": {', "vocab": vocab, "merges": merges}
        for style in ({}, {"ensure_ascii": False}, {"indent": 1, "sort_keys": True}):
            yield json.dumps({"added_tokens": [], "model": model}, **style).encode()


def outcome(data):
    try:
        spec = read_tokenizer(data, "t.json").spec
    except SpecError as error:
        return str(error)
    return spec, list(spec.model.vocab), getattr(spec.model, "merge_ids", None)


def assert_python_agrees(files, monkeypatch):
    with_kernel = list(map(outcome, files))
    monkeypatch.setattr(bulk, "read_vocabulary", lambda data: None)
    for data, found in zip(files, with_kernel, strict=True):
        assert found == outcome(data), data[:1000]


def test_regular_files_are_read_by_the_kernel(monkeypatch):
    files = [*spellings(), b"\xef\xbb\xbf" + next(spellings())]
    files.append((model_folder("llama2") / "tokenizer.json").read_bytes())
    assert all(bulk.parse_tokenizer(data, "t.json")[1].left for data in files)
    assert_python_agrees(files, monkeypatch)


@pytest.mark.parametrize(
    ("vocab", "is_accepted"),
    [
        ({"a": 0, "b": limits.LARGEST_ID}, True),
        ({"a": 0, "b": limits.LARGEST_ID + 1}, False),
        ({"a": 7, "b": 0, "c": 7}, False),
        ({"a": 0, "é" * limits.TOKEN_CHARACTERS: 1}, True),
        ({"a": 0, "b" * (limits.TOKEN_CHARACTERS + 1): 1}, False),
    ],
)
def test_the_kernel_vouches_for_no_entry_that_python_refuses(vocab, is_accepted, monkeypatch):
    model = {"type": "WordLevel", "unk_token": "a", "vocab": vocab}
    data = json.dumps({"model": model}).encode()
    assert isinstance(outcome(data), tuple) == is_accepted
    assert_python_agrees([data], monkeypatch)


def test_damaged_files_give_the_same_result_or_message(monkeypatch):
    rng, whole, files = random.Random(0), list(spellings()), []
    for _ in range(3000):
        data = rng.choice(whole)
        place = rng.randrange(len(data))
        files.append(data[:place] + rng.choice(SPLINTERS) + data[place + rng.randrange(3) :])
    files += [whole[0][:size] for size in range(len(whole[0]))]
    assert_python_agrees([*files, b"\xef\xbb\xbf" * 2 + whole[0]], monkeypatch)
