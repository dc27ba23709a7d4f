"""Each call of both targets, against `transformers`, or against Python for what that lacks."""

import json
import random
import shutil
from functools import partial

import pytest
from support.data import FIXTURES
from support.embedding_models import PROMPTS, write_model
from support.exports import Failure
from support.fixtures import NAMES, ours, theirs
from support.swift import InSwift
from support.table_files import resealed

from isotok import EmbeddingInputs, Tokenizer

TEXTS = [
    "",
    " ",
    "The ferry leaves at noon , doesn't it ?",
    "\ufeffnaïve café 🌊🌊 二つの灯台 e\u0301\0 ﬁn\r\n\tİ 👩‍🔬!",
    "Lamps and lighthouses. " * 30,
]
IN_PYTHON = {
    "addSpecialTokens": "add_special_tokens",
    "maxLength": "max_length",
    "paddingSide": "padding_side",
    "pair": "text_pair",
    "truncation": "truncation",
}


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def tok(runtime, model_of, name):
    return runtime.open(model_of(FIXTURES / name))


def detailed(reference, text, options, encoding="utf-16-le", unit=2):
    arguments = {IN_PYTHON[key]: value for key, value in options.items() if key in IN_PYTHON}
    arguments.setdefault("truncation", "maxLength" in options)
    arguments["padding"] = "padLength" in options and "max_length"
    wanted = dict.fromkeys(["return_offsets_mapping", "return_token_type_ids"], True)
    result = reference(text, **arguments, **wanted, return_attention_mask=True)
    sides = [options.get("pair") if side == 1 else text for side in result.sequence_ids()]
    whole = reference.encode(text, options.get("pair"), options.get("addSpecialTokens", True))
    return {
        "ids": result["input_ids"],
        "attentionMask": result["attention_mask"],
        "typeIds": result["token_type_ids"],
        "offsets": [
            len(side[:end].encode(encoding)) // unit
            for side, span in zip(sides, result["offset_mapping"], strict=True)
            for end in span
        ],
        "sequenceIds": [-1 if side is None else side for side in result.sequence_ids()],
        "wordIds": [-1 if word is None else word for word in result.word_ids()],
        "truncated": sum(result["attention_mask"]) < len(whole),
    }


@pytest.mark.slow
def test_pairs_truncation_padding_and_offsets(tok, name):
    pad = {} if theirs(name).pad_token else {"pad_token": theirs(name).all_special_tokens[0]}
    fixed = {"maxLength": 24, "padLength": 24}
    fixed |= {"padId": theirs(name, **pad).pad_token_id} if pad else {}
    for side in ("left", "right"):
        reference = theirs(name, truncation_side=side, **pad)
        for text in TEXTS:
            for options in (
                {},
                {"addSpecialTokens": False},
                {"maxLength": 9},
                {"pair": ""},
                {"pair": TEXTS[3]},
                {"pair": TEXTS[3], **fixed},
                {"pair": "🌊 a", "truncation": "only_first", "paddingSide": side, **fixed},
            ):
                options = {**options, "truncationSide": side}
                expected = detailed(reference, text, options, "utf-16-le")
                assert tok.encodeDetailed(text, options) == expected, (text, options)
                assert tok.encode(text, options) == expected["ids"]
        second = {"pair": TEXTS[4], "truncation": "only_second", "truncationSide": side, **fixed}
        assert tok.encodeDetailed("a 🌊", second) == detailed(reference, "a 🌊", second)


@pytest.mark.parametrize("runtime", ["c"], indirect=True)
def test_offsets_in_bytes(tok, name):
    for text in TEXTS:
        options = {"pair": TEXTS[3], "utf16": False}
        assert tok.encodeDetailed(text, options) == detailed(
            theirs(name), text, options, "utf-8", 1
        )


def flat(rows):
    return [item for row in rows for item in row]


def padded(name, side="right"):
    """The reference, and the options that make an export pad and cut as it does."""
    pad = theirs(name).pad_token or theirs(name).all_special_tokens[0]
    reference = theirs(name, pad_token=pad, truncation_side=side, padding_side=side)
    return reference, {"padId": reference.pad_token_id, "truncationSide": side, "paddingSide": side}


def assert_same_tensors(found, expected):
    rows = expected["input_ids"]
    assert found["inputIds"] == flat(rows)
    assert found["attentionMask"] == flat(expected["attention_mask"])
    assert found["typeIds"] == flat(expected["token_type_ids"])
    assert found["shape"] == [len(rows), len(rows[0])]
    assert found["starts"] == [index * len(rows[0]) for index in range(len(rows))]


@pytest.mark.parametrize("side", ["left", "right"])
def test_batches(tok, name, side):
    reference, options = padded(name, side)
    call = partial(reference, return_attention_mask=True, return_token_type_ids=True)
    pairs = list(zip(TEXTS, reversed(TEXTS), strict=True))
    for items, dtype in [(TEXTS, "int64"), (pairs, "int32")]:
        found = tok.encodeBatch(items, options | {"dtype": dtype})
        assert_same_tensors(found, call(items, padding=True))
        found = tok.encodeBatch(items, options | {"maxLength": 20, "padLength": 20})
        assert_same_tensors(
            found, call(items, padding="max_length", truncation=True, max_length=20)
        )
        assert found["truncated"] == sum(len(row) > 20 for row in call(items)["input_ids"]) > 0


def test_flat_and_empty_batches(tok, name):
    rows, found = theirs(name)(TEXTS)["input_ids"], tok.encodeBatch(TEXTS, {"flat": True})
    assert (found["inputIds"], found["shape"]) == (flat(rows), [len(flat(rows))])
    assert found["starts"] == [len(flat(rows[:index])) for index in range(len(rows))]
    assert tok.encodeBatch([], {"padId": 0})["shape"] == [0, 0]


@pytest.mark.parametrize("side", ["left", "right"])
def test_windows(tok, name, side):
    reference, options = padded(name, side)
    wanted = ["overflowing_tokens", "offsets_mapping", "attention_mask", "token_type_ids"]
    call = partial(reference, truncation=True, **{f"return_{it}": True for it in wanted})
    for text in TEXTS[2:]:
        expected = call(text, max_length=12, stride=3, padding=True)
        found = tok.encodeWindows(text, options | {"maxLength": 12, "overlap": 3})
        assert_same_tensors(found, expected)
        rows = [
            [len(text[:end].encode("utf-16-le")) // 2 for end in flat(row)]
            for row in expected["offset_mapping"]
        ]
        assert found["offsets"] == flat(rows)
        assert found["spans"][1::2] == [max(row) for row in rows]


def test_batches_and_windows_that_cannot_be_made(runtime, model_of):
    tok = runtime.open(model_of(FIXTURES / "wordpiece"))
    for call, message in [
        (lambda: tok.encodeBatch(TEXTS, {"padLength": 8}), "more than the 8 to pad to"),
        (lambda: tok.encodeBatch(TEXTS, {"padLength": 800, "flat": True}), "cannot be flat"),
        (lambda: tok.encodeWindows("a"), "need a maximum length"),
        (lambda: tok.encodeWindows("a", {"maxLength": 8, "overlap": 6}), "less than the 6 tokens"),
    ]:
        with pytest.raises(Failure, match=message):
            call()


def test_counts(tok, name):
    for text in TEXTS:
        size = len(theirs(name).encode(text))
        assert (tok.count(text), tok.count(text, {"maxLength": 7})) == (size, min(size, 7))
        bare = theirs(name).encode(text, add_special_tokens=False)
        assert tok.count(text, {"addSpecialTokens": False}) == len(bare)


def test_literal(tok, name):
    text = " ".join(theirs(name).all_special_tokens)
    expected = ours(name).encode(text, literal=True)
    assert tok.encode(text, {"literal": True}) == expected != tok.encode(text)


def test_literal_where_merges_build_on_a_special_token(runtime, model_of, tmp_path):
    folder = tmp_path / "model"
    ours("chat-bpe").replace(pad_token="e").save_pretrained(folder)
    tok, reference = runtime.open(model_of(folder)), Tokenizer.from_pretrained(folder)
    for literal in (True, False):
        expected = reference.encode(TEXTS[2], literal=literal)
        assert tok.encode(TEXTS[2], {"literal": literal}) == expected
        assert (reference.pad_token_id in expected) != literal


def id_lists(reference):
    draw = random.Random(1)
    yield from map(reference.encode, TEXTS)
    yield from ([draw.randrange(len(reference) + 2) for _ in range(12)] for _ in range(10))


def test_decoding(tok, name):
    reference = theirs(name)
    for ids in id_lists(reference):
        assert tok.decode(ids) == reference.decode(ids)
        for flag in (False, True):
            expected = reference.decode(ids, flag, clean_up_tokenization_spaces=flag)
            assert tok.decode(ids, {"skipSpecialTokens": flag, "cleanUp": flag}) == expected


def test_streams(tok, name):
    for ids in id_lists(ours(name)):
        for options in ({}, {"prompt": ids[:3], "stop": ["é", "noon"]}):
            stream, expected = tok.decodeStream(options), ours(name).decode_stream(**options)
            for step in [*([id] for id in ids[3:12]), ids[12:]]:
                assert stream.step(step) == expected.step(step)
            assert (stream.flush(), stream.stopped()) == (expected.flush(), expected.stopped)


def test_a_skipped_special_token_stops_a_stream(tok, name):
    reference = theirs(name)
    special = reference.eos_token or reference.sep_token or reference.pad_token
    done, more = (reference.encode(text, add_special_tokens=False) for text in ("done", "more"))
    stream = tok.decodeStream({"skipSpecialTokens": True, "stop": [special]})
    text = stream.step([*done, reference.convert_tokens_to_ids(special), *more])
    assert (text, stream.flush(), stream.stopped()) == (reference.decode(done, True), "", special)


def test_looking_up(tok, name):
    reference = theirs(name)
    for id in [*range(0, len(reference), 17), len(reference) - 1]:
        token = reference.convert_ids_to_tokens(id)
        assert (tok.token(id), tok.tokenId(token)) == (token, id)
        assert tok.tokenBytes(id) == list(ours(name).token_bytes(id))
    assert tok.token(2**32 - 1) is tok.tokenBytes(len(reference)) is tok.tokenId("\0?\0") is None
    assert tok.setting("length") == len(reference)
    for role in ("bos", "eos", "pad", "unk"):
        assert tok.setting(f"{role}_token_id") == getattr(reference, f"{role}_token_id")


def test_the_configs_settings_come_along(runtime, model_of, tmp_path):
    settings = {"padding_side": "left", "truncation_side": "left", "model_max_length": 77}
    settings |= {"split_special_tokens": True, "clean_up_tokenization_spaces": True}
    reference = theirs("wordpiece", **settings)
    config = shutil.copytree(FIXTURES / "wordpiece", tmp_path / "m") / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | settings))
    tok = runtime.open(model_of(config.parent))
    for text in ("a [SEP]", TEXTS[2] * 3):
        expected = reference.encode(text, max_length=20, truncation=True, padding="max_length")
        assert tok.encode(text, {"maxLength": 20, "padLength": 20}) == expected
        assert tok.decode(expected) == reference.decode(expected)
    assert tok.setting("model_max_length") == 77


@pytest.mark.parametrize("lower", [False, True])
def test_an_embedding_models_limit_casing_and_prompts(runtime, model_of, tmp_path, lower):
    prompts = {**PROMPTS, "default_prompt_name": "passage"}
    folder = write_model(tmp_path, "unigram", "", prompts, max_seq_length=30, do_lower_case=lower)
    tok, inputs = runtime.open(model_of(folder)), EmbeddingInputs.from_pretrained(folder)
    assert (tok.prompts(), tok.setting("embedding_max_length")) == (inputs.prompts, 30)

    def row(*arguments, **more):
        return inputs(*arguments, **more)["input_ids"][0].tolist()

    for text in TEXTS:
        assert tok.encode(text) == theirs("unigram").encode(text)
        assert tok.encode(text, {"embedding": True}) == row(text)
        assert tok.count(text, {"embedding": True}) == len(row(text))
        assert tok.encode(text, {"promptName": "query", "pair": ""}) == row([(text, "")], "query")
        for length in (20, 40):
            fixed = {"embedding": True, "padLength": length}
            assert tok.encode(text, fixed) == row(text, sequence_length=length)
    assert len(tok.encode(TEXTS[4], {"embedding": True, "maxLength": 50})) == 50
    offsets = tok.encodeDetailed("🌊 a", {"promptName": "query"})["offsets"]
    assert (offsets[:4], max(offsets)) == ([0, 0, 0, 0], 4)
    with pytest.raises(Failure, match=r"bad_argument: there is no prompt 'q'; .* 'query', "):
        tok.encode("a", {"promptName": "q"})


def test_a_prompts_control_token_is_not_made_literal(runtime, model_of, tmp_path):
    folder = write_model(tmp_path, prompts={"prompts": {"query": "[MASK] "}})
    with pytest.raises(Failure, match="holds a control token"):
        runtime.open(model_of(folder)).encode("a", {"promptName": "query", "literal": True})


def test_a_lone_surrogate_is_refused_and_spoils_nothing(runtime, model_of):
    if isinstance(runtime, InSwift):
        pytest.skip("a string of Swift cannot hold one")
    tok = runtime.open(model_of(FIXTURES / "wordpiece"))
    for call, message in [
        (lambda: tok.encode("ab\ud83c"), r".* at (byte|index) 2"),
        (lambda: tok.encode("a", {"pair": "\udf0a🌊"}), r"(text 1|pair).* at (byte|index) 0"),
        (lambda: tok.encodeBatch(["a", "b", "\ud800"]), ".*2"),
    ]:
        with pytest.raises(Failure, match=f"bad_text: {message}"):
            call()
        assert tok.encode(TEXTS[2]) == theirs("wordpiece").encode(TEXTS[2])


def test_a_failure_has_a_status_and_spoils_nothing(runtime, model_of):
    tok = runtime.open(model_of(FIXTURES / "wordpiece" / "tokenizer.json"))
    for text, options, message in [
        ("a b", {"maxLength": 1}, "bad_argument: .*less than the 2 special tokens"),
        ("a b", {"maxLength": 3, "truncation": "only_second"}, "bad_argument: .*needs a pair"),
        ("a", {"padLength": 9}, "bad_argument: .*no padding token"),
        ("a", {"promptName": "sum"}, "bad_argument: there is no prompt 'sum'; .* 'query'"),
    ]:
        with pytest.raises(Failure, match=message):
            tok.encode(text, options)
        assert tok.encode(TEXTS[2]) == theirs("wordpiece").encode(TEXTS[2])
    with pytest.raises(Failure, match="bad_argument: a stop string cannot be empty"):
        tok.decodeStream({"stop": [""]})


def test_files_that_cannot_be_opened(runtime, model_of, tmp_path):
    good, file = model_of(FIXTURES / "chat-bpe").read_bytes(), tmp_path / "model"
    for place in (file, tmp_path):
        with pytest.raises(Failure, match=f"no_file: {place}"):
            runtime.open(place)
    for data, message in [
        (b"", "damaged: this is no table file"),
        (b"<!doctype html>" * 9, "damaged: this is no table file"),
        (good[:-64], "damaged: .* cut off"),
        (good[:5000] + bytes([good[5000] ^ 1]) + good[5001:], "damaged: .* damaged"),
        (resealed(good.replace(b"lefts", b"rests")), "damaged: bad table: lefts"),
        (good[:8] + b"0" * 16 + good[24:], "other_layout: .* another version"),
    ]:
        file.write_bytes(data)
        with pytest.raises(Failure, match=message):
            runtime.open(file)
