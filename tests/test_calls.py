"""`tok(...)`, its result and `pad`, against `transformers`."""

import copy
import pickle
import random
import re

import numpy as np
import pytest
from support.fixtures import NAMES, described, ours, theirs
from support.refusals import is_refusal, our_result, their_result

pytestmark = pytest.mark.filterwarnings("ignore:.*max_length")

WORDS = ["the", "ferry", "Hello,", "isn't", "café", "灯台", "🌊", "2019", " ", "", "</s>", "[MASK]"]
OPTIONS = {
    "add_special_tokens": [False],
    "padding": [True, "longest", "max_length", "do_not_pad"],
    "truncation": [True, False, "longest_first", "only_first", "only_second", "do_not_truncate"],
    "max_length": [8, 12, 17, 24],
    "stride": [1],
    "pad_to_multiple_of": [4, 3],
    "padding_side": ["left", "right"],
    "return_tensors": ["np"],
    "return_token_type_ids": [True, False],
    "return_attention_mask": [True, False],
    "return_overflowing_tokens": [True],
    "return_special_tokens_mask": [True],
    "return_offsets_mapping": [True],
    "return_length": [True],
    "split_special_tokens": [True, False],
}


def random_call(rng):
    options = {name: rng.choice(values) for name, values in OPTIONS.items() if rng.random() < 0.35}
    split = options["is_split_into_words"] = rng.random() < 0.2

    def text():
        words = rng.choices(WORDS, k=rng.randint(split, 7))
        return words if split else " ".join(words)

    def texts():
        return [text() for _ in range(count)]

    count = rng.randint(1, 3)
    shapes = [
        {"text": text()},
        {"text": text(), "text_pair": text()},
        {"text": texts()},
        {"text": tuple(texts()), "text_pair": texts()},
        {"text": [(text(), text()) if rng.random() < 0.8 else text() for _ in range(count)]},
        {"text": texts(), "text_target": texts(), "max_target_length": rng.choice([None, 12])},
        {"text_target": text(), "text_pair_target": text()},
    ]
    return rng.choice(shapes) | options


def outcome(function, *args, **kwargs):
    """The result, or None for an error. A panic in `tokenizers` is no `Exception`."""
    try:
        return function(*args, **kwargs)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt):
            raise
        return None


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_random_calls(name, engine):
    tok, reference, rng = ours(name, engine), theirs(name), random.Random(name)
    compared = 0
    for _ in range(300):
        call = random_call(rng)
        expected = their_result(reference, **call)
        if is_refusal(expected):
            assert our_result(tok, **call) == expected, call
            continue
        result = tok(**call)
        assert described(result) == described(expected), call
        assert len(result.encodings) == len(expected.encodings)
        for row in range(len(expected.encodings)):
            assert result.tokens(row) == expected.tokens(row), call
            assert result.word_ids(row) == expected.word_ids(row), call
            assert result.sequence_ids(row) == expected.sequence_ids(row), call
        compared += 1
    assert compared > 150


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("pairs", [None, ["the rain", "", "🌊 2019"]])
def test_characters_tokens_and_words_map_alike(name, pairs, engine):
    texts, padding = ["Hello,  café 灯台", "a", " the ferry"], name != "chat-bpe"
    result, expected = (
        tok(texts, pairs, padding=padding) for tok in (ours(name, engine), theirs(name))
    )
    assert result.n_sequences == expected.n_sequences
    for row in range(len(texts)):
        for field in ("ids", "type_ids", "attention_mask", "special_tokens_mask", "offsets"):
            assert getattr(result[row], field) == getattr(expected[row], field)
        for method in ("token_to_sequence", "token_to_word", "token_to_chars"):
            for index in range(len(expected[row])):
                assert getattr(result, method)(row, index) == getattr(expected, method)(row, index)
        for method in ("char_to_token", "char_to_word", "word_to_tokens", "word_to_chars"):
            for where in ((row, index, sequence) for index in range(18) for sequence in (0, 1)):
                wanted = outcome(getattr(expected, method), *where)
                assert getattr(result, method)(*where) == wanted, (method, where)
    assert result.char_to_token(1) == expected.char_to_token(1)


def test_a_result_is_a_mapping_that_pickles_without_its_tokenizer(engine):
    texts = ["the ferry", "rain"]
    result, expected = ours("wordpiece", engine)(texts), theirs("wordpiece")(texts)
    texts[0] = "changed before anything was asked"
    assert result == expected
    assert result.input_ids == {**result}["input_ids"]
    assert not hasattr(result, "labels")
    assert b"tokenizer.json" not in pickle.dumps(result)
    for twin in (pickle.loads(pickle.dumps(result)), copy.copy(result), copy.deepcopy(result)):
        assert (twin, twin.tokens(0)) == (expected, expected.tokens(0))


def test_pytorch_tensors(engine):
    pytest.importorskip("torch")
    call = {"padding": True, "return_tensors": "pt", "return_length": True}
    tok, reference = ours("wordpiece", engine), theirs("wordpiece")
    result = tok(["the ferry", ""], return_offsets_mapping=True, **call)
    assert described(result) == described(
        reference(["the ferry", ""], return_offsets_mapping=True, **call)
    )
    assert tok.batch_decode(result.input_ids) == reference.batch_decode(result.input_ids)
    assert tok.decode(list(result.input_ids[0])) == reference.decode(result.input_ids[0])
    examples = [{"input_ids": result.input_ids[0]}, {"input_ids": result.input_ids[1, :2]}]
    assert described(tok.pad(examples)) == described(reference.pad(examples))
    assert result.to("meta").input_ids.is_meta
    with pytest.raises(ValueError, match="padding=True"):
        tok(["the ferry", ""], return_tensors="pt")


def test_an_empty_batch_gives_empty_columns(engine):
    tok = ours("unigram", engine)
    assert tok([]) == {"input_ids": [], "attention_mask": []}
    assert len(tok([], padding=True, return_tensors="np").input_ids) == 0


def test_tokenizer_kwargs_win(engine):
    call = {"text": "the ferry leaves", "max_length": 9, "tokenizer_kwargs": {"max_length": 3}}
    assert ours("wordpiece", engine)(**call) == theirs("wordpiece")(**call)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ({"text": "a", "max_len": 3}, TypeError, "max_len"),
        ({}, ValueError, "text must be a str"),
        ({"text": [1, 2]}, ValueError, "found int"),
        ({"text": ["a", None]}, TypeError, "text 1"),
        ({"text": ["a", "\ud800"]}, TypeError, "text 1"),
        ({"text": [["a", "b", "c"]]}, TypeError, "is_split_into_words=True"),
        ({"text": "a", "is_split_into_words": True}, TypeError, "list of words"),
        ({"text": ["a"], "text_pair": "b"}, TypeError, "same length"),
        ({"text": ["a"], "text_pair": ["b", "c"]}, ValueError, "text_pair has 2"),
        ({"text": "a", "padding": "yes"}, ValueError, "'max_length'"),
        ({"text": "a", "truncation": "left"}, ValueError, "'only_first'"),
        ({"text": "a", "padding": True, "padding_side": "up"}, ValueError, "padding_side is 'up'"),
        ({"text": "a", "return_tensors": "tf"}, ValueError, "'np', 'pt'"),
        ({"text": "a", "max_length": -1}, ValueError, "max_length is -1"),
        ({"text": "a", "max_length": 2.5}, TypeError, "max_length is 2.5"),
        ({"text": "a", "max_length": 1}, ValueError, "max_length"),
        ({"text": "a", "padding": "max_length", "max_length": 2**40}, ValueError, "cannot pad"),
    ],
)
def test_a_mistake_is_named(call, error, words, engine):
    with pytest.raises(error, match=re.escape(words)):
        ours("wordpiece", engine)(**call)


def test_padding_without_a_pad_token_says_what_to_do(engine):
    with pytest.raises(ValueError, match=r"tok\.replace\(pad_token="):
        ours("chat-bpe", engine)(["a", "bb"], padding=True)


def test_a_limit_without_effect_warns(engine):
    with pytest.warns(UserWarning, match="max_length has no effect"):
        ours("wordpiece", engine)("a", padding=True, max_length=3)


@pytest.mark.parametrize("name", ["wordpiece", "byte-fallback"])
def test_random_pad_calls(name, engine):
    tok, reference, rng = ours(name, engine), theirs(name), random.Random(name)
    names = ["padding", "max_length", "pad_to_multiple_of", "padding_side", "return_attention_mask"]
    for _ in range(300):
        options = {name: rng.choice(OPTIONS[name]) for name in names if rng.random() < 0.5}
        options["return_tensors"] = rng.choice([None, "np"])
        keys = rng.sample(
            ["token_type_ids", "attention_mask", "special_tokens_mask"], rng.randint(0, 3)
        )
        examples = [
            {key: [1] * length for key in ["input_ids", *keys]} | {"label": length}
            for length in rng.choices(range(1, 11), k=3)
        ]
        columns = {key: [example[key] for example in examples] for key in examples[0]}
        given = rng.choice(
            [examples, columns, {key: examples[0][key] for key in ["input_ids", *keys]}]
        )
        untouched = copy.deepcopy(given)
        result = tok.pad(given, **options)
        assert given == untouched
        assert described(result) == described(reference.pad(given, **options)), (untouched, options)


@pytest.mark.parametrize("kind", ["np", "pt"])
@pytest.mark.parametrize("ids", [list, np.array])
def test_pad_keeps_the_types_of_other_columns(kind, ids):
    labels = [np.ones(2, "f4"), np.ones(2, "f8"), np.float32(1), np.float64(1), np.ones(2, "i2")]
    if kind == "pt":
        labels.append(pytest.importorskip("torch").tensor(1.0).half())
    for label in labels:
        examples = [{"input_ids": ids([5] * n), "label": label} for n in (2, 1)]
        found, expected = (
            described(tok.pad(examples, return_tensors=kind))
            for tok in (ours("wordpiece"), theirs("wordpiece"))
        )
        assert found == expected, label


@pytest.mark.parametrize("limit", [{"max_length": 3}, {"truncation": True}, {"padding": True}])
def test_tokenize_refuses_the_lengths_that_the_reference_ignores(limit):
    text, reference = "the ferry " * 40, theirs("wordpiece")
    assert reference.tokenize(text, **limit) == reference.tokenize(text)
    with pytest.raises(ValueError, match="neither truncates nor pads"):
        ours("wordpiece").tokenize(text, **limit)
    assert ours("wordpiece").tokenize(text, truncation=False) == reference.tokenize(text)


def test_pad_takes_arrays_and_stacks_square_masks(engine):
    tok = ours("wordpiece", engine)
    square = np.ones((3, 3), dtype=np.int64)
    result = tok.pad([{"input_ids": np.arange(5, 5 + n), "attention_mask": square} for n in (3, 1)])
    assert described(result.input_ids) == ("int64", [[5, 6, 7], [5, 0, 0]])
    assert result.attention_mask.shape == (2, 3, 3)
    with pytest.raises(ValueError, match="input_ids"):
        tok.pad([{"ids": [1]}])
    with pytest.raises(ValueError, match="made from ids"):
        result.word_ids()
