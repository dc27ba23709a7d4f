"""Inputs of the kinds that public bug reports describe, with the results of `transformers`."""

import json

import pytest
from support.data import SHARED, model_folder

from isotok import Tokenizer

FILE = SHARED / "cases" / "reported.jsonl"
CASES = list(map(json.loads, FILE.read_bytes().splitlines())) if FILE.exists() else []


@pytest.mark.parametrize("model", sorted({case["model"] for case in CASES}))
def test_reported_cases(model, engine):
    tok = Tokenizer.from_pretrained(model_folder(model.removeprefix("zoo:")), engine=engine)
    calls = {"call": tok, "decode": tok.decode, "chat": tok.apply_chat_template}
    for case in CASES:
        if case["model"] == model:
            result = calls[case["op"]](*case["args"], **case["kwargs"])
            assert json.loads(json.dumps(result, default=dict)) == case["expected"], case["id"]
