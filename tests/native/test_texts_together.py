"""The misses of a batch's short texts wait for the model together. No text may notice that."""

import json
from itertools import pairwise
from random import Random

import pytest
import tokenizers
from support.charsmaps import charsmap
from support.data import FIXTURES
from support.documents import added, stage
from support.engines import encode_batch, expected_batch, native_engine, spec_of
from support.fixtures import NAMES
from support.pipelines import FRAGMENTS

from isotok.request import MATCH, Request

pytest.importorskip("isotok._kernel")

DETAILS = ("input_ids", "offset_mapping", "word_ids", "tokens")


def mixed_texts(reference):
    """Empty ones, added tokens, words that are new, long or too long to keep, and a huge text."""
    rng = Random(0)
    tokens = [token.content for token in reference.get_added_tokens_decoder().values()] or [" "]

    def part():
        new_word = " " + "".join(rng.choices("etaoin", k=rng.choice([3, 8, 14, 15, 16, 40, 300])))
        return rng.choice([new_word, rng.choice(tokens), rng.choice(rng.choice(FRAGMENTS)), " the"])

    texts = ["".join(part() for _ in range(rng.choice([0, 1, 1, 3, 12]))) for _ in range(700)]
    texts[300] = "".join(texts)
    texts[500] = "a" + tokens[0] * 9000 + " b"
    return texts


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "request_",
    [
        Request(),
        Request(max_length=24),
        Request(max_length=24, truncate_left=True),
        Request(columns=DETAILS),
        Request(columns=DETAILS, max_length=24),
    ],
    ids=["whole", "starts", "ends", "details", "details of starts"],
)
def test_new_and_known_texts_have_the_ids_of_tokenizers(name, request_):
    document = (FIXTURES / name / "tokenizer.json").read_text(encoding="utf-8")
    reference = tokenizers.Tokenizer.from_str(document)
    texts = mixed_texts(reference)
    expected = expected_batch(reference, texts, None, request_)
    engine = native_engine(spec_of(json.loads(document)))
    for _ in range(2):
        assert encode_batch(engine, texts, None, request_) == expected


def test_a_text_whose_offsets_are_shifted_does_not_shift_its_neighbours():
    """Precompiled loses count of a character that it deletes at the start of a stretch."""
    document = {
        "version": "1.0",
        "added_tokens": [added("<s>")],
        "normalizer": stage("Precompiled", precompiled_charsmap=charsmap()),
        "pre_tokenizer": stage("WhitespaceSplit"),
        "model": {"type": "WordLevel", "vocab": {"a": 0, "b": 1, "?": 2}, "unk_token": "?"},
    }
    texts, request = ["a b", "\x01a b a<s>b a", "", "b<s>\x01b a", "a a"], Request(columns=DETAILS)
    reference = tokenizers.Tokenizer.from_str(json.dumps(document))
    expected = expected_batch(reference, texts, None, request)
    assert expected["offset_mapping"][1][:2] == [(0, 1), (2, 3)]
    assert encode_batch(native_engine(spec_of(document)), texts, None, request) == expected


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("threads", [1, 3])
def test_the_template_keeps_its_place_around_each_text(name, threads):
    document = (FIXTURES / name / "tokenizer.json").read_text(encoding="utf-8")
    reference = tokenizers.Tokenizer.from_str(document)
    texts = mixed_texts(reference)
    expected = expected_batch(reference, texts, None, Request())["input_ids"]
    spec = spec_of(json.loads(document))
    ids, bounds = native_engine(spec, threads).encode_flat(texts, True, MATCH)
    assert [ids[start:stop].tolist() for start, stop in pairwise(bounds)] == expected
    assert native_engine(spec, threads).count(texts, True, MATCH, None) == list(map(len, expected))


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("b c", "\ud800", "text 2: .*unk"),  # the second is the first to be noticed
        ("a \ud800", "c", "text 2: character 2 is a lone surrogate"),
        (b"a \xff", "c", "text 2: invalid UTF-8 at byte 2"),
    ],
)
def test_the_first_bad_text_is_named(first, second, message):
    model = {"type": "WordLevel", "vocab": {"a": 0, "b": 1}, "unk_token": "?"}
    spec = spec_of({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model})
    engine = native_engine(spec)
    with pytest.raises((TypeError, ValueError), match=message):
        engine.encode_flat(["a b", "b", first, "a", second], False, MATCH)
    ids, bounds = engine.encode_flat(["a b", "", "b b"], False, MATCH)
    assert (ids.tolist(), bounds.tolist()) == ([0, 1, 1, 1], [0, 2, 2, 4])
