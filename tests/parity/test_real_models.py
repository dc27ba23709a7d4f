"""A large vocabulary hides some faults on nearly every text, so the inputs must aim at them."""

import json
from functools import cache

import pytest
import tokenizers
from support.data import model_folder
from tokenizers import pre_tokenizers

from isotok import Tokenizer
from isotok.parity.cases import derive
from isotok.parity.subject import Subject


@cache
def llama3():
    file = model_folder("llama3") / "tokenizer.json"
    subject = Subject(Tokenizer.from_file(file))
    split = json.loads(file.read_bytes())["pre_tokenizer"]["pretokenizers"][0]
    expected = {case.text: subject.ids(case.text) for case in derive(subject)}
    return tokenizers.Tokenizer.from_file(str(file)), split["pattern"]["Regex"], expected


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["", "'re|", "'ll|", "|'d", r"|\s*[\r\n]+"])
def test_a_lost_branch_shows(lost):
    port, pattern, expected = llama3()
    split = pre_tokenizers.Split(tokenizers.Regex(pattern.replace(lost, "")), "isolated")
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    port.pre_tokenizer = pre_tokenizers.Sequence([split, to_bytes])
    assert any(port.encode(text).ids != ids for text, ids in expected.items()) == bool(lost)
