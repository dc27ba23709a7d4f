"""A manifest's sample fits the schema exactly when the manifest does."""

import json

import pytest
from support.corpus import corpus, json_lines, manifest_in, save

from isotok.corpus.samples import KNOWN, sample_of
from isotok.spec import schema

SCHEMA = schema.load("corpus_manifest")


@pytest.fixture
def out(tmp_path):
    for name in "abc":
        save(tmp_path / "data" / f"{name}.jsonl", json_lines([name]))
    assert corpus(tmp_path / "out", tmp_path / "data", "--shard-size", 20).status == 0
    return tmp_path / "out"


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def keywords(rule):
    yield from rule
    for inner in [*rule.get("properties", {}).values(), *filter(None, [rule.get("items")])]:
        yield from keywords(inner)


def test_the_schema_has_no_rule_that_a_sample_could_miss():
    rules = [*SCHEMA["properties"].values(), *SCHEMA["$defs"].values()]
    assert {word for rule in rules for word in keywords(rule)} <= KNOWN
    conditional = {word for each in SCHEMA["allOf"] for word in keywords(each["then"])}
    assert conditional == {"required", "properties", "items"}


def test_a_changed_value_is_judged_as_in_the_whole(out):
    manifest, verdicts = manifest_in(out), set()
    assert [len(sample_of(manifest, SCHEMA)[key]) for key in ("inputs", "shards")] == [1, 1]
    for holder, key in [*places(manifest["inputs"][1]), *places(manifest["shards"][1])]:
        before = holder[key]
        for holder[key] in -1, 0, True, "x", {}, before:
            whole, sample = (
                bool(schema.problems(each, "corpus_manifest", ""))
                for each in (manifest, sample_of(manifest, SCHEMA))
            )
            assert whole == sample, (key, holder[key])
            verdicts.add(whole)
    assert verdicts == {True, False}


def test_the_message_has_the_place_in_the_whole(out):
    manifest = manifest_in(out)
    manifest["inputs"][2]["bytes"] = -1
    save(out / "_manifest.json", json.dumps(manifest).encode())
    assert "/inputs/2/bytes: found -1" in corpus(out, out.parent / "data").errors
