"""Training against rustbpe, which follows the same rules."""

import pytest
from support.data import sample

from isotok import train
from isotok.train import DEFAULT_SPLIT

rustbpe = pytest.importorskip("rustbpe")
pytest.importorskip("isotok._kernel")


def test_every_merge_is_the_same():
    texts, theirs = sample(100, 2000), rustbpe.Tokenizer()
    theirs.train_from_iterator(iter(texts), 10_000, pattern=DEFAULT_SPLIT)
    tok = train(texts, 10_000)
    expected = {id: bytes(token) for token, id in theirs.get_mergeable_ranks()}
    assert {id: tok.token_bytes(id) for id in range(10_000)} == expected
