"""Which merges are made: worked examples, and the kernel against the textbook."""

import random
import signal
import threading
from dataclasses import replace
from itertools import islice, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.data import FIXTURES, corpus, model_folder, sample

from isotok import train
from isotok.loading.rules import load
from isotok.tokenizer import runtime_of
from isotok.train import DEFAULT_SPLIT, textbook
from isotok.train.recipe import choose
from isotok.train.texts import Blocks

A, B, C, D = b"abcd"
SPECIAL = "<s>"
RECIPES = {
    "default": choose(DEFAULT_SPLIT, [SPECIAL], None, None),
    "no split": choose(None, [SPECIAL], None, None),
    "gaps": choose("a+", [], None, None),
    "backreference": choose(r"(.)\1", [], None, None),
    "like": choose(DEFAULT_SPLIT, [], FIXTURES / "chat-bpe", None),
    "dlib": choose(None, [], None, "dlib"),
}
FRAGMENTS = [*"aaab  \n\0é灯", "ab", "'s", "12", "🙂", SPECIAL, "<end>", "<|end|>"]
TEXTS = st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join), max_size=5)


@pytest.fixture(scope="module")
def native():
    return pytest.importorskip("isotok.train.native", exc_type=ImportError).merges


def learnt(tok, first=256):
    return [tok.token_bytes(id) for id in range(first, tok.vocab_size)]


def test_the_classic_example(engine):
    # aa occurs 4 times; then (aa, a) and (a, b) twice each, and (97, 98) is the smaller pair.
    tok = train(["aaabdaaabac"], 259, split=None, engine=engine)
    assert learnt(tok) == [b"aa", b"ab", b"aaab"]
    assert tok.encode("aaabdaaabac") == [258, D, 258, A, C]


def test_overlaps_count_and_replacement_goes_left_to_right(engine):
    # zz counts twice, which beats ab; then ab wins the tie with (zz, z), and no pair is left.
    tok = train(["ab", "zzz"], 1000, split=None, engine=engine)
    assert learnt(tok) == [b"zz", b"ab", b"zzz"]
    assert load(runtime_of(tok).source).spec.model.merges.left[-1] == "zz"


def test_no_token_crosses_a_text_a_split_or_a_special_token(engine):
    tok = train(["a", "b", "c1<s>2"], 300, special_tokens=[SPECIAL], engine=engine)
    assert learnt(tok) == []


def test_dlib_weighs_long_tokens_and_stops_at_eight_bytes(engine):
    # With abcd made, (abcd, e) scores 4 * 1.75 = 7: behind xy's 8, and ahead of pq's 6.
    texts = ["abcd"] * 6 + ["abcde"] * 4 + ["xy"] * 8 + ["pq"] * 6 + ["z" * 16]
    tok = train(texts, 1000, preset="dlib", engine=engine)
    assert learnt(tok, 284) == [
        *(b"zz", b"ab", b"cd", b"abcd", b"xy"),
        *(b"zzzz", b"abcde", b"pq", b"z" * 8),
    ]


def test_no_merge_spells_a_special_token(engine):
    tok = train(["<end>"] * 9, 1000, preset="dlib", engine=engine)
    assert learnt(tok, 284) == [b"<e", b"d>", b"nd>"]
    assert tok.encode("<end>") == [275]


@pytest.mark.parametrize("name", RECIPES)
def test_the_kernel_equals_the_textbook(native, name):
    @settings(max_examples=12)
    @given(TEXTS)
    def check(texts):
        assert list(native(RECIPES[name], texts, 1)) == list(textbook.merges(RECIPES[name], texts))

    check()


def test_runs_and_ties_under_any_weights(native):
    rng = random.Random(0)
    for _ in range(60):
        weights = bytes(rng.randint(1, 3) for _ in range(rng.randint(2, 40)))
        recipe = replace(RECIPES["dlib"], weights=weights)
        letters = rng.choice(["a", "ab", "aaab", "abc"])
        words = ["".join(rng.choices(letters, k=rng.randint(0, 50))) for _ in range(5)]
        texts = rng.choices(words, k=12)
        assert list(native(recipe, texts, 1)) == list(textbook.merges(recipe, texts))


@pytest.mark.parametrize("model", ["falcon", "neox"])  # cut after spelling bytes; normalized
def test_real_pipelines_on_real_text(native, model):
    recipe, texts = choose(DEFAULT_SPLIT, [], model_folder(model), None), sample(2, 400)
    expected = list(islice(textbook.merges(recipe, texts), 100))
    assert list(islice(native(recipe, texts, 1), 100)) == expected


@pytest.mark.parametrize("name", ["default", "no split", "like"])
def test_threads_and_blocks_change_nothing(native, name):
    text = SPECIAL.join(corpus("code")[:40] + corpus("cjk")[:400] + corpus("english")[:100])
    blocks = Blocks([text[at : at + 70_001] for at in range(0, len(text), 70_001)])
    apart = list(islice(native(RECIPES[name], text.split(SPECIAL), 1), 600))
    whole = list(islice(native(RECIPES[name], [text], 1), 600))
    assert whole == apart or name == "like"  # there SPECIAL is plain text
    assert list(islice(native(RECIPES[name], [text.encode()], 5), 600)) == whole
    assert list(islice(native(RECIPES[name], [blocks], 2), 600)) == whole


def test_counts_add_up_over_batches(native):
    merges = native(RECIPES["default"], repeat("ab", 50_000), 2)
    assert list(merges) == [(A, B, 50_000)]


def test_tokens_stay_short_enough_to_load(native):
    tok = train(["a" * 2**16], 300, split=None)
    assert len(learnt(tok)[-1]) == 2**14
    assert len(tok.encode("a" * 2**16)) == 4


def test_a_signal_stops_the_kernel(native):
    from isotok._kernel import Trainer
    from isotok.train.native import _tables

    trainer = Trainer(_tables(RECIPES["default"]), 2)
    hours_of_text = ("some words " * 10_000,) * 2_000_000
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        trainer.count(hours_of_text, 0)
