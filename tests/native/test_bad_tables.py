"""The kernel trusts no table. Each case here once got past its checks; `fuzz` looks for more."""

import struct

import numpy as np
import pytest
from support.documents import added, bpe, replace, stage
from support.engines import machine_of, spec_of
from support.table_files import HEADER, resealed

from isotok.request import MATCH, Request

pytest.importorskip("isotok._kernel")
from isotok._kernel import BadTable, Encoder, Tables, pack
from isotok.compile import compile_base, compile_layer
from isotok.compile.dfa import Dfa
from isotok.compile.tables import NO_ID
from isotok.spec.patterns.parser import parse

SPEC = spec_of(
    {
        "normalizer": replace("x+", "b"),
        "added_tokens": [added("<s>", "normalized")],
        "pre_tokenizer": stage("WhitespaceSplit"),
        "model": bpe("ab"),
    }
)


@pytest.fixture
def base():
    return compile_base(SPEC)[0]


@pytest.fixture
def layer():
    return compile_layer(SPEC)


@pytest.mark.parametrize("name", ["rules", "detail_rules"])
@pytest.mark.parametrize(
    ("row", "bits"),
    [(128, 2), (129, 1), (160, 2), (161, 1)],
    ids=["after class 0", "before class 0", "at a space after class 0", "or before it"],
)
def test_cuts_inside_a_character_are_refused(base, layer, name, row, bits):
    rules = base["cuts"][name] = bytearray(base["cuts"][name])
    rules[row] |= bits
    with pytest.raises(BadTable, match=name):
        machine_of(base, layer)


def test_an_added_token_without_an_id_is_refused(base, layer):
    layer["added"]["tokens"] = np.array([NO_ID], np.uint32)
    with pytest.raises(BadTable, match="tokens"):
        machine_of(base, layer)


def test_an_empty_match_replaces_nothing(base, layer):
    base["normalizer"][0]["pattern"] = Dfa.of(parse("x*")).table()
    encoder = Encoder(machine_of(base, layer), Request(columns=["offset_mapping"]))
    assert encoder.first("ax") == [(0, 1), (1, 2)]


def test_a_single_text_must_have_a_layout(base, layer):
    assert machine_of(base, layer).encode("ax", True, MATCH) == [0, 1]
    layer["layouts"][6]["error"] = "no"
    with pytest.raises(BadTable, match="layouts"):
        machine_of(base, layer)


@pytest.mark.parametrize("field", [{"a": None}, {"a": 0.5}, {"a": "\ud800"}, {"\ud800": 1}])
def test_a_field_of_no_known_type_is_refused(field):
    with pytest.raises(BadTable):
        Tables.of(field)


def opened(folder, data):
    (folder / "file").write_bytes(data)
    return Tables.open(bytes(folder / "file"))


def numbers(*values):
    return struct.pack(f"<{len(values)}Q", *values)


@pytest.mark.parametrize(
    "tree",
    [
        numbers(2**64 - 1),
        numbers(1, 3, 0, 0),
        numbers(1, 0, 2**63),
        numbers(1, 1, 0, 64, 2**64 - 1),
        numbers(1, 1, 0, 2**64 - 1, 2),
        numbers(1, 2, 0, 2**40),
        numbers(1, 2, 0, 1) * 10**4,
    ],
    ids=["fields", "kind", "name", "array's size", "array's place", "list", "depth"],
)
def test_a_tree_that_leaves_its_file_is_refused(tmp_path, tree):
    header = pack({})[:HEADER]
    assert opened(tmp_path, resealed(pack({"a": "b"}))).field("a") == b"b"
    with pytest.raises(BadTable, match="bad table"):
        opened(tmp_path, resealed(header + tree))


def test_no_bit_of_a_file_can_change_unseen(tmp_path):
    whole = pack({"a": "b", "list": [{"number": 7}]})
    for bit in range(8 * len(whole)):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(BadTable, match=r"no table file|another version|damaged"):
            opened(tmp_path, damaged)
