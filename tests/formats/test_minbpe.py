"""minbpe's files against its algorithm, which is not on PyPI and is spelled out here."""

from itertools import pairwise

import pytest
import regex
from support.data import model_folder, sample
from support.other_formats import assert_gives, texts, written

from isotok import SpecError, Tokenizer


def merged(data, merges):
    ids = list(data)
    while present := [pair for pair in pairwise(ids) if pair in merges]:
        pair, old, ids = min(present, key=merges.get), ids, []
        for id in old:
            ids[-1:] = [merges[pair]] if (*ids[-1:], id) == pair else [*ids[-1:], id]
    return ids


@pytest.mark.parametrize("name", ["basic.model", "regex.model"])
def test_real_models(name, tmp_path):
    path = model_folder("minbpe") / name
    _, pattern, count, *lines = path.read_text().splitlines()
    pairs = (tuple(map(int, line.split())) for line in lines[int(count) :])
    merges = {pair: id for id, pair in enumerate(pairs, start=256)}

    def encode(text):
        chunks = regex.findall(pattern, text) if pattern else [text]
        return [id for chunk in chunks for id in merged(chunk.encode(), merges)]

    with pytest.warns(UserWarning, match="line 2.. merges an id that no token has"):
        tok = Tokenizer.from_file(path)
    assert_gives(tok, encode, sample(5, 500) + texts(), tmp_path)


def test_a_worked_example(tmp_path, engine):
    model = b"minbpe v1\n\n1\n<|end|> 1000\n97 97\n256 97\n257 98\n"
    tok = Tokenizer.from_file(written(tmp_path, "toy.model", model), engine=engine)
    assert tok.encode("aaabdaaabac<|end|>") == [258, 100, 258, 97, 99, 1000]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (b"minbpe v2\n\n0\n", "line 1: found 'minbpe v2'"),
        (b"minbpe v1\n\n2\n<a> 300\n", "line 5: the file is cut off"),
        (b"minbpe v1\n\n0\n97 256\n", "line 4: .*expected two ids below 256"),
        (b"minbpe v1\n\n0\n97 9", "line 4: .*cut off"),
        (b"minbpe v1\n\\b\n0\n", "line 2: its pattern"),
        (b"minbpe v1\n\n0\n97 97\n256 97\n97 256\n", "line 6: .*already has the id 257"),
    ],
)
def test_faulty_files(tmp_path, model, message):
    with pytest.raises(SpecError, match=f"not a usable minbpe model: {message}"):
        Tokenizer.from_file(written(tmp_path, "toy.model", model))
