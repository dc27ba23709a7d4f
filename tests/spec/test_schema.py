import json
import random
import re
from typing import get_args

import pytest
from jsonschema import Draft202012Validator
from support.data import FIXTURES, ROOT
from support.sample_files import BASE, COMPONENTS, ONE_OF_EACH, changed, mutated

from isotok import limits
from isotok.errors import SpecError
from isotok.spec import decoders, models, normalizers, pre_tokenizers, processors, schema
from isotok.spec.fitting import KEYWORDS
from isotok.spec.misfits import explained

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


def keywords(rules):
    if isinstance(rules, list):
        return set().union(*map(keywords, rules))
    if not isinstance(rules, dict):
        return set()
    named = ("properties", "patternProperties", "dependentSchemas", "$defs")
    plain = ("const", "enum", "dependentRequired")
    inner = [
        [*rule.values()] if key in named else rule
        for key, rule in rules.items()
        if key not in plain
    ]
    return rules.keys() | keywords(inner)


def test_the_quick_check_knows_every_keyword_in_use():
    for path in (ROOT / "schemas").glob("*.json"):
        assert keywords(json.loads(path.read_bytes())) <= KEYWORDS


def test_the_quick_check_gives_the_verdicts_of_jsonschema():
    def read(pattern):
        return [json.loads(path.read_bytes()) for path in sorted(FIXTURES.glob(pattern))]

    def emptied(document):
        return document | {
            "model": document["model"] | {"vocab": type(document["model"]["vocab"])()}
        }

    samples = {
        "tokenizer": list(ONE_OF_EACH.values()),
        "tokenizer_v2": list(map(emptied, read("version2/*.v2.json"))),
        "tokenizer_config": read("*/tokenizer_config.json"),
    }
    rng = random.Random(0)
    for name, documents in samples.items():
        verdicts = set()
        for _ in range(150):
            document = mutated(rng.choice(documents), rng)
            verdicts.add(verdict := schema.fits(document, name))
            assert verdict == (not any(explained(document, name, "", ""))), document
        assert verdicts == {True, False}
