import json

import pytest
import tokenizers
from support.data import FIXTURES
from support.sample_files import changed, encoded

from isotok.spec.read import all_problems, read_tokenizer
from isotok.spec.write import write_tokenizer

FOLDER = FIXTURES / "version2"
IDS = json.loads((FOLDER / "ids.json").read_bytes())  # from tokenizers 1.0.0
REGEX = "/pre_tokenizer/pretokenizers/0/pattern/Regex"


def saved(name):
    return json.loads((FOLDER / f"{name}.v2.json").read_bytes())


def read(document):
    return read_tokenizer(encoded(document), "t.json").spec


@pytest.mark.parametrize("name", IDS)
def test_a_saved_file_gives_the_ids_of_both_releases(name):
    ours = tokenizers.Tokenizer.from_buffer(write_tokenizer(read(saved(name))))
    original = tokenizers.Tokenizer.from_file(str(FOLDER / f"{name}.v1.json"))
    for text, ids in IDS[name].items():
        assert ours.encode(text).ids == ids
        pair, expected = ours.encode(text, "b a"), original.encode(text, "b a")
        for field in ("ids", "type_ids", "tokens", "offsets"):
            assert getattr(pair, field) == getattr(expected, field)
        assert ours.decode(ids) == original.decode(ids)


@pytest.mark.parametrize("name", IDS)
def test_the_pre_tokenizer_is_put_together_again(name):
    original = read_tokenizer((FOLDER / f"{name}.v1.json").read_bytes(), name).spec
    assert read(saved(name)).pre_tokenizer == original.pre_tokenizer


def test_words_may_have_no_limit():
    document = changed(saved("wordpiece"), "/model/max_input_chars_per_word", None)
    ours = tokenizers.Tokenizer.from_buffer(write_tokenizer(read(document)))
    assert ours.encode("a" + "b" * 200, add_special_tokens=False).tokens == ["ab"] + ["##b"] * 199


@pytest.mark.parametrize(
    ("name", "pointer", "value", "place"),
    [
        ("wordpiece", "/model/type", ..., None),
        ("wordpiece", "/added_tokens/0/control", ..., None),
        ("wordpiece", "/post_processor/single/1/seq", "B", None),
        ("wordpiece", "/post_processor/type", "BertProcessing", None),
        ("wordpiece", "/pre_tokenizer/type", "Metaspace", None),
        ("split-bytes", "/model/byte_level", ..., None),
        ("split-bytes", REGEX, "a", None),
        ("split-bytes", f"{REGEX}/syntax", "pcre", None),
        ("split-bytes", f"{REGEX}/pattern", "(a", None),
        ("split-bytes", "/piece_normalizer", {"type": "PrefixSpace"}, "/piece_normalizer/type"),
        ("prefix-space", "/model/byte_level", False, "/piece_normalizer/type"),
        ("unigram-words", "/pre_tokenizer", None, "/piece_normalizer/whitespace_match"),
        (
            "unigram-words",
            "/piece_normalizer/prepend",
            "first",
            "/piece_normalizer/whitespace_match",
        ),
    ],
)
def test_refusals_name_the_place(name, pointer, value, place):
    [problem] = all_problems(encoded(changed(saved(name), pointer, value)), "t.json")
    assert problem.pointer == (place or pointer)


def refused_places(pattern, syntax):
    document = changed(saved("split-bytes"), REGEX, {"pattern": pattern, "syntax": syntax})
    return [problem.pointer for problem in all_problems(encoded(document), "t.json")]


@pytest.mark.parametrize(
    "pattern",
    [
        r"\d{1,3}+",
        "a{2}?",
        "^a",
        "a$",
        r"\w",
        r"\h",
        r"\xc3\xa9",
        "(?m:.)",
        "(?i:ss)",
        "[[:alpha:]]",
    ],
)
def test_a_pattern_that_fancy_regex_reads_differently_is_refused(pattern):
    assert refused_places(pattern, "fancy_regex") == [f"{REGEX}/pattern"]


@pytest.mark.parametrize(
    ("pattern", "syntax"),
    [
        (r"\d{1,3}+", "oniguruma"),
        (
            r"(?i:'s|'t|'ll)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}|\s+(?!\S)|[\p{Han}\-]",
            "fancy_regex",
        ),
    ],
)
def test_other_patterns_are_read_as_they_are(pattern, syntax):
    assert refused_places(pattern, syntax) == []
