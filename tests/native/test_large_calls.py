"""What only large calls reach: seams, threads and early stops."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from multiprocessing import get_context
from random import Random

import pytest
import tokenizers
from support.data import FIXTURES
from support.engines import encode_batch, native_engine, spec_of
from support.fixtures import NAMES
from support.pipelines import FRAGMENTS, random_case
from support.refusals import is_refusal, our_result
from support.systems import needs_fork

from isotok import Tokenizer
from isotok.request import MATCH, Request

pytest.importorskip("isotok._kernel")
from isotok.compile import LeftToPython


@cache
def pair(name):
    reference = tokenizers.Tokenizer.from_file(str(FIXTURES / name / "tokenizer.json"))
    reference.no_padding(), reference.no_truncation()
    return Tokenizer.from_pretrained(FIXTURES / name, as_written=True, threads=3), reference


def long_text(reference, words, seed=0):
    rng = Random(seed)
    added = [token.content for token in reference.get_added_tokens_decoder().values()]
    kinds = [*FRAGMENTS, *[FRAGMENTS[0]] * 10, *[[" "]] * 10, added or [" "]]
    return "".join(rng.choice(rng.choice(kinds)) for _ in range(words))


@pytest.mark.parametrize("name", NAMES)
def test_one_huge_text_is_cut_at_seams(name):
    tok, reference = pair(name)
    text = long_text(reference, 110_000)
    expected = reference.encode(text).ids
    assert tok.encode(text) == expected
    ids, bounds = tok.encode_flat([text.encode(), "", text])
    assert ids[: bounds[1]].tolist() == ids[bounds[2] :].tolist() == expected
    assert tok.count([text, text], limit=len(expected) - 5) == [len(expected) - 5] * 2


@pytest.mark.parametrize("name", NAMES)
def test_a_batch_on_several_threads_keeps_its_order(name):
    tok, reference = pair(name)
    texts = [long_text(reference, 2 * seed, seed) for seed in range(220)]
    expected = reference.encode_batch(texts)
    result = tok(texts, return_offsets_mapping=True)
    assert result["input_ids"] == [row.ids for row in expected]
    assert result["offset_mapping"] == [row.offsets for row in expected]
    assert result.tokens(219) == expected[219].tokens


@pytest.mark.parametrize("name", NAMES)
def test_lists_of_words_share_the_cache_with_whole_texts(name):
    tok, reference = pair(name)
    texts = [long_text(reference, 10 * seed, seed) for seed in range(100)]
    lists = [text.split(" ") for text in texts] + [["a", "word"] * 400]
    expected = reference.encode_batch(lists, is_pretokenized=True)
    for _ in range(2):
        result = tok(lists, is_split_into_words=True)
        assert result["input_ids"] == [row.ids for row in expected]
        assert list(map(result.word_ids, range(len(lists)))) == [row.word_ids for row in expected]
        assert tok(texts)["input_ids"] == [row.ids for row in reference.encode_batch(texts)]


@pytest.mark.parametrize("shard", range(2))
def test_stopping_early_gives_the_ends_of_the_whole_on_random_pipelines(shard):
    """Each length puts the seam somewhere else."""
    first, count = (
        int(os.environ.get(f"ISOTOK_{key}", n))
        for key, n in [("FIRST_SEED", 0), ("PIPELINES", 120)]
    )
    for seed in range(first + shard, first + count, 2):
        case = random_case(seed)
        case.document["post_processor"] = None
        reference = tokenizers.Tokenizer.from_str(json.dumps(case.document))
        text = "".join(case.rng.choice(case.texts)[:60] for _ in range(120))
        try:
            engine = native_engine(spec_of(case.document))
        except LeftToPython:
            continue
        if is_refusal(our_result(engine.encode, text, False, MATCH)):
            continue
        whole = reference.encode(text)
        for size in range(1, 200, 7):
            right = Request(
                max_length=size, columns=["input_ids", "offset_mapping"][: 1 + size % 2]
            )
            found = encode_batch(engine, [text], None, right)
            assert found["input_ids"] == [whole.ids[:size]], seed
            assert size % 2 == 0 or found["offset_mapping"] == [whole.offsets[:size]], seed
            left = Request(max_length=size, truncate_left=True)
            assert encode_batch(engine, [text], None, left)["input_ids"] == [whole.ids[-size:]], (
                seed
            )


@pytest.mark.parametrize("extra", [-1, 0, 1])
def test_the_odd_token_goes_to_the_longer_of_two_long_texts(extra):
    tok, _ = pair("wordpiece")
    types = tok("a " * (5000 + extra), "a " * 5000, truncation=True, max_length=10)[
        "token_type_ids"
    ]
    assert types == [0] * (6 if extra > 0 else 5) + [1] * (4 if extra > 0 else 5)


def test_an_error_names_the_first_bad_text_and_leaves_no_trace():
    vocab = {"a": 0, "b": 1}
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "?"}
    spec = spec_of({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model})
    engine = native_engine(spec, threads=3)
    texts = ["a b " * 500] * 300
    texts[120] = texts[250] = "b a c"
    with pytest.raises(ValueError, match=r"text 120: .*unk"):
        engine.encode_flat(texts, False, MATCH)
    assert engine.encode("b a", False, MATCH) == [1, 0]


@pytest.mark.parametrize(
    "bad", [b"\xff", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe2\x82"]
)
def test_invalid_utf8_deep_in_a_text_is_located(bad):
    with pytest.raises(ValueError, match="text 1: invalid UTF-8 at byte 300000"):
        pair("chat-bpe")[0].encode_flat([b"", "é ".encode() * 100_000 + bad + b" a" * 100_000])


def lengths_under_limits(first_limit):
    tok, reference = pair("wordpiece")
    texts = [long_text(reference, 1200)] * 40
    return [
        tok(texts, truncation=True, max_length=limit)["input_ids"][-1]
        for limit in range(first_limit, 400, 40)
    ]


def expected_under_limits(first_limit):
    ids = pair("wordpiece")[1].encode(long_text(pair("wordpiece")[1], 1200)).ids
    return [ids[: limit - 1] + ids[-1:] for limit in range(first_limit, 400, 40)]


def test_eight_threads_share_one_tokenizer():
    pair("wordpiece")
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lengths_under_limits, range(3, 35)))
    assert found == list(map(expected_under_limits, range(3, 35)))


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_while_threads_encode_leaves_the_child_working():
    pair("wordpiece")
    with ThreadPoolExecutor(2) as pool:
        pool.map(lengths_under_limits, range(3, 40))
        with get_context("fork").Pool(1) as children:
            found = children.apply_async(lengths_under_limits, [5]).get(60)
    assert found == expected_under_limits(5)
