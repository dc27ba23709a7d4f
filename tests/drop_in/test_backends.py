"""A bare `tokenizers.Tokenizer` under the patch, beside one that the installed release runs."""

import asyncio
import copy
import inspect
import pickle
from base64 import b64decode

import numpy as np
import pytest
from support.charsmaps import charsmap
from support.data import FIXTURES, model_folder, sample
from support.drop_in import (
    BACKEND_RELEASE,
    CUTS_EARLY,
    adopted,
    library_calls,
    only_isotok,
    outcome,
    patched,
    whole,
)
from support.fixtures import NAMES
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers
from tokenizers.implementations import BertWordPieceTokenizer

import isotok

TEXTS = ["The keeper lit the lamp, and slept until the ferry came.", "灯台 é a 🦭", ""]
WORDS = [text.split() for text in TEXTS]
needs_async = pytest.mark.skipif(BACKEND_RELEASE < (0, 22, 1), reason="no async methods")


def backends(name):
    folder = name if "/" in str(name) else FIXTURES / name
    return adopted(lambda: Tokenizer.from_file(str(folder / "tokenizer.json")))


def seen(result):
    if isinstance(result, list):
        return list(map(seen, result))
    return result if isinstance(result, str) else (whole(result), len(result), repr(result))


def alike(pair, action):
    with only_isotok(pair[0]):
        found = seen(action(pair[0]))
    assert found == seen(action(pair[1]))


def every_call(backend, prefix="", finish=lambda call: call()):
    def call(name, *arguments, **options):
        return finish(lambda: getattr(backend, prefix + name)(*arguments, **options))

    mixed = [TEXTS[1], (TEXTS[0], TEXTS[1]), ["a", ""]]
    results = [call("encode", text) for text in TEXTS * 2]
    results += [call("encode", *TEXTS[:2]), call("encode", TEXTS[1], "", add_special_tokens=False)]
    results += [call("encode", *WORDS[:2], is_pretokenized=True), call("encode_batch", mixed)]
    for name in ("encode_batch", "encode_batch_fast"):
        results += [call(name, TEXTS), call(name, input=TEXTS[:1]), call(name, WORDS, True, False)]
    if backend.post_processor:
        results.append(call("encode_batch_fast", mixed))
    return [*results, call("decode_batch", [row.ids for row in results[:3]], False)]


def store_settings(backend):
    backend.enable_truncation(12, stride=1)
    backend.enable_padding(direction="left", pad_id=3, pad_type_id=2, pad_to_multiple_of=5)


@pytest.mark.parametrize("name", NAMES)
def test_each_method(name):
    pair = backends(name)
    for backend in pair:
        backend.no_truncation()
    alike(pair, every_call)
    if not CUTS_EARLY:
        for backend in pair:
            store_settings(backend)
        alike(pair, every_call)


@needs_async
@pytest.mark.parametrize("name", ["chat-bpe", "wordpiece", "unigram"])
def test_each_async_method(name):
    async def awaited(call):
        future = call()
        assert asyncio.isfuture(future)
        return await future

    def run(backend):
        return every_call(backend, "async_", lambda call: asyncio.run(awaited(call)))

    pair = backends(name)
    alike(pair, run)
    if not CUTS_EARLY:
        for backend in pair:
            store_settings(backend)
        alike(pair, run)


@needs_async
def test_an_async_call_takes_the_settings_at_once_and_leaves_errors_to_the_library():
    async def run(backend):
        future = backend.async_encode_batch([TEXTS[0] * 999])
        backend.enable_truncation(5, strategy="only_second")
        with pytest.raises(Exception, match="Second sequence not provided"):
            await backend.async_encode(TEXTS[0] * 999)
        return (await future)[0].ids

    ours, theirs = backends("wordpiece")
    assert isotok.engine_of(ours) == "native"
    assert asyncio.run(run(ours)) == asyncio.run(run(theirs))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["llama3", "phi3", "xlnet", "FacebookAI/roberta-base"])
def test_real_models(name):
    alike(backends(model_folder(name)), lambda backend: backend.encode_batch(sample(2, 600)))


ODD_CALLS = {
    "no text": lambda b: b.encode(),
    "None": lambda b: b.encode(None),
    "bytes": lambda b: b.encode(b"a"),
    "a lone surrogate": lambda b: (b.encode("a"), b.encode("\ud800")),
    "a pair as one": lambda b: b.encode(("a", "b")),
    "a pair of word lists as one": lambda b: b.encode([["a"], ["b"]], is_pretokenized=True),
    "a text as words": lambda b: b.encode("a", is_pretokenized=True),
    "no text as words": lambda b: b.encode("", "", is_pretokenized=True),
    "an array of words": lambda b: b.encode(np.array(["a", "b"], object), is_pretokenized=True),
    "a number for a flag": lambda b: [b.encode("a"), b.encode("a", add_special_tokens=1)],
    "an unknown option": lambda b: b.encode("a", literal=True),
    "a text as a batch": lambda b: b.encode_batch("ab"),
    "an empty batch": lambda b: b.encode_batch([]),
    "None in a pair": lambda b: b.encode_batch([("a", None)]),
    "None beside words": lambda b: b.encode_batch([(["a"], None)], is_pretokenized=True),
    "three texts in a pair": lambda b: b.encode_batch([("a", "b", "c")]),
    "texts as words": lambda b: b.encode_batch(["a", "b"], is_pretokenized=True),
    "a negative id": lambda b: b.decode([-1]),
    "a set of ids": lambda b: b.decode({40}),
    "an array of ids": lambda b: [b.decode(np.arange(50)), *b.decode_batch(np.ones((2, 2), int))],
    "a mask for ids": lambda b: b.decode(np.array([True])),
    "flat ids as a batch": lambda b: b.decode_batch([40]),
}


@pytest.mark.parametrize("call", ODD_CALLS)
def test_odd_calls_end_as_in_the_library(call):
    ours, theirs = backends("wordpiece")
    assert isotok.engine_of(ours) == "native"
    found, expected = (outcome(lambda b=b: seen(ODD_CALLS[call](b))) for b in (ours, theirs))
    assert found == expected


def test_windows_cover_the_whole_text_in_each_release():
    backend = backends("wordlevel")[0]
    backend.post_processor = None
    ids = backend.encode(TEXTS[0]).ids
    backend.enable_truncation(3)
    with only_isotok(backend):
        first = backend.encode(TEXTS[0])
    assert [each for window in [first, *first.overflowing] for each in window.ids] == ids


@pytest.mark.skipif(CUTS_EARLY, reason="this release loses windows")
def test_a_window_is_a_copy():
    def used(backend):
        backend.enable_truncation(6)
        first = backend.encode(TEXTS[0])
        padded, cut = first.overflowing, first.overflowing
        for one, other in zip(padded, cut, strict=True):
            one.pad(9)
            other.truncate(2)
        return [first, *padded, *cut]

    alike(backends("wordpiece"), used)


@pytest.mark.parametrize("direction", ["left", "right"])
def test_long_texts_are_cut_as_the_release_cuts_them(direction):
    pair = backends("wordpiece")
    for backend in pair:
        backend.enable_truncation(8, direction=direction)
        isotok.engine_of(backend)
    for texts in [(TEXTS[0] * 2, TEXTS[0]), (TEXTS[0],)]:
        found, expected = ((e.ids, e.word_ids) for e in (b.encode(*texts) for b in pair))
        assert found == expected


# Young in Unicode 15, 16 and 17; then clusters that Unicode 17 joins otherwise.
@pytest.mark.parametrize(
    "text", ["a\U00011f04b", "a\ua7cbb", "a\ua7ceb \U00011de01", "★\u200d©\u0301", "က္က\u0301"]
)
def test_characters_are_known_as_the_release_knows_them(text):
    def made(**stages):
        backend = Tokenizer(models.WordLevel({"?": 0, "a\ua7cfb": 1, "a\u0264b": 2}, "?"))
        for name, stage in stages.items():
            setattr(backend, name, stage)
        return backend

    letters = pre_tokenizers.Split(Regex(r"\p{L}+"), "isolated")
    for stages in (
        {"pre_tokenizer": letters},
        {"normalizer": normalizers.Lowercase()},
        {"pre_tokenizer": pre_tokenizers.Digits()},
        {"normalizer": normalizers.Precompiled(b64decode(charsmap({"©": "c", "က": "k"})))},
    ):
        stages.setdefault("pre_tokenizer", pre_tokenizers.CharDelimiterSplit("\u0301"))
        ours, theirs = adopted(lambda stages=stages: made(**stages))
        assert isotok.engine_of(ours) == "native"
        for _ in range(2):
            assert seen(ours.encode(text)) == seen(theirs.encode(text))


@pytest.mark.filterwarnings("ignore:tokenizers runs")
@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize("normalized", [False, True])
def test_a_token_that_is_added_twice(special, normalized):
    def used(backend):
        backend.add_tokens([AddedToken("LAMP", normalized=normalized, special=special)])
        backend.add_tokens([AddedToken("LAMP", normalized=not normalized, special=False)])
        isotok.engine_of(backend)
        result = backend.encode("a lamp, a LAMP")
        backend.encode_special_tokens = True
        return seen([result, backend.encode("a lamp, a LAMP"), backend.decode(result.ids)])

    found, expected = map(used, backends("wordpiece"))
    assert found == expected


WAYS_IN = {
    "from_file": lambda plain: Tokenizer.from_file(str(FIXTURES / "wordpiece/tokenizer.json")),
    "from_str": lambda plain: Tokenizer.from_str(plain.to_str()),
    "from_buffer": lambda plain: Tokenizer.from_buffer(plain.to_str().encode()),
    "parts": lambda plain: Tokenizer(plain.model),
    "copy": copy.deepcopy,
    "pickle": lambda plain: pickle.loads(pickle.dumps(plain)),
    "wrapper": lambda plain: BertWordPieceTokenizer(plain.get_vocab()),
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_each_way_to_make_one(way):
    plain = backends("wordpiece")[1]
    ours, theirs = adopted(lambda: WAYS_IN[way](plain))
    assert type(ours) is type(theirs)
    assert [*map(isotok.engine_of, (ours, theirs, plain))] == ["native", *["tokenizers"] * 2]
    with library_calls() as calls:
        found = ours.encode("lamp").ids
    assert (found, calls) == (theirs.encode("lamp").ids, [])
    assert b"isotok" not in pickle.dumps(ours)


def test_signatures_stay():
    with patched():
        assert "is_pretokenized" in inspect.signature(backends("unigram")[0].encode).parameters


def test_the_library_works_until_compiling_pays():
    vocabulary = {f"w{number}": number for number in range(3000)}
    backend = adopted(lambda: Tokenizer(models.WordLevel(vocabulary, "w0")))[0]
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    with library_calls(backend) as calls:
        assert [backend.encode("w7 w8").ids for _ in range(900)] == [[7, 8]] * 900
    assert len(calls) == 900
    with library_calls(backend) as calls:
        assert backend.encode("w7 " * 400_000).ids == [7] * 400_000
        assert backend.encode("w7 w8").ids == [7, 8]
    assert calls == []


def test_what_cannot_run_is_said_once(recwarn):
    backend = adopted(lambda: Tokenizer(models.BPE({"e": 0}, [], dropout=0.5)))[0]
    assert (isotok.engine_of(backend), backend.encode("e").ids) == ("tokenizers", [0])
    assert [str(each.message) for each in recwarn] == [
        "tokenizers runs a tokenizer, not isotok: its model draws tokens at random"
    ]


def test_windows_of_a_pair_with_room_for_one_text():
    pair = backends("wordpiece")
    for backend in pair:
        backend.enable_truncation(4)
    alike(pair, lambda backend: backend.encode("a lamp", "a"))
