import json
import re
from typing import get_args

import pytest
from jsonschema import Draft202012Validator
from support.capped import run_capped
from support.data import ROOT
from support.documents import added, stage
from support.sample_files import BASE, COMPONENTS, changed

from isotok import Tokenizer, limits
from isotok.errors import SpecError
from isotok.spec import decoders, misfits, models, normalizers, pre_tokenizers, processors, schema
from isotok.spec.documents import walk

DEFINITIONS = schema.load("tokenizer")["$defs"]
PAGE = (ROOT / "docs" / "format.md").read_text(encoding="utf-8")
NODES = {
    "normalizer": normalizers.Normalizer,
    "pre_tokenizer": pre_tokenizers.PreTokenizer,
    "model": models.Model,
    "post_processor": processors.PostProcessor,
    "decoder": decoders.Decoder,
}


def supported():
    """(role, type, required options, other options) for each component of the schema."""
    for role in NODES:
        rules = DEFINITIONS[role]
        for case in (rules.get("then") or rules["dependentSchemas"]["type"])["allOf"]:
            names = case["if"]["properties"]["type"]
            body = DEFINITIONS[case["then"]["$ref"].rpartition("/")[2]]
            required = body.get("required", [])
            optional = [key for key in body["properties"] if key not in ["type", *required]]
            for name in names.get("enum") or [names["const"]]:
                yield role, name, required, optional


def documented():
    for role, names, options in re.findall(r"^\| `(\w+)` \| (.*) \|(.*)\|$", PAGE, re.MULTILINE):
        required, _, optional = (re.findall(r"\w+", part) for part in options.partition("("))
        for name in names.split(", "):
            yield role, name, required, optional


def test_the_table_in_the_docs_is_the_schema():
    assert list(documented()) == list(supported())


def test_the_schemas_state_the_real_limits():
    assert DEFINITIONS["id"]["maximum"] == limits.LARGEST_ID
    request = schema.load("requests")["items"]["properties"]
    assert request["sequence_length"]["maximum"] == limits.PADDED_LENGTH


@pytest.mark.parametrize("role", NODES)
def test_the_schema_the_spec_and_the_samples_have_the_same_components(role):
    names = DEFINITIONS[role]["properties"]["type"]["enum"]
    assert names == [name for each, name, _, _ in supported() if each == role]
    classes = {kind.__name__ for kind in get_args(NODES[role])}
    assert set(names) - {"Bert"} == classes == {node["type"] for node in COMPONENTS[role]}


@pytest.mark.parametrize("name", ["tokenizer", "tokenizer_v2"])
def test_the_schemas_are_valid(name):
    Draft202012Validator.check_schema(schema.load(name))


def test_check_raises_the_first_of_the_problems():
    document = changed(changed(BASE, "/decoder/a~b", 1), "/truncation/stride", ...)
    found = schema.problems(document, "tokenizer", "t.json")
    assert {problem.pointer for problem in found} == {"/decoder/a~0b", "/truncation/stride"}
    with pytest.raises(SpecError) as refusal:
        schema.check(document, "tokenizer", "t.json")
    assert str(refusal.value) == str(found[0])


def test_the_schema_never_sees_the_large_parts_of_a_model(tmp_path, monkeypatch):
    """It would take seconds over them."""
    tokens = [added(f"<{number}>", "special") | {"id": 5000 + number} for number in range(2000)]
    vocab = {f"w{number}": number for number in range(5000)}
    file = {"model": stage("WordLevel", vocab=vocab, unk_token="w0"), "added_tokens": tokens}
    listed = {t["id"]: {key: t[key] for key in t if key != "id"} for t in tokens}
    (tmp_path / "tokenizer.json").write_text(json.dumps(file))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"added_tokens_decoder": listed}))
    seen, explained = [], misfits.explained
    monkeypatch.setattr(
        misfits, "explained", lambda value, *rest: seen.append(value) or explained(value, *rest)
    )
    assert len(Tokenizer.from_pretrained(tmp_path, engine="python")) == 7000
    assert 0 < len(list(walk(seen))) < 100


def test_a_long_list_of_words_is_not_checked_word_by_word():
    """At five microseconds a word, it would not fit the cap."""
    document = {"vocab": ["a"] * 10**7, "stop_words": ["a", 5, "b"]}

    def check():
        found = schema.misfits(document, "embedding", "words")
        assert list(found) == [("/stop_words/1", "found 5; expected a string")]

    run_capped(check, seconds=10)


def test_a_wrong_weight_among_many_is_named():
    document = {"vocab": [], "word_weights": {"a": 1, "b": 0.5, "c": True, "d": 2}}
    found = schema.misfits(document, "embedding", "BoW")
    assert list(found) == [("/word_weights/c", "found true; expected a number")]
