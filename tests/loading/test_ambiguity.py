import pytest
from support.sample_files import BASE, added, encoded

from isotok.errors import SpecError
from isotok.loading.rules import load
from isotok.source import Source

UNCASED = {
    "type": "Sequence",
    "normalizers": [{"type": "Lowercase"}, {"type": "StripAccents"}],
}


def source(folder, *tokens):
    path = folder / "tokenizer.json"
    path.write_bytes(encoded(BASE | {"normalizer": UNCASED, "added_tokens": tokens}))
    return Source.file(path)


@pytest.mark.parametrize(("content", "words"), [("X", "to 'x', as 'x' is"), ("\u0301", "nothing")])
def test_a_token_without_a_spelling_of_its_own_is_refused(tmp_path, content, words):
    tokens = added(4, "x", normalized=True), added(5, content, normalized=True)
    with pytest.raises(SpecError, match=words) as refusal:
        load(source(tmp_path, *tokens))
    assert refusal.value.file == str(tmp_path / "tokenizer.json")
    assert refusal.value.pointer == "/added_tokens/1/content"


def test_so_is_one_that_the_caller_adds(tmp_path):
    with pytest.raises(SpecError, match="'X' is normalized to 'x'"):
        load(source(tmp_path, added(4, "x", normalized=True)).with_tokens(["X"], False))


def test_a_token_that_is_not_normalized_cannot_clash(tmp_path):
    spec = load(source(tmp_path, added(4, "X", normalized=True), added(5, "x"))).spec
    assert [token.content for token in spec.added_tokens] == ["X", "x"]
