"""A wrong text, id, length or file gets a prompt error that names it, on both engines."""

import json
import re

import numpy as np
import pytest
from support.capped import run_capped
from support.documents import added, replace, split, stage, wordpiece
from support.fixtures import ours, theirs

from isotok import SpecError, Tokenizer, limits

BATCH_CALLS = ["__call__", "encode_flat", "count"]
TOO_WIDE = limits.PADDED_LENGTH + 1


@pytest.mark.parametrize("call", BATCH_CALLS)
@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        (None, TypeError, "expected str or UTF-8 bytes, not NoneType"),
        (float("nan"), TypeError, "expected str or UTF-8 bytes, not float"),
        ("é \ud800", TypeError, "character 2 is a lone surrogate"),
        ("é ".encode() + b"\xff", ValueError, "invalid UTF-8 at byte 3"),
    ],
)
def test_a_bad_text_is_named(call, bad, error, words, engine):
    with pytest.raises(error, match=f"^text 2: {words}$"):
        getattr(ours("wordpiece", engine), call)(["a", "b", bad])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda tok: tok([None, "a"]), ValueError, "found NoneType in text 0"),
        (lambda tok: tok(["a", "b"], ["a", 5]), TypeError, "^text 1: .* int"),
        (lambda tok: tok([["a"], None], is_split_into_words=True), TypeError, "^text 1: "),
        (lambda tok: tok([["a"], ["b", None]], is_split_into_words=True), TypeError, "^text 1: "),
        (lambda tok: tok.decode([5, 6, -1]), OverflowError, "^item 2: -1 is not a token id"),
        (lambda tok: tok.decode((5, 2**32)), OverflowError, "^item 1: 4294967296 is not"),
        (lambda tok: tok.decode([5, 10**5000]), OverflowError, "^item 1: a huge number"),
        (lambda tok: tok.decode([5, None]), TypeError, "^item 1: .* not NoneType"),
        (lambda tok: tok.decode(np.ones(2)), TypeError, "^item 0: .* not float"),
        (lambda tok: tok.batch_decode([[5], None]), TypeError, "^sequence 1: .* not NoneType"),
        (
            lambda tok: tok.batch_decode(np.array([[5, 6, 7], [5, 6, -100]])),
            OverflowError,
            "^sequence 1: item 2: -100 .* pad_token_id",
        ),
        (lambda tok: tok.convert_ids_to_tokens([5, -2]), OverflowError, "^item 1: -2 "),
        (lambda tok: tok.convert_tokens_to_ids(["a", 5]), TypeError, "^item 1: .* not int"),
        (lambda tok: tok.convert_tokens_to_string(["a", None]), TypeError, "^item 1: "),
        (lambda tok: tok.token_bytes("a"), TypeError, "expected a token id, not str"),
        (lambda tok: tok.decode_stream().step([[5]]), TypeError, "item 0: expected a token id"),
    ],
)
def test_a_bad_item_is_named(call, error, words, engine):
    with pytest.raises(error, match=words):
        call(ours("wordpiece", engine))


@pytest.mark.parametrize(
    "options",
    [
        {"padding": "max_length", "max_length": TOO_WIDE},
        {"padding": True, "pad_to_multiple_of": TOO_WIDE},
        {"padding": "max_length", "text_target": "b", "max_target_length": TOO_WIDE},
    ],
)
def test_padding_past_the_limit_is_refused(options):
    with pytest.raises(ValueError, match=f"pass a {[*options][-1]} of at most 16,777,216"):
        ours("wordpiece")("a", **options)


def test_a_config_cannot_ask_for_padding_past_the_limit():
    tok = ours("wordpiece", model_max_length=2**31 - 1)
    with pytest.raises(ValueError, match="cannot pad to 2,147,483,647"):
        tok.pad({"input_ids": [5]}, padding="max_length")


def test_a_model_max_length_past_64_bits_cuts_nothing(engine):
    tok = ours("wordpiece", engine, model_max_length=10**20)
    assert tok("a b", truncation=True) == theirs("wordpiece")("a b")


def test_the_largest_id_works_and_no_token_is_added_after_it(tmp_path):
    model = wordpiece("a")
    model["vocab"]["z"] = limits.LARGEST_ID
    file = tmp_path / "tokenizer.json"
    file.write_text(json.dumps({"model": model, "added_tokens": [added("z")]}))
    tok = Tokenizer.from_file(file, engine="python")  # the kernel takes seconds to load it
    assert tok.encode("az") == [1, limits.LARGEST_ID]
    with pytest.raises(SpecError, match="'new' would get the id 16,777,215"):
        tok.with_tokens(["new"])


def document(**parts):
    return json.dumps({"model": wordpiece("a"), **parts})


def with_pattern(regex):
    return document(pre_tokenizer=split(regex, "Isolated"))


BOMBS = {
    "nesting": (lambda: '{"model": ' + "[" * 10**6 + "]" * 10**6 + "}", "64"),
    "values": (lambda: '{"model": [' + "0," * limits.JSON_VALUES + "0]}", "20,000,000"),
    "steps": (
        lambda: document(normalizer=stage("Sequence", normalizers=[stage("NFC")] * 10**5)),
        "20,000",
    ),
    "id": (lambda: document(model=wordpiece() | {"vocab": {"<unk>": 2**32 - 1}}), "16,?777,?214"),
    "token": (lambda: document(model=wordpiece("a" * 10**7)), "16,?384"),
    "growth": (
        lambda: document(normalizer=stage("Sequence", normalizers=[replace("a", "aa")] * 60)),
        "262,144",
    ),
    "pattern": (lambda: with_pattern("a|" * 10**6), "100,?000"),
    "groups": (lambda: with_pattern("(?:" * 10**4 + ")" * 10**4), "30"),
    "repeats": (lambda: with_pattern("((a{9999}){9999}){9999}"), "200,000"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_file_far_past_a_limit_is_refused_under_a_cap(name, tmp_path):
    content, limit = BOMBS[name]
    (tmp_path / "tokenizer.json").write_text(content())

    def check():
        with pytest.raises(SpecError) as refusal:
            Tokenizer.from_pretrained(tmp_path)
        assert re.search(limit, refusal.value.problem), refusal.value

    run_capped(check, seconds=20, more_bytes=2**28)


def test_a_pattern_with_a_trillion_dfa_states_loads_under_a_cap(tmp_path):
    (tmp_path / "tokenizer.json").write_text(with_pattern("[ab]*a[ab]{40}"))

    def check():
        assert Tokenizer.from_file(tmp_path / "tokenizer.json").encode("a") == [1]

    run_capped(check, seconds=20, more_bytes=2**28)
