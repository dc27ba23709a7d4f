"""The cache of snippets: what it keeps, who shares it, and that it is exact while it changes."""

import json
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from random import Random
from threading import Event

import pytest
import tokenizers
from support.data import FIXTURES
from support.engines import encode_batch, machine_of, native_engine, spec_of
from support.fixtures import NAMES

from isotok.request import MATCH, Request

pytest.importorskip("isotok._kernel")
from isotok._kernel import Encoder
from isotok.compile import compile_base, compile_layer

SMALL = 256 << 10  # bytes, for about 7,000 snippets


def spied_on(note_miss, **options):
    """A machine that gives 0 for each word, and tells of each snippet that it did not know."""
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    spec = spec_of({"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model})
    base, _ = compile_base(spec)
    spy = {"matches": lambda piece: note_miss(piece) or []}
    base["normalizer"].append({"kind": "split", "pattern": spy, "joins": 0, "drops": 0})
    return machine_of(base, compile_layer(spec), **options)


def words(numbers, stem=""):
    return "".join(f" {stem}{number}" for number in numbers)


@pytest.mark.parametrize("stem", ["", "long" * 5])
@pytest.mark.parametrize("at_once", [1000, 60_000])
def test_it_keeps_its_entries_when_it_grows(stem, at_once):
    missed = []
    machine = spied_on(missed.append)
    for start in [*range(0, 60_000, at_once)] * 2:
        text = words(range(start, start + at_once), stem)
        assert machine.encode(text, False, MATCH) == [0] * at_once
    assert len(missed) == 60_000


@pytest.mark.parametrize("column", ["input_ids", "offset_mapping"])
def test_what_one_thread_has_learnt_serves_another(column):
    missed, is_busy, is_done = [], Event(), Event()

    def note_miss(piece):
        missed.append(piece)
        if len(missed) == 5001:  # this thread keeps the memory in which the words were learnt
            is_busy.set()
            assert is_done.wait(60)

    encode = Encoder(spied_on(note_miss), Request(columns=[column])).first
    expected = encode(words(range(5000)))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(encode, " wait")
        assert is_busy.wait(60)
        found = encode(words(range(5000)))
        is_done.set()
    assert (found, len(missed)) == (expected, 5001)


@pytest.mark.parametrize("stem", ["", "long" * 5])
def test_a_full_cache_keeps_what_is_common_and_drops_the_rest(stem):
    missed = []
    machine, common = spied_on(missed.append, cache_bytes=SMALL), words(range(300), f"c{stem}")
    for start in range(0, 100_000, 500):
        machine.encode(common + words(range(start, start + 500), stem), False, MATCH)
    # One that starts again from nothing learns them 15 times or more.
    assert len(missed) - 100_000 < 300 * 6
    missed.clear()
    machine.encode(words(range(500), stem), False, MATCH)
    assert len(missed) == 500


def small_cache_and_texts(name):
    document = json.loads((FIXTURES / name / "tokenizer.json").read_bytes())
    document |= {"padding": None, "truncation": None}
    rng, letters = Random(0), "aeinrst1é灯台ж"
    known = ["".join(rng.choices(letters, k=rng.choice([2, 5, 9, 20]))) for _ in range(12_000)]
    texts = [" ".join(rng.choices(known[: rng.choice([99, None])], k=150)) for _ in range(240)]
    rows = tokenizers.Tokenizer.from_str(json.dumps(document)).encode_batch(texts)
    return native_engine(spec_of(document), 3, cache_bytes=SMALL), texts, rows


@pytest.mark.parametrize("name", NAMES)
def test_threads_stay_exact_while_it_is_full_again_and_again(name):
    engine, texts, rows = small_cache_and_texts(name)

    def check(columns):
        found = encode_batch(engine, texts, None, Request(columns=columns))
        assert found["input_ids"] == [row.ids for row in rows]
        if "offset_mapping" in columns:
            assert found["offset_mapping"] == [row.offsets for row in rows]
            assert found["tokens"] == [row.tokens for row in rows]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, [["input_ids"], ["input_ids", "offset_mapping", "tokens"]] * 2))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_while_threads_renew_it_leaves_the_child_exact():
    engine, texts, rows = small_cache_and_texts("chat-bpe")
    is_done = Event()

    def check():
        assert engine.encode_flat(texts, True, MATCH)[0].tolist() == expected

    def keep_busy():
        while not is_done.is_set():
            check()

    expected = [id for row in rows for id in row.ids]
    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        children = [get_context("fork").Process(target=check) for _ in range(5)]
        try:
            for child in children:
                child.start()
                child.join(60)
        finally:
            is_done.set()
    busy.result()
    assert [child.exitcode for child in children] == [0] * 5
