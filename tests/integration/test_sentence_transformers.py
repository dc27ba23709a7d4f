"""`EmbeddingInputs` against the preprocessing of `sentence-transformers` itself."""

import json
import shutil

import pytest
from support.data import model_folder
from support.embedding_models import PROMPTS, write_model
from support.fixtures import described

from isotok import EmbeddingInputs

library = pytest.importorskip("sentence_transformers")
transformers = pytest.importorskip("transformers")

TEXTS = ["  The Keeper's LAMP [SEP] [MASK] <s>\n", "", "ΟΔΟΣ İ 灯台の光 🦉", "The light. " * 200]
TINY = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}


@pytest.fixture(autouse=True)
def no_weights(monkeypatch):
    """Preprocessing needs none, so a tiny model of the same class stands in."""

    def tiny_model(self, name, task, config, *_, **__):
        config = config.from_dict(config.to_dict() | TINY | {"layer_types": ["full_attention"]})
        return transformers.AutoModel.from_config(config)

    monkeypatch.setattr("sentence_transformers.base.modules.Transformer._load_model", tiny_model)


def assert_same_arrays(folder, texts, prompt_names=(None,), kind=library.SentenceTransformer):
    model = kind(str(folder), device="cpu", local_files_only=True)
    inputs = EmbeddingInputs.from_pretrained(folder)
    assert inputs.max_length == model.max_seq_length
    for name in prompt_names:
        features = model.preprocess(texts, prompt=model._resolve_prompt(None, name))
        arrays = {key: value.numpy() for key, value in features.items() if hasattr(value, "numpy")}
        batch = inputs(texts, name)
        assert described(batch) == described(arrays)
        assert batch.prompt_length == features.get("prompt_length", 0)


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "intfloat/e5-small-v2",
        "granite",
    ],
)
def test_embedding_models(name, tmp_path):
    for file in model_folder(name).glob("*.json"):
        shutil.copyfile(file, tmp_path / file.name)
    if (modules := tmp_path / "modules.json").exists():  # the later modules only see vectors
        modules.write_text(json.dumps(json.loads(modules.read_text())[:1]))
    assert_same_arrays(tmp_path, [*TEXTS, "光 " * 33_000], (None, "query", "document"))


def test_a_reranker():
    pairs = [(first, second) for first in TEXTS for second in TEXTS]
    folder = model_folder("cross-encoder/ms-marco-MiniLM-L6-v2")
    assert_same_arrays(folder, pairs, kind=library.CrossEncoder)


@pytest.mark.parametrize(
    "settings",
    [
        {"name": "embedding-bpe", "do_lower_case": True, "max_seq_length": 90},
        {"name": "unigram", "do_lower_case": True, "max_seq_length": 90},
        {"do_lower_case": True, "config": {"max_position_embeddings": 20}},
        {"max_seq_length": 90, "config": {"max_position_embeddings": 20}},
        {"max_seq_length": 90, "tokenizer_args": {"model_max_length": 9, "padding_side": "left"}},
        {"max_seq_length": None, "config_args": {"max_position_embeddings": 11}},
        {"config": {"model_type": "gpt2", "n_positions": 13}},
        {"path": "0_Transformer", "max_seq_length": 17},
        {"prompts": PROMPTS | {"default_prompt_name": "passage"}, "max_seq_length": 30},
    ],
    ids=str,
)
def test_each_setting(settings, tmp_path):
    texts = [*TEXTS, (TEXTS[0], TEXTS[3])]
    for items in (texts[:-1], texts[-1:]):
        assert_same_arrays(write_model(tmp_path, **settings), items, (None, "query", "none"))


def test_a_model_saved_by_this_version(tmp_path):
    old = write_model(tmp_path / "old", "embedding-bpe", max_seq_length=21, do_lower_case=True)
    model = library.SentenceTransformer(str(old), device="cpu", local_files_only=True)
    model.save(str(tmp_path / "new"), create_model_card=False)
    assert_same_arrays(tmp_path / "new", TEXTS, (None, "query"))
