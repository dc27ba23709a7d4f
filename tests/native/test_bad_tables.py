"""The kernel trusts no table. Each case here once got past its checks; `fuzz` looks for more."""

from zlib import crc32

import numpy as np
import pytest
from support.documents import added, bpe, replace, stage
from support.engines import spec_of

from isotok.request import MATCH, Request

pytest.importorskip("isotok._kernel")
from isotok._kernel import BadTable, Machine
from isotok.compile import compile_spec
from isotok.compile.dfa import Dfa
from isotok.compile.tables import NO_ID
from isotok.native import table_file
from isotok.spec.patterns.parser import parse


@pytest.fixture
def tables():
    document = {
        "normalizer": replace("x+", "b"),
        "added_tokens": [added("<s>", "normalized")],
        "pre_tokenizer": stage("WhitespaceSplit"),
        "model": bpe("ab"),
    }
    return compile_spec(spec_of(document))[0]


def step(tables, kind):
    return next(step for step in tables["steps"] if step["kind"] == kind)


@pytest.mark.parametrize(
    ("row", "bits"),
    [(128, 2), (129, 1), (160, 2)],
    ids=["after class 0", "before class 0", "at a space after class 0"],
)
def test_cuts_inside_a_character_are_refused(tables, row, bits):
    rules = step(tables, "chunks")["rules"] = bytearray(step(tables, "chunks")["rules"])
    rules[row] |= bits
    with pytest.raises(BadTable, match="rules"):
        Machine(tables, None, 1)


def test_an_added_token_without_an_id_is_refused(tables):
    step(tables, "added_tokens")["entries"] = np.array([NO_ID], np.uint32)
    with pytest.raises(BadTable, match="entries"):
        Machine(tables, None, 1)


def test_an_empty_match_replaces_nothing(tables):
    step(tables, "replace")["pattern"] = Dfa.of(parse("x*")).table()
    found = Machine(tables, None, 1).encode_batch(["ax"], None, Request(columns=["offset_mapping"]))
    assert found["offset_mapping"] == [[(0, 1), (1, 2)]]


def test_a_single_text_must_have_a_layout(tables):
    assert Machine(tables, None, 1).encode("ax", True, MATCH) == [0, 1]
    tables["layouts"][6]["error"] = "no"
    with pytest.raises(BadTable, match="layouts"):
        Machine(tables, None, 1)


@pytest.mark.parametrize("field", [{"a": None}, {"a": 0.5}, {"a": "\ud800"}, {"\ud800": 1}])
def test_a_field_of_no_known_type_is_refused(tables, field):
    with pytest.raises(BadTable):
        Machine(tables | field, None, 1)


@pytest.mark.parametrize(
    "header", [b"[]", b'{"@": [0, 0]}', b'{"a": {"@": [0, {}]}}', b"[" * 10**5], ids=len
)
def test_a_header_that_holds_no_tables_is_refused(header):
    body = len(header).to_bytes(4, "little") + header
    with pytest.raises(ValueError, match="holds no tables"):
        table_file.unpack(memoryview(table_file.MAGIC + crc32(body).to_bytes(4, "little") + body))
