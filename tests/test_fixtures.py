"""The stored vectors, which need neither the reference nor a network."""

import json
import runpy

import pytest
from support.data import FIXTURES, ROOT
from support.fixtures import NAMES, ours


@pytest.mark.parametrize("name", NAMES)
def test_vectors(name, engine):
    tok = ours(name, engine)
    for vector in json.loads((FIXTURES / name / "vectors.json").read_bytes()):
        offsets = tok(vector["text"], return_offsets_mapping=True).offset_mapping
        assert tok.encode(vector["text"]) == vector["ids"]
        assert offsets == list(map(tuple, vector["offsets"]))
        assert tok.decode(vector["ids"]) == vector["decoded"]


def test_a_byte_that_the_vocabulary_lacks_is_dropped(engine):
    tok = ours("embedding-bpe", engine)
    assert tok.decode(tok.encode("a\x07b", add_special_tokens=False)) == "ab"


def test_the_fixtures_are_what_their_script_writes(tmp_path):
    runpy.run_path(str(ROOT / "scripts" / "make_fixtures.py"))["main"](tmp_path)
    written = list(tmp_path.glob("*/*"))
    assert {path.parent.name for path in written} == set(NAMES)
    for path in written:
        assert path.read_bytes() == (FIXTURES / path.relative_to(tmp_path)).read_bytes(), path
