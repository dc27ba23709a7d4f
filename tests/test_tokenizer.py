"""Making, copying and asking a Tokenizer, and its calls other than `tok(...)`."""

import copy
import gc
import json
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from types import MappingProxyType

import numpy as np
import pyarrow as pa
import pytest
from support.data import FIXTURES
from support.fixtures import NAMES, described, ours, theirs
from transformers import AutoTokenizer

from isotok import Tokenizer, train

TEXTS = ["Hello, world!", "", "the <s> ferry [MASK] <|end|> 灯台 </s>", "  café\r\n"]
ROLES = ["bos", "eos", "unk", "sep", "pad", "cls", "mask"]
ATTRIBUTES = [
    *(f"{role}_token{suffix}" for role in ROLES for suffix in ("", "_id")),
    "vocab_size", "vocab", "model_max_length", "model_input_names", "padding_side",
    "truncation_side", "split_special_tokens", "clean_up_tokenization_spaces", "chat_template",
    "special_tokens_map", "all_special_tokens", "all_special_ids", "extra_special_tokens",
    "extra_special_tokens_ids", "added_tokens_encoder", "pad_token_type_id", "is_fast",
    "max_len_single_sentence", "max_len_sentences_pair", "name_or_path",
]  # fmt: skip


@pytest.mark.parametrize("name", NAMES)
def test_attributes(name, engine):
    tok, reference = ours(name, engine), theirs(name)
    for attribute in ATTRIBUTES:
        assert getattr(tok, attribute) == getattr(reference, attribute), attribute
    assert len(tok) == len(reference)
    assert {key: vars(token) for key, token in tok.added_tokens_decoder.items()} == {
        key: token.__getstate__() for key, token in reference.added_tokens_decoder.items()
    }


def test_a_models_own_role_is_an_attribute(engine):
    tok = ours("chat-bpe", engine)
    assert (tok.image_token, tok.image_token_id) == ("<|image|>", theirs("chat-bpe").image_token_id)


@pytest.mark.parametrize("name", NAMES)
def test_conversions(name, engine):
    tok, reference = ours(name, engine), theirs(name)
    ids = [*range(len(reference) + 2)]
    tokens = [*reference.get_vocab(), "no such token"]
    for method, args in [
        ("convert_ids_to_tokens", [ids]),
        ("convert_ids_to_tokens", [ids, True]),
        ("convert_ids_to_tokens", [7]),
        ("convert_tokens_to_ids", [tokens]),
        ("convert_tokens_to_ids", [tokens[0]]),
        ("convert_tokens_to_string", [tokens]),
        ("get_special_tokens_mask", [ids, None, True]),
        ("tokenize", [TEXTS[2]]),
        ("tokenize", [TEXTS[0], TEXTS[3], True]),
        ("encode", [TEXTS[0], TEXTS[3], False]),
        ("encode", [TEXTS]),
    ]:
        assert getattr(tok, method)(*args) == getattr(reference, method)(*args), method
    options = {"max_length": 5, "truncation": True, "return_tensors": "np"}
    assert described(tok.encode(TEXTS[2], **options)) == described(
        reference.encode(TEXTS[2], **options)
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("template", [True, False])
def test_flat_encoding_and_counting(name, template, engine):
    tok = ours(name, engine)
    expected = theirs(name)(TEXTS, add_special_tokens=template).input_ids
    lengths = list(map(len, expected))
    for texts in (TEXTS, iter(TEXTS), [text.encode() for text in TEXTS]):
        ids, bounds = tok.encode_flat(texts, template)
        assert [ids[a:b].tolist() for a, b in pairwise(bounds)] == expected
    assert tok.count(tuple(TEXTS), template) == lengths
    assert tok.count(TEXTS[0], template) == lengths[0]
    assert tok.count(TEXTS, template, limit=3) == [min(length, 3) for length in lengths]


def test_arrow_arrays_are_texts(engine):
    pyarrow = pytest.importorskip("pyarrow")
    expected = theirs("unigram")(TEXTS).input_ids
    assert ours("unigram", engine).count(pyarrow.array(TEXTS)) == list(map(len, expected))


@pytest.mark.parametrize("name", NAMES)
def test_literal_text_gives_no_special_id_in_any_call(name, engine):
    tok = ours(name, engine)
    special = {
        key: token.content for key, token in tok.added_tokens_decoder.items() if token.special
    }
    text, options = " ".join(special.values()), {"add_special_tokens": False, "literal": True}
    ids = tok.encode(text, **options)
    assert set(tok.encode(text)) >= set(special)
    assert set(ids) & set(special) <= {tok.unk_token_id}
    assert tok([text], **options).input_ids == [ids]
    assert tok.encode_flat([text], **options)[0].tolist() == ids
    assert tok.count(text, **options) == len(tok.tokenize(text, **options)) == len(ids)


def test_the_config_can_split_special_tokens(engine):
    tok, reference = (load("chat-bpe", split_special_tokens=True) for load in (ours, theirs))
    assert tok.encode(TEXTS[2]) == reference.encode(TEXTS[2]) != theirs("chat-bpe").encode(TEXTS[2])


def test_dropout_follows_its_seed_and_a_result_agrees_with_itself(tmp_path):
    document = json.loads((FIXTURES / "chat-bpe" / "tokenizer.json").read_bytes())
    document["model"]["dropout"] = 0.5
    (tmp_path / "tokenizer.json").write_text(json.dumps(document))
    tok = Tokenizer.from_file(tmp_path / "tokenizer.json")
    text = "the ferry leaves the harbour " * 20
    assert tok.encode(text, seed=1) == tok.encode(text, seed=1) != tok.encode(text, seed=2)
    result = tok(text)
    assert result.tokens() == tok.convert_ids_to_tokens(result.input_ids)


def test_changed_copies_save_and_load_in_transformers(tmp_path, engine):
    tok = ours("chat-bpe", engine)
    changed = tok.replace(pad_token=tok.eos_token, padding_side="left").with_tokens(["ferryman"])
    changed = changed.with_tokens("<|new|>", special=True)
    reference = AutoTokenizer.from_pretrained(FIXTURES / "chat-bpe", padding_side="left")
    reference.pad_token = reference.eos_token
    reference.add_tokens(["ferryman"])
    reference.add_tokens("<|new|>", special_tokens=True)
    texts = ["a ferryman<|new|>", "b"]
    assert changed.save_pretrained(tmp_path)
    for loaded in (
        changed,
        AutoTokenizer.from_pretrained(tmp_path),
        Tokenizer.from_pretrained(tmp_path),
    ):
        assert loaded(texts, padding=True) == reference(texts, padding=True)
    assert (tok.pad_token, len(tok)) == (None, len(reference) - 2)


def test_a_tokenizer_cannot_be_changed(engine):
    tok = ours("wordpiece", engine)
    with pytest.raises(AttributeError, match=r"replace\(pad_token=.*with_tokens"):
        tok.pad_token = "[UNK]"
    with pytest.raises(AttributeError, match="immutable"):
        del tok.pad_token
    for method in ("add_tokens", "add_special_tokens"):
        with pytest.raises(AttributeError, match="with_tokens"):
            getattr(tok, method)(["a"])
    for held in (
        tok.model_input_names,
        tok.all_special_ids,
        tok.get_vocab(),
        tok.special_tokens_map,
    ):
        held.clear()
    assert tok("[PAD]") == theirs("wordpiece")("[PAD]")
    assert tok.convert_tokens_to_ids("[PAD]") == 0


def test_the_advice_for_an_assignment_works(engine):
    tok, reference = ours("chat-bpe", engine), theirs("chat-bpe")
    with pytest.raises(AttributeError, match=r"replace\(pad_token_id=\.\.\.\)"):
        tok.pad_token_id = tok.eos_token_id
    changed = tok.replace(pad_token_id=reference.eos_token_id)
    assert (changed.pad_token, changed.pad_token_id) == (
        reference.eos_token,
        reference.eos_token_id,
    )
    with pytest.raises(ValueError, match="pad_token_id is 99999, but no token"):
        tok.replace(pad_token_id=99999)
    with pytest.raises(AttributeError, match=r"immutable\. tok\.with_tokens"):
        tok.vocab_size = 5  # which `replace` would refuse


@pytest.mark.parametrize(
    "call",
    [
        lambda tok: tok("a", colour=1),
        lambda tok: tok.encode("a", colour=1),
        lambda tok: tok.tokenize("a", colour=1),
        lambda tok: tok.decode([1], colour=1),
        lambda tok: tok.count("a", colour=1),
        lambda tok: tok("a", tokenizer_kwargs={"colour": 1}),
        lambda tok: tok.apply_chat_template([{"role": "user"}], tokenizer_kwargs={"colour": 1}),
    ],
)
def test_an_unknown_argument_is_named_and_no_inner_class(call):
    with pytest.raises(
        TypeError, match=r"^(Tokenizer\.\w+\(\) got an )?unexpected keyword .*'colour'"
    ):
        call(ours("chat-bpe", chat_template="a"))


@pytest.mark.parametrize(
    "table",
    [
        {"text": ["a"]},
        MappingProxyType({"text": ["a"]}),
        pa.table({"text": ["a"]}),
        pa.record_batch({"text": ["a"]}),
        type("DataFrame", (), {"columns": ["text"], "__iter__": lambda self: iter(["text"])})(),
    ],
    ids=lambda table: type(table).__name__,
)
def test_a_table_is_no_list_of_texts(table, engine):
    tok = ours("chat-bpe", engine)
    for call in (tok.encode_flat, tok.count, lambda texts: train(texts, 300)):
        with pytest.raises(TypeError, match="pass the column that holds the texts"):
            call(table)
    with pytest.raises(TypeError, match=r"tok\.replace\(pad_token="):
        tok.with_tokens(table)


@pytest.mark.parametrize("name", ["wordpiece", "chat-bpe"])
def test_a_special_token_added_again_as_plain_loses_its_flag(name, engine):
    reference = AutoTokenizer.from_pretrained(FIXTURES / name)
    token = reference.all_special_tokens[-1]
    reference.add_tokens([token])
    tok = ours(name, engine).with_tokens([token])
    flags = [
        {id: t.special for id, t in each.added_tokens_decoder.items()} for each in (tok, reference)
    ]
    assert flags[0] == flags[1]
    ids = reference.encode(f"a {token}")
    assert tok.encode(f"a {token}") == ids
    assert tok.decode(ids, True) == reference.decode(ids, True)


def test_arrays_have_the_type_of_transformers(engine):
    tok, options = (
        ours("wordpiece", engine),
        {"return_tensors": "np", "return_offsets_mapping": True},
    )
    arrays = [*tok("a", **options).values(), *tok(["a", "b c"], padding=True, **options).values()]
    assert {array.dtype.type for array in (*arrays, tok.encode_flat(["a"])[1])} == {np.int64}


def test_a_cycle_through_a_returned_list_is_collected(engine):
    tok = ours("wordpiece", engine)
    for ids in (tok.encode("a"), tok("a").input_ids, tok(["a"]).input_ids[0], tok.tokenize("a")):
        assert gc.is_tracked(ids)
    ids, member = tok.encode("a"), {1}
    ids += [ids, member]
    alive = weakref.ref(member)
    del ids, member
    gc.collect()
    assert alive() is None


def test_what_a_call_resolved_never_changes_a_later_one(engine):
    tok = ours("wordpiece", engine)
    for call in (tok, tok.encode):
        call("a", truncation=True, max_length=5)
        with pytest.raises(TypeError, match=r"max_length is 5\.0"):
            call("a", truncation=True, max_length=5.0)
        with pytest.raises(TypeError, match=r"max_length is \[5\]"):
            call("a", truncation=True, max_length=[5])
        for _ in range(2):
            with pytest.warns(UserWarning, match="max_length has no effect") as seen:
                call("a", padding=True, max_length=5)
            assert seen[0].filename == __file__


def test_the_pickle_does_not_change_with_use(engine):
    tok = Tokenizer.from_pretrained(FIXTURES / "unigram", engine=engine, threads=1)
    before = pickle.dumps(tok)
    expected = tok(TEXTS, padding=True, truncation=True, max_length=6)
    tok.token_bytes(tok.convert_tokens_to_ids("a"))
    assert pickle.dumps(tok) == before
    twin = pickle.loads(before)
    assert (twin.engine, twin(TEXTS, padding=True, truncation=True, max_length=6)) == (
        tok.engine,
        expected,
    )
    assert copy.deepcopy(tok) is tok


def test_threads_may_share_a_tokenizer(engine):
    def call(tok, length):
        return tok(TEXTS, padding="max_length", truncation=True, max_length=length)

    lengths = [*range(2, 30)] * 4
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(call, [ours("wordpiece", engine)] * len(lengths), lengths))
    assert results == [call(theirs("wordpiece"), length) for length in lengths]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: Tokenizer(), TypeError, "from_pretrained"),
        (lambda: Tokenizer("gpt2"), TypeError, "from_pretrained"),
        (lambda: ours("unigram", "rust"), ValueError, "engine is 'rust'"),
        (lambda: ours("unigram", threads=0), ValueError, "threads is 0"),
        (lambda: ours("unigram").encode("a", add_special=False), TypeError, "add_special"),
        (lambda: ours("unigram").encode_flat("abc"), TypeError, "in a list"),
        (lambda: ours("unigram").count("abc", limit=-1), ValueError, "limit is -1"),
        (lambda: ours("unigram").convert_ids_to_tokens([-100]), OverflowError, "-100"),
    ],
)
def test_a_mistake_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys; before = set(sys.modules); import isotok; print(*set(sys.modules) - before)"
    imported = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"typing", "dataclasses", "numpy", "regex", "jsonschema", "logging", "isotok.spec"}
    assert "isotok.tokenizer" in imported.stdout.split()
    assert not heavy & set(imported.stdout.split())
