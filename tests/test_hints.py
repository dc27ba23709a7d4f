"""Libraries such as DuckDB and pydantic read a method's annotations as they run."""

import inspect
import subprocess
import sys
from typing import Any, get_type_hints

import pytest
from support.data import FIXTURES
from support.fixtures import ours

from isotok import Chunk, EmbeddingInputs, Tokenizer


def instance_of(kind):
    return ours("wordpiece") if kind is Tokenizer else kind.from_pretrained(FIXTURES / "wordpiece")


@pytest.mark.parametrize("kind", [Tokenizer, EmbeddingInputs])
def test_every_public_method_has_hints_for_all_its_parameters(kind):
    instance = instance_of(kind)
    names = [name for name in dir(kind) if not name.startswith("_")] + ["__call__"]
    methods = [getattr(instance, name) for name in names if callable(getattr(kind, name))]
    assert len(methods) > 5
    for method in methods:
        signature = inspect.signature(method, eval_str=True)  # as DuckDB does
        assert get_type_hints(method).keys() == {*signature.parameters, "return"}, method
    for _, attribute in inspect.getmembers(kind, lambda member: isinstance(member, property)):
        assert "return" in get_type_hints(attribute.fget)
    assert get_type_hints(kind)


def test_the_hints_are_the_real_types():
    tok = ours("wordpiece")
    assert get_type_hints(tok.chunk)["return"] == list[Chunk]
    assert get_type_hints(tok.encode)["return"] == list[int]
    assert get_type_hints(tok.count) == {
        "text_or_texts": Any,
        "add_special_tokens": bool,
        "limit": int | None,
        "literal": bool,
        "return": Any,
    }


def test_they_need_no_earlier_import():
    code = "import isotok, typing; print(typing.get_type_hints(isotok.Tokenizer.encode_flat))"
    assert b"numpy.uint32" in subprocess.check_output([sys.executable, "-c", code])
