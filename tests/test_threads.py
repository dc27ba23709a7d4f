"""Python's threads share tokenizers, results, streams and arguments, with or without the GIL.

Nothing here needs the reference, so that `.ci/threads` can run it on a bare free-threaded Python.
"""

import gc
import json
import os
import subprocess
import sys
import sysconfig
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import pytest
from support.data import FIXTURES
from support.fixtures import NAMES

from isotok import Tokenizer, memory

THREADS = 8


@pytest.fixture(autouse=True)
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(interval)


def together(work):
    """`work(number)` from threads that all start at the same moment."""
    barrier = Barrier(THREADS)

    def start(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))


def unused(name, engine="auto", **overrides):
    """Its plans, lazy tables and shared objects are all yet to be made."""
    return Tokenizer.from_pretrained(FIXTURES / name, engine=engine, **overrides)


def vectors(name):
    return json.loads((FIXTURES / name / "vectors.json").read_bytes())


def check_vectors(tok, cases):
    texts, ids = [case["text"] for case in cases], [case["ids"] for case in cases]
    for case in cases:
        result = tok(case["text"], return_offsets_mapping=True)
        assert tok.encode(case["text"]) == result.input_ids == case["ids"]
        assert result.offset_mapping == list(map(tuple, case["offsets"]))
        assert tok(case["text"], return_tensors="np").input_ids.tolist() == [case["ids"]]
        assert tok.convert_tokens_to_ids(tok.convert_ids_to_tokens(case["ids"])) == case["ids"]
        assert tok.tokenize(case["text"], add_special_tokens=True) == result.tokens()
        assert tok.decode(case["ids"]) == case["decoded"]
    assert tok(texts).input_ids == ids
    assert tok.encode_flat(texts)[0].tolist() == [each for row in ids for each in row]


@pytest.mark.parametrize("name", NAMES)
def test_the_first_calls_come_from_all_threads_at_once(name, engine):
    rounds, cases = (5, vectors(name)) if engine == "native" else (1, vectors(name)[2:4])
    for _ in range(rounds):
        tok = unused(name, engine)
        together(lambda _, tok=tok: check_vectors(tok, cases))


def test_plans_are_dropped_while_they_are_in_use():
    tok, case = unused("wordpiece"), vectors("wordpiece")[-1]

    def work(number):
        for length in range(100 + number, 700, 3):
            ids = tok(case["text"], padding="max_length", max_length=length).input_ids
            assert ids == case["ids"] + [tok.pad_token_id] * (length - len(case["ids"]))
            assert tok.encode(case["text"], truncation=True, max_length=length) == case["ids"]

    together(work)


def test_the_tables_for_literal_calls_are_compiled_by_all_threads_at_once():
    tok, text = unused("chat-bpe", pad_token="e"), "the ferry <|end|> leaves" * 100
    expected = unused("chat-bpe", "python", pad_token="e").encode(text, literal=True)
    assert together(lambda _: tok.encode(text, literal=True)) == [expected] * THREADS


def test_the_kernel_calls_python_from_all_threads(tmp_path):
    pytest.importorskip("isotok._kernel")
    document = json.loads((FIXTURES / "wordpiece" / "tokenizer.json").read_bytes())
    document["normalizer"] = {"type": "Replace", "pattern": {"Regex": r"(.)\1"}, "content": "a"}
    (path := tmp_path / "tokenizer.json").write_text(json.dumps(document))
    tok, oracle = Tokenizer.from_file(path), Tokenizer.from_file(path, engine="python")
    assert tok.engine == "mixed"
    texts = [f"the ferry {number} will call " * 100 for number in range(THREADS)]
    assert together(lambda number: tok.encode(texts[number])) == list(map(oracle.encode, texts))


def test_one_result_is_asked_for_more_by_all_threads(engine):
    tok, cases = unused("unigram", engine), vectors("unigram")
    expected = [list(map(tuple, case["offsets"])) for case in cases]
    for _ in range(20 if engine == "native" else 2):
        result = tok([case["text"] for case in cases])
        found = together(lambda _, result=result: [row.offsets for row in result.encodings])
        assert found == [expected] * THREADS


@pytest.mark.parametrize("stop", [(), ["never"]])
def test_steps_of_one_stream_take_turns(stop, engine):
    tok, texts = unused("chat-bpe", engine), [f"{letter}🦭n" for letter in "ABCDEFGH"]
    stream, ids = tok.decode_stream(stop=stop), list(map(tok.encode, texts))
    [newline] = tok.encode("\n")

    def work(number):
        return "".join(stream.step(ids[number]) + stream.step(newline) for _ in range(500))

    assert Counter("".join(together(work)) + stream.flush()) == Counter(
        "\n".join([*texts, ""]) * 500
    )


def test_another_thread_changes_the_lists_of_a_call():
    """Every item is alike, so a call may see any number of them, but nothing else."""
    tok = unused("chat-bpe")
    ids = tok.encode("the ferry " * 40)
    token, text = tok.convert_ids_to_tokens(ids[1]), tok.decode(ids[1])
    texts, numbers, tokens, running = [], [], [], set(range(2, THREADS))

    def change():
        while running:
            # New objects each time, so that those which leave a list are freed.
            texts[:] = ["".join(["the ferry "] * 40) for _ in range(9)]
            numbers[:] = [int(str(ids[1])) for _ in range(300)]
            tokens[:] = ["".join(token) for _ in range(300)]
            del texts[1:], numbers[1:], tokens[1:]

    def call():
        for _ in range(100):
            assert all(row == ids for row in tok(texts).input_ids)
            assert set(tok.encode_flat(texts)[0].tolist()) == set(ids)
            assert not tok.decode(numbers).replace(text, "")
            assert not tok.decode_stream().step(numbers).replace(text, "")
            assert not tok.convert_tokens_to_string(tokens).replace(text, "")
            words = tok([texts], is_split_into_words=True)
            assert len(words.word_ids(0)) == len(words.input_ids[0])

    def work(number):
        try:
            return call() if number in running else change()
        finally:
            running.discard(number)

    texts.append("the ferry " * 40)
    together(work)


def test_a_list_that_changes_during_a_call_does_not_mislead_later_calls():
    tok, case = unused("chat-bpe"), vectors("chat-bpe")[3]
    ids = list(case["ids"])

    def change_once_it_has_been_looked_at(frame, event, _):
        if event == "return" and frame.f_code.co_name == "for_decode":
            ids[:] = [case["ids"]]

    sys.setprofile(change_once_it_has_been_looked_at)
    try:
        with suppress(TypeError):
            tok.decode(ids)
    finally:
        sys.setprofile(None)
    assert ids == [case["ids"]]  # or the change was never made
    assert tok.decode([case["ids"]]) == [case["decoded"]]


def test_chats_keep_their_own_limits_and_marks():
    tok, oracle = unused("chat-bpe"), unused("chat-bpe", "python")
    chats = [
        [{"role": "user", "content": "a<think><|end|>" * n}] * n for n in range(1, THREADS + 1)
    ]

    def encoded(tok, number):
        return tok.apply_chat_template(chats[number], literal=number % 2 == 0, return_dict=False)

    found = together(lambda number: [encoded(tok, number) for _ in range(10)])
    assert found == [[encoded(oracle, number)] * 10 for number in range(THREADS)]


def test_a_load_that_starts_as_another_ends_leaves_the_collector_on(monkeypatch):
    other, isenabled = memory.gc_paused(), gc.isenabled

    def as_the_other_ends():
        answer = isenabled()
        other.__exit__(None, None, None)
        return answer

    other.__enter__()
    monkeypatch.setattr(gc, "isenabled", as_the_other_ends)
    with memory.gc_paused():
        pass
    assert isenabled()


COLD_START = """
import gc, json, sys, threading
from concurrent.futures import ThreadPoolExecutor
import isotok

barrier = threading.Barrier(len(sys.argv[1:]))

def use(number, folder):
    barrier.wait()
    tok = isotok.Tokenizer.from_pretrained(folder, engine="python" if number % 3 == 2 else "auto")
    chat = [{"role": "user", "content": "a"}]
    tok.apply_chat_template(chat, chat_template="{{ messages }}", literal=True, return_tensors="np")
    tok.with_tokens(["<new>"]).chunk("a b c " * 20, 30)
    with open(folder + "/vectors.json", "rb") as file:
        assert all(tok.encode(case["text"]) == case["ids"] for case in json.load(file))

with ThreadPoolExecutor(barrier.parties) as pool:
    list(pool.map(use, range(barrier.parties), sys.argv[1:]))
print(json.dumps({"gc": gc.isenabled(), "gil": getattr(sys, "_is_gil_enabled", lambda: True)()}))
"""


def test_a_process_that_starts_on_many_threads_keeps_the_gil_as_it_was(tmp_path):
    """The imports, the compiler and the cache on disk; then a start from that cache."""
    command = [sys.executable, "-c", COLD_START, *(FIXTURES / name for name in NAMES)]
    environment = {**os.environ, "ISOTOK_CACHE": str(tmp_path)}
    environment.pop("PYTHON_GIL", None)
    for _ in ("cold", "warm"):
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        has_gil = not sysconfig.get_config_var("Py_GIL_DISABLED")
        assert json.loads(done.stdout) == {"gc": True, "gil": has_gil}, done.stderr
