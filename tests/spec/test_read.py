import json
import random

import pytest
import tokenizers
from support.data import FIXTURES, model_folder, sample
from support.sample_files import (
    BASE,
    BERT_FLAGS,
    BYTE_LEVEL,
    ENDS,
    METASPACE,
    ONE_OF_EACH,
    REPLACE,
    TEMPLATE,
    UNIGRAM,
    WORD_PIECE,
    added,
    changed,
    charsmap,
    encoded,
    mutated,
)

from isotok import limits
from isotok.errors import SpecError
from isotok.spec.read import all_problems, read_tokenizer
from isotok.spec.write import write_tokenizer


def read(document):
    return read_tokenizer(encoded(document), "t.json")


def as_the_reference_sees(data):
    """The pipeline that `tokenizers` makes of a file, in its own spelling."""
    document = json.loads(tokenizers.Tokenizer.from_buffer(data).to_str())
    return document | {"truncation": None, "padding": None}


def assert_survives_reading_and_writing(document):
    spec = read(document).spec
    written = write_tokenizer(spec)
    assert as_the_reference_sees(written) == as_the_reference_sees(encoded(document))
    assert read_tokenizer(written, "written.json").spec == spec


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_each_component_keeps_its_meaning(name):
    assert_survives_reading_and_writing(ONE_OF_EACH[name])


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_a_component_without_a_type_is_read_if_the_reference_reads_it(name):
    role = name.split("-")[0]
    document = changed(ONE_OF_EACH[name], f"/{role}/type", ...)
    try:
        tokenizers.Tokenizer.from_buffer(encoded(document))
    except Exception:
        assert all_problems(encoded(document), "t.json")[0].pointer.startswith(f"/{role}")
    else:
        assert_survives_reading_and_writing(document)


@pytest.mark.parametrize(
    ("pointer", "value"),
    [
        ("/version", ...),
        ("/added_tokens", ...),
        ("/added_tokens/0/id", 500),
        ("/normalizer", {"type": "Bert"} | BERT_FLAGS),
        ("/pre_tokenizer", {"type": "Metaspace", "replacement": "_", "str_rep": "_"}),
        ("/pre_tokenizer", METASPACE | {"add_prefix_space": True}),
        ("/pre_tokenizer", METASPACE | {"add_prefix_space": False, "prepend_scheme": "never"}),
        ("/pre_tokenizer", BYTE_LEVEL),
        ("/pre_tokenizer", {"type": "Punctuation"}),
        ("/pre_tokenizer", {"type": "FixedLength"}),
        ("/post_processor", {"type": "RobertaProcessing"} | ENDS),
        ("/post_processor", BYTE_LEVEL | {"type": "BertProcessing"} | ENDS),
        ("/model/merges", ["#version: 0.2", "a b"]),
        ("/model/merges", ["#version: 0.2"]),
        ("/model/merges", []),
        ("/model/dropout", 0.25),
        ("/model/fuse_unk", None),
        ("/model/unk_token", "not in the vocabulary"),
    ],
)
def test_other_spellings_keep_their_meaning(pointer, value):
    assert_survives_reading_and_writing(changed(BASE, pointer, value))


def test_what_the_file_states_is_kept_beside_the_spec():
    file = read(changed(BASE, "/added_tokens/0/id", 500))
    assert [token.id for token in file.stated_added_tokens] == [500, 5]
    assert [token.id for token in file.spec.added_tokens] == [4, 5]
    assert (file.truncation, file.padding) == (BASE["truncation"], None)


LONG = "x" * (limits.TOKEN_CHARACTERS + 1)
TWO_TEMPLATES = {"type": "Sequence", "processors": [TEMPLATE, {"type": "BertProcessing"} | ENDS]}
PREFIXED = {"vocab": {"a": 0, "é": 1}, "continuing_subword_prefix": "#", "merges": [["a", "é"]]}
LEAF = 256 ^ ord("a")
MAP = "/precompiled_charsmap"

# Where a value is put, the value, how far below that the error points, and part of its message.
REFUSALS = [
    ("/version", "3.0", "", "found '3.0'; expected '1.0' or '2.0'"),
    ("/version", 1.0, "", "found 1.0"),
    ("/extra", 1, "", "unknown key 'extra'"),
    ("/model", ..., "", "a tokenizer.json has a 'model'"),
    ("/model", [], "", "expected an object"),
    ("/truncation/strategy", "Shortest", "", "'LongestFirst'"),
    ("/truncation/max_length", 8.0, "", "found 8.0; expected a whole number"),
    ("/normalizer/normalizers/0/type", "NFX", "", "found 'NFX'; expected one of 'NFC'"),
    ("/normalizer/normalizers/0/form", "C", "", "unknown key 'form' with value 'C'"),
    ("/normalizer/normalizers/1", REPLACE | {"type": "Swap"}, "/type", "'Swap'"),
    ("/normalizer/normalizers/1/content", ..., "", "'content' is missing"),
    ("/normalizer/normalizers/1/pattern", {}, "", "at least 1"),
    ("/normalizer/normalizers/1/pattern/String", LONG * 9, "", "characters"),
    ("/normalizer", {"prepend": 1}, "/prepend", "expected a string"),
    ("/normalizer", charsmap() | {"precompiled_charsmap": None}, MAP, "found null"),
    ("/normalizer", charsmap() | {"precompiled_charsmap": ""}, MAP, "0 bytes"),
    ("/normalizer", charsmap() | {"precompiled_charsmap": "é!"}, MAP, "base64"),
    ("/normalizer", charsmap() | {"precompiled_charsmap": "AAQAAAAA"}, MAP, "announces"),
    ("/normalizer", charsmap({0: 512 << 10}), MAP, "points outside"),
    ("/normalizer", charsmap({LEAF: ord("a") | 0x200 | 2 << 10}), MAP, "points outside"),
    ("/normalizer", charsmap({LEAF ^ 1: 1 << 31 | 2}), MAP, "lies outside"),
    ("/normalizer", charsmap(replacements=b"\xff\0"), MAP, "not UTF-8"),
    ("/normalizer", charsmap({LEAF ^ 1: 1 << 31 | 1}, "é\0".encode()), MAP, "middle"),
    ("/pre_tokenizer/invert", "no", "", "found 'no'; expected true or false"),
    ("/pre_tokenizer/behavior", "Kept", "", "'Isolated'"),
    ("/pre_tokenizer/pattern/Regex", "(a", "", "cannot run the pattern '(a'"),
    ("/pre_tokenizer", {"type": "FixedLength", "length": 0}, "/length", "at least 1"),
    ("/pre_tokenizer", METASPACE | {"replacement": "__"}, "/replacement", "one character"),
    ("/pre_tokenizer", METASPACE | {"add_prefix_space": False}, "/add_prefix_space", "'never'"),
    ("/post_processor/single/0/SpecialToken/id", "<x>", "", "defines ['<s>']"),
    ("/post_processor/single/1/Sequence/id", "B", "", "only 'A'"),
    ("/post_processor/special_tokens/<s>/ids", [4, 4], "", "one id per token"),
    ("/post_processor/special_tokens/<s>/ids/0", 2**24 - 1, "", "at most 16,777,214"),
    ("/post_processor", ENDS | {"trim_offsets": True}, "/add_prefix_space", "must come with"),
    ("/post_processor", TWO_TEMPLATES, "/processors/1", "after /post_processor/processors/0"),
    ("/decoder", {"type": "Strip", "content": " ", "start": -1, "stop": 0}, "/start", "-1"),
    ("/added_tokens", None, "", "expected a list"),
    ("/added_tokens/1", "<m>", "", "expected an object"),
    ("/added_tokens/1/id", -1, "", "at least 0"),
    ("/added_tokens/1/id", 5.5, "", "found 5.5"),
    ("/added_tokens/1/lstrip", 1, "", "true or false"),
    ("/added_tokens/1/special", ..., "", "missing"),
    ("/added_tokens/1/control", False, "", "unknown key"),
    ("/added_tokens/1/content", LONG, "", "at most 16,384"),
    ("/added_tokens/1/content", "\ud800", "", "lone surrogate"),
    ("/model/type", "Bpe", "", "'BPE'"),
    ("/model/byte_level", True, "", "unknown key"),
    ("/model/dropout", 1.5, "", "at most 1"),
    ("/model/dropout", float("nan"), "", "NaN"),
    ("/model/vocab", [], "", "expected an object"),
    ("/model/vocab/b", 0, "", "which 'a' has too"),
    ("/model/vocab/b", True, "", "found true"),
    ("/model/vocab/b", 1.0, "", "found 1.0"),
    ("/model/vocab/b", -1, "", "from 0 to 16,777,214"),
    ("/model/vocab/b", 2**24 - 1, "", "from 0 to 16,777,214"),
    (f"/model/vocab/{LONG}", 9, "", "at most 16,384"),
    ("/model/vocab", BASE["model"]["vocab"] | {"</~>": None}, "/<~1~0>", "found null"),
    ("/model/merges/0/0", "x", "", "'x' is not in the vocabulary"),
    ("/model/merges/0/1", ["b"], "", "not a string"),
    ("/model/merges/0", ["b", "a"], "/1", "its result 'ba' is not in the vocabulary"),
    ("/model/merges/0", ["a", "b", "a"], "", "a list of two tokens"),
    ("/model/merges", [["a", "b"], "ab"], "/1", "a list of two tokens"),
    ("/model/merges", ["a b", ["a", "b"]], "/1", "one space"),
    ("/model/merges", ["a b", "a x"], "/1", "'x' is not in the vocabulary"),
    ("/model/merges", ["a", "b a b"], "/0", "one space"),
    ("/model", PREFIXED, "/merges/0/1", "cannot be taken off"),
    ("/model", PREFIXED | {"continuing_subword_prefix": "###"}, "/merges/0/1", "taken off"),
    ("/model", WORD_PIECE | {"unk_token": None}, "/unk_token", "expected a string"),
    ("/model", UNIGRAM | {"unk_id": 3}, "/unk_id", "below 3"),
    ("/model", UNIGRAM | {"vocab": [["a"]]}, "/vocab/0", "[piece, score]"),
    ("/model", UNIGRAM | {"vocab": [[1, 0]]}, "/vocab/0/0", "a string"),
    ("/model", UNIGRAM | {"vocab": [["a", "-1"]]}, "/vocab/0/1", "finite number"),
    ("/model", UNIGRAM | {"vocab": [["a", -float("inf")]]}, "/vocab/0/1", "-Infinity"),
    ("/model", UNIGRAM | {"vocab": [["a", 10**400]]}, "/vocab/0/1", "finite number"),
]


@pytest.mark.parametrize(
    ("pointer", "value", "deeper", "words"), REFUSALS, ids=[case[0][:40] for case in REFUSALS]
)
def test_refusals_name_the_place_and_the_cause(pointer, value, deeper, words):
    with pytest.raises(SpecError) as refusal:
        read(changed(BASE, pointer, value))
    assert (refusal.value.file, refusal.value.pointer) == ("t.json", pointer + deeper)
    assert words in refusal.value.problem


def test_two_added_tokens_may_not_come_to_share_an_id():
    document = changed(BASE, "/model/vocab/?", 4) | {"added_tokens": [added(4, "?"), added(9, "x")]}
    reference = tokenizers.Tokenizer.from_buffer(encoded(document))
    assert reference.token_to_id("x") == reference.token_to_id("?")
    [problem] = all_problems(encoded(document), "t.json")
    assert problem.pointer == "/added_tokens/1/id"


@pytest.mark.parametrize(
    ("once", "pointer"),
    [(b'"ab": 2', "/model/vocab/ab"), (b'"invert": false', "/pre_tokenizer/invert")],
)
def test_a_repeated_key_is_refused(once, pointer):
    [problem] = all_problems(encoded(BASE).replace(once, once + b", " + once), "t.json")
    assert (problem.pointer, "more than once" in problem.problem) == (pointer, True)


def test_all_problems_are_reported_at_once():
    faults = {
        "/truncation/stride": -1,
        "/added_tokens/1/rstrip": None,
        "/normalizer/normalizers/0/type": "NFX",
        "/normalizer/normalizers/1/pattern/String": LONG * 9,
        "/pre_tokenizer/pattern/Regex": "[",
        "/post_processor/single/0/SpecialToken/id": "<x>",
        "/model/cache": True,
        "/model/vocab/?": 0,
        "/model/merges/0/1": "x",
    }
    document = BASE
    for pointer, value in faults.items():
        document = changed(document, pointer, value)
    assert sorted(p.pointer for p in all_problems(encoded(document), "t.json")) == sorted(faults)
    assert all_problems(encoded(BASE), "t.json") == []


def test_the_list_of_problems_ends():
    document = changed(BASE, "/model/merges", [["a", "x"]] * 2 * limits.PROBLEMS)
    assert len(all_problems(encoded(document), "t.json")) == limits.PROBLEMS


@pytest.mark.parametrize(
    ("limit", "value", "pointer"),
    [
        ("VOCABULARY", 3, "/model/vocab"),
        ("MERGES", 0, "/model/merges"),
        ("ADDED_TOKENS", 1, "/added_tokens"),
        ("CHARSMAP_BYTES", 2000, "/normalizer/precompiled_charsmap"),
        ("PIPELINE_VALUES", 3, "/truncation/max_length"),
    ],
)
def test_sizes_past_a_limit_are_refused(monkeypatch, limit, value, pointer):
    monkeypatch.setattr(limits, limit, value)
    [problem] = all_problems(encoded(BASE | {"normalizer": charsmap()}), "t.json")
    assert (problem.pointer, f"{value:,}" in problem.problem) == (pointer, True)


def test_sequences_nest_up_to_the_limit():
    node = {"type": "NFC"}
    for _ in range((limits.NESTING - 1) // 2):
        node = {"type": "Sequence", "normalizers": [node]}
    assert_survives_reading_and_writing(BASE | {"normalizer": node})
    with pytest.raises(SpecError, match="nested"):
        read(BASE | {"normalizer": {"type": "Sequence", "normalizers": [node]}})


@pytest.mark.parametrize(
    "name",
    ["albert", "bpe-suffix", "llama2", "tortoise", "wordlevel", "google-bert/bert-base-cased"],
)
def test_real_files_survive_reading_and_writing(name):
    data = (model_folder(name) / "tokenizer.json").read_bytes()
    original = tokenizers.Tokenizer.from_buffer(data)
    original.no_truncation()
    original.no_padding()
    copy = tokenizers.Tokenizer.from_buffer(write_tokenizer(read_tokenizer(data, name).spec))
    assert copy.get_added_tokens_decoder() == original.get_added_tokens_decoder()
    for text in sample(2, 500):
        ours, theirs = copy.encode(text), original.encode(text)
        assert (ours.ids, ours.offsets) == (theirs.ids, theirs.offsets)
        assert copy.decode(ours.ids) == original.decode(theirs.ids)


@pytest.mark.slow
def test_a_damaged_file_is_refused_or_loads_in_the_reference():
    rng = random.Random(1)
    newer = [json.loads(path.read_bytes()) for path in sorted(FIXTURES.glob("version2/*.v2.json"))]
    documents = [*ONE_OF_EACH.values(), *newer]
    outcomes = set()
    for _ in range(1200):
        document = rng.choice(documents)
        for _ in range(rng.choice([1, 1, 2, 3])):
            document = mutated(document, rng)
        try:
            spec = read(document).spec
        except SpecError as refusal:
            outcomes.add("refused")
            str(refusal).encode()  # it can be printed
        else:
            outcomes.add("read")
            tokenizers.Tokenizer.from_buffer(write_tokenizer(spec))
            if document.get("version") != "2.0":
                tokenizers.Tokenizer.from_buffer(encoded(document))
    assert outcomes == {"read", "refused"}


def test_damaged_bytes_raise_nothing_but_spec_errors():
    rng = random.Random(2)
    data = encoded(BASE)
    refused = 0
    for _ in range(1500):
        at = rng.randrange(len(data))
        damaged = data[:at] + rng.randbytes(rng.randrange(3)) + data[at + rng.randrange(1, 9) :]
        refused += bool(all_problems(damaged, "t.json"))
    assert refused > 1000
