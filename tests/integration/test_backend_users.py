"""Libraries that call `tokenizers` directly give the same results under the patch."""

import shutil

import numpy as np
import pytest
import tokenizers
from support.data import FIXTURES, model_folder
from support.drop_in import library_calls, only_isotok, patched

import isotok

TEXTS = ["The keeper lit the lamp.", "灯台 [SEP] Größe", "Ships passed in the night. " * 60]


def need(library):
    return pytest.importorskip(library, reason="it is in the integration extra")


def test_datatrove_writes_the_same_files_and_its_texts_start_isotok(tmp_path):
    step_kind = need("datatrove.pipeline.tokens.tokenizer").DocumentTokenizer
    documents = [need("datatrove.data").Document(text, "id") for text in TEXTS * 1000]

    def written(folder):
        file = str(FIXTURES / "chat-bpe" / "tokenizer.json")
        step_kind(str(folder), file, eos_token="<|end|>", shuffle_documents=False).run(documents)
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    with patched(), library_calls() as calls:
        found = written(tmp_path / "ours")
    assert (found, calls) == (written(tmp_path / "theirs"), [])
    assert sum(map(len, found.values())) > 100_000


def test_fastembed(tmp_path):
    kind, repository = need("fastembed").TextEmbedding, "Xenova/all-MiniLM-L6-v2"
    from huggingface_hub import hf_hub_download

    shutil.copytree(model_folder(repository), tmp_path, dirs_exist_ok=True)
    shutil.copy(hf_hub_download(repository, "onnx/model.onnx"), tmp_path)
    name = "sentence-transformers/all-MiniLM-L6-v2"
    options = {"specific_model_path": str(tmp_path), "local_files_only": True, "threads": 1}
    with patched():
        ours = kind(name, cache_dir=str(tmp_path / "cache"), **options)
    theirs = kind(name, cache_dir=str(tmp_path / "cache"), **options)
    with only_isotok(ours.model.tokenizer):
        found = list(ours.embed(TEXTS))
    assert np.array_equal(found, list(theirs.embed(TEXTS)))


def test_semantic_text_splitter_which_takes_the_json():
    kind = need("semantic_text_splitter").TextSplitter

    def chunks():
        backend = tokenizers.Tokenizer.from_file(str(FIXTURES / "unigram" / "tokenizer.json"))
        splitter = kind.from_huggingface_tokenizer(backend, 40)
        return isotok.engine_of(backend), splitter.chunks(TEXTS[2])

    with patched():
        engine, found = chunks()
    assert (engine, chunks()) == ("native", ("tokenizers", found)) and len(found) > 5
