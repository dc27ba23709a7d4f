"""The Python engine equals `tokenizers` on real files, run as they are written."""

import os

import pytest
from support.data import ZOO_MODELS, model_folder, sample
from support.engines import COLUMNS, encode_batch, expected_batch
from support.pipelines import FRAGMENTS
from tokenizers import Tokenizer

from isotok.reference import ReferenceEngine
from isotok.request import Request
from isotok.spec.read import read_tokenizer

# Loading the others takes seconds each; ISOTOK_WHOLE_ZOO=1 adds them.
SMALL = ["albert", "bpe-suffix", "clip", "llama2", "neox", "nougat", "tortoise", "wordlevel"]


@pytest.mark.parametrize("name", ZOO_MODELS if os.environ.get("ISOTOK_WHOLE_ZOO") else SMALL)
def test_all_columns_and_decoded_text(name):
    path, documents = model_folder(name) / "tokenizer.json", sample(2, 400)
    spec = read_tokenizer(path.read_bytes(), str(path)).spec
    ours, reference = ReferenceEngine(spec), Tokenizer.from_file(str(path))
    contents = [token.content for token in spec.added_tokens[:5] + spec.added_tokens[-5:]]
    oddities = [glue.join(parts) for parts in [*FRAGMENTS, contents] for glue in ("", " a ")]
    texts = [*documents, *oddities, ""]

    whole = Request(columns=list(COLUMNS))
    expected = expected_batch(reference, texts, None, whole)
    assert encode_batch(ours, texts, None, whole) == expected
    for ids in expected["input_ids"]:
        for skip in (False, True):
            assert ours.decode(ids, skip) == reference.decode(ids, skip)

    windows = Request(columns=list(COLUMNS), max_length=64, overflow=True, stride=4, pad=True)
    call = documents[:2], documents[-2:], windows
    assert encode_batch(ours, *call) == expected_batch(reference, *call)
