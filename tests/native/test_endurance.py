"""Text that is built to be slow, and many calls. benchmarks/endurance.py has the figures."""

import json
from functools import partial
from itertools import islice, product
from random import Random

import pytest
import tokenizers
from support.capped import memory, run_capped
from support.data import FIXTURES
from support.documents import bpe, split, stage
from support.engines import native_engine, spec_of
from support.fixtures import NAMES

from isotok import Tokenizer
from isotok.request import MATCH

pytest.importorskip("isotok._kernel")
from isotok._kernel import Machine

RUNS = ["e", " ", "\n", "1234567", "\u0301\u0323", "灯台守的中文", "<|endoftext[MAS</s"]


@pytest.mark.parametrize("name", NAMES)
def test_a_run_of_a_megabyte_is_far_from_quadratic(name):
    """Its 10**12 pairs of bytes would not fit the cap."""
    tok = Tokenizer.from_pretrained(FIXTURES / name, as_written=True, threads=1)

    def check():
        for unit in RUNS:
            tok.count(unit * (10**6 // len(unit.encode())))

    run_capped(check, seconds=20)


@pytest.mark.parametrize("pattern", [r"\s+$", r"(?:\s\s)+b", r"\s+b|\s", r"\s*\n", r"\s+b|x?"])
def test_a_pattern_may_read_far_and_fail(pattern):
    rng, vocab = Random(0), {"?": 0}
    runs = [space * size for space in " \u3000" for size in (1, 15, 70, 131)]
    texts = ["".join(rng.choices([*runs, *"abx\n"], k=8)) for _ in range(200)]
    reference = tokenizers.pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
    rows = map(reference.pre_tokenize_str, texts)
    expected = [[vocab.setdefault(piece, len(vocab)) for piece, _ in row] for row in rows]
    model = stage("WordLevel", vocab=vocab, unk_token="?")
    engine = native_engine(spec_of({"model": model, "pre_tokenizer": split(pattern, "Isolated")}))
    assert [engine.encode(text, False, MATCH) for text in texts] == expected
    run_capped(lambda: engine.count([" " * 10**6 + "a"], False, MATCH, None), seconds=20)


@pytest.mark.slow
@pytest.mark.parametrize("period", [9, 61])
@pytest.mark.parametrize("shape", ["(?:%s{%d})+b", "(?:%s{%d})+b|.", "(?:%s{%d})*$"])
@pytest.mark.parametrize("letter", "a灯")
def test_a_pattern_may_fail_in_many_ways_at_one_place(period, shape, letter):
    pattern, rng, vocab = shape % (letter, period), Random(0), {"?": 0}
    texts = [
        "".join(letter * rng.randrange(900) + rng.choice("bc") for _ in "ab") for _ in range(30)
    ]
    reference = tokenizers.pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
    rows = map(reference.pre_tokenize_str, texts)
    expected = [[vocab.setdefault(piece, len(vocab)) for piece, _ in row] for row in rows]
    model = stage("WordLevel", vocab=vocab, unk_token="?")
    engine = native_engine(spec_of({"model": model, "pre_tokenizer": split(pattern, "Isolated")}))
    assert [engine.encode(text, False, MATCH) for text in texts] == expected
    run_capped(lambda: engine.count([letter * 400_000 + "c"], False, MATCH, None), seconds=20)


@pytest.mark.parametrize("seed", range(20))
def test_a_huge_word_merges_in_order_however_the_ranks_lie(seed):
    rng, tokens, merges = Random(seed), ["a", "b"], ["a b", "b a", "a a", "b b"]
    for _ in range(40):
        tokens.append(merges[-1].replace(" ", ""))
        merges.append(" ".join(rng.choices(tokens[:12], k=2)))
    merges = list(dict.fromkeys(merges))
    if seed % 4:  # a merge may now make a pair of a lower rank
        rng.shuffle(merges)
    document = {"model": bpe("ab", *merges)}
    word = "".join(rng.choice("ab") * rng.randint(1, 4) + "a" for _ in range(5000))
    expected = tokenizers.Tokenizer.from_str(json.dumps(document)).encode(word).ids
    assert native_engine(spec_of(document)).encode(word, False, MATCH) == expected


@pytest.mark.parametrize(
    ("before", "after"), [(b"\0" * 8, b""), (b"", b"\0" * 12), (b"a" * 48, b""), (b"", b"a" * 48)]
)
def test_words_built_to_collide_do_not(before, after):
    """Without its seed, the hash would be 0 for every word that starts with eight zeros."""
    model = stage("WordLevel", vocab={"?": 0}, unk_token="?")
    engine = native_engine(spec_of({"model": model}))

    def check():
        middles = islice(product(range(33, 127), repeat=4), 300_000)
        words = [before + bytes(middle) + after for middle in middles]
        assert engine.count(words * 2, False, MATCH, None) == [1] * 600_000

    run_capped(check, seconds=20)


def test_memory_is_flat_on_fresh_text(monkeypatch):
    """The cache is so small that it is full again and again."""
    monkeypatch.setenv("ISOTOK_CACHE", "")  # tables on disk would start another way
    monkeypatch.setattr("isotok.native.compiling.Machine", partial(Machine, cache_bytes=0))
    tok, rng = Tokenizer.from_pretrained(FIXTURES / "chat-bpe", threads=1), Random(0)
    letters = bytes(ord("a") + byte % 26 for byte in range(256))

    def fresh(words):
        text = bytearray(rng.randbytes(6 * words).translate(letters))
        text[::6] = b" " * words
        return text.decode()

    def resident_after(rounds):
        for _ in range(rounds):
            tok.decode(tok.encode(fresh(3)))
            tok([fresh(2)], [fresh(2)], return_offsets_mapping=True, return_tensors="np")
            tok.encode_flat([fresh(20)])
            with pytest.raises(TypeError):
                tok.count([fresh(20), "\ud800"])
        return memory()[1]

    def check():
        before = resident_after(2000)
        assert resident_after(20_000) - before < 2**19

    run_capped(check)


def test_a_small_tokenizer_reserves_little_address_space():
    def check():
        Tokenizer.from_pretrained(FIXTURES / "chat-bpe").encode("a")
        loaded, before = [], memory()[0]
        for _ in range(41):
            loaded.append(Tokenizer.from_pretrained(FIXTURES / "chat-bpe"))
            loaded[-1]("a lamp", return_offsets_mapping=True).tokens()
        assert memory()[0] - before < 41 * 2 * 2**20

    run_capped(check)
