"""`EmbeddingInputs` against the preprocessing of `sentence-transformers` itself."""

import json
import runpy
import shutil

import numpy as np
import pytest
from support.data import FIXTURES, ROOT, model_folder
from support.embedding_models import (
    PROMPTS,
    PYLATE,
    truncation,
    write_chat_model,
    write_documents,
    write_model,
    write_router,
    write_static_model,
)
from support.fixtures import described

from isotok import EmbeddingInputs
from isotok.embedding import model_types

library = pytest.importorskip("sentence_transformers")
modules = pytest.importorskip("sentence_transformers.sentence_transformer.modules")
safetensors = pytest.importorskip("safetensors.numpy")
transformers = pytest.importorskip("transformers")

TEXTS = ["  The Keeper's LAMP [SEP] [MASK] <s>\n", "", "ΟΔΟΣ İ 灯台の光 🦉", "The light. " * 200]
PAIRS = [(first, second) for first in TEXTS for second in TEXTS]
TASKS = (None, "query", "document")
NO_MASK = {"name": "chat-bpe", "tokenizer_args": {"pad_token": "a"}}
TINY = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}


pytestmark = pytest.mark.filterwarnings("ignore:this model's prompt 'document' is empty")


@pytest.fixture(autouse=True)
def no_weights(monkeypatch):
    """Preprocessing needs none, so a tiny model with the same config stands in."""

    def tiny_model(self, name, task, config, *_, **__):
        model = transformers.BertModel(transformers.BertConfig(vocab_size=4, **TINY))
        model.config = config
        return model

    monkeypatch.setattr("sentence_transformers.base.modules.Transformer._load_model", tiny_model)


def load(folder, kind=library.SentenceTransformer):
    return kind(str(folder), device="cpu", local_files_only=True)


def assert_same(batch, features):
    arrays = {key: value.numpy() for key, value in features.items() if hasattr(value, "numpy")}
    expanded = arrays.pop("query_expansion_positions", None)
    assert described(batch) == described(arrays)
    assert batch.prompt_length == features.get("prompt_length", 0)
    assert np.array_equal(batch.query_expansion_positions, expanded)


def assert_same_arrays(folder, texts, prompt_names=(None,), kind=library.SentenceTransformer):
    """As `encode`, `encode_query` and `encode_document` prepare them: together, and in batches."""
    model, inputs = load(folder, kind), EmbeddingInputs.from_pretrained(folder)
    for name in prompt_names:
        task = {"task": name} if name in ("query", "document") else {}
        options = {"prompt": model._resolve_prompt(None, name), **task}
        assert_same(inputs(texts, name), model.preprocess(texts, **options))
        assert_same(inputs(texts[:1], name), model.preprocess(texts[:1], **options))
        for batch in inputs.batches(texts, None, name):
            assert_same(batch, model.preprocess([texts[i] for i in batch.indices], **options))
    return model, inputs


def assert_same_model(*arguments, **options):
    model, inputs = assert_same_arrays(*arguments, **options)
    assert inputs.max_length == (model.max_seq_length if model.max_seq_length < 10**20 else None)


def saved(folder, *parts, kind=library.SentenceTransformer):
    kind(modules=list(parts), device="cpu").save(str(folder), create_model_card=False)
    return folder


def their_tokenizer(name="wordpiece"):
    return transformers.AutoTokenizer.from_pretrained(FIXTURES / name)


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
    if (listed := tmp_path / "modules.json").exists():  # the later modules only see vectors
        listed.write_text(json.dumps(json.loads(listed.read_text())[:1]))
    assert_same_model(tmp_path, [*TEXTS, "光 " * 33_000], TASKS)


def test_a_reranker():
    folder = model_folder("cross-encoder/ms-marco-MiniLM-L6-v2")
    assert_same_model(folder, PAIRS, kind=library.CrossEncoder)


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
        {"tokenizer_args": {"truncation": True, "max_length": 9, "padding": "max_length", "a": 1}},
        {"path": "0_Transformer", "max_seq_length": 17},
        {"prompts": PROMPTS | {"default_prompt_name": "passage"}, "max_seq_length": 30},
    ],
    ids=str,
)
def test_each_setting(settings, tmp_path):
    texts = [*TEXTS, (TEXTS[0], TEXTS[3])]
    for items in (texts[:-1], texts[-1:]):
        assert_same_model(write_model(tmp_path, **settings), items, (None, "query", "none"))


def test_a_model_saved_by_this_version(tmp_path):
    old = write_model(tmp_path / "old", "embedding-bpe", max_seq_length=21, do_lower_case=True)
    model = load(old)
    model.save(str(tmp_path / "new"), create_model_card=False)
    assert_same_model(tmp_path / "new", TEXTS, (None, "query"))


@pytest.mark.parametrize(
    "settings",
    [
        *({"config": {"model_type": kind}} for kind in ("bert", "mpnet", "gpt2", "mpt", "rwkv")),
        *({"config": {"model_type": kind}} for kind in ("t5", "xlnet", "qwen3")),
        {"config": {"model_type": "t5", "n_positions": 12}},
        {"config": {"model_type": "t5", "max_position_embeddings": 12}},
        {"config": {"model_type": "t5"}, "config_args": {"max_position_embeddings": 12}},
        {"config": {"model_type": "gpt2"}, "config_args": {"n_positions": 12}},
        {"config": {"model_type": "gpt2", "n_positions": 13, "max_position_embeddings": 14}},
    ],
    ids=str,
)
def test_positions_that_are_left_to_the_class(settings, tmp_path):
    config = json.loads((write_model(tmp_path, **settings) / "tokenizer_config.json").read_bytes())
    write_documents(tmp_path, tokenizer_config=config | {"model_max_length": 100_000})
    assert_same_model(tmp_path, TEXTS)


def test_the_table_of_model_types_is_that_of_the_pinned_libraries():
    assert runpy.run_path(ROOT / "scripts/probe_model_types.py")["probe"]() == model_types.table()


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        *((name, {}) for name in ("wordpiece", "unigram", "embedding-bpe", "byte-fallback")),
        ("wordpiece", {"truncation": truncation(7)}),
        ("unigram", {"truncation": truncation(7, "Left")}),
    ],
)
def test_static_models_as_model2vec_saves_them(name, stored, tmp_path):
    write_static_model(tmp_path, name, **stored)
    write_documents(tmp_path, tokenizer_config={"do_lower_case": False, "model_max_length": 3})
    safetensors.save_file({"embeddings": np.ones((9, 2), "f4")}, tmp_path / "model.safetensors")
    assert_same_arrays(tmp_path, TEXTS, TASKS)


def test_a_static_model_gives_the_same_vectors(tmp_path):
    model = load(saved(tmp_path, modules.StaticEmbedding(their_tokenizer(), embedding_dim=8)))
    torch, batch = pytest.importorskip("torch"), EmbeddingInputs.from_pretrained(tmp_path)(TEXTS)
    vectors = model[0].embedding(*map(torch.from_numpy, batch.values())).detach()
    assert np.array_equal(vectors, model.encode(TEXTS))


@pytest.mark.parametrize(
    ("pylate", "settings"),
    [
        (PYLATE, {}),
        (PYLATE | {"attend_to_expansion_tokens": True, "prompts": {"query": "##s find "}}, {}),
        (PYLATE | {"do_query_expansion": False, "prompts": {"document": "text: "}}, {}),
        (PYLATE | {"query_expansion": None, "document_prefix": None}, {"query_length": 9}),
        (PYLATE | {"query_prefix": "[MASK]", "document_prefix": "no such "}, {}),
        (PYLATE, {"do_lower_case": True, "tokenizer_args": {"padding_side": "left"}}),
        ({"query_prefix": "##s ", "attend_to_mask_tokens": True}, {}),  # an early PyLate
        ({"model_type": "ColBERT"}, {}),
    ],
    ids=str,
)
def test_colbert_as_pylate_saves_it(pylate, settings, tmp_path):
    write_model(tmp_path / "old", prompts=pylate, max_seq_length=40, **settings)
    model, _ = assert_same_arrays(tmp_path / "old", TEXTS, TASKS, library.MultiVectorEncoder)
    if pylate is PYLATE:
        model.save(str(tmp_path / "new"), create_model_card=False)
        assert_same_arrays(tmp_path / "new", TEXTS, TASKS, library.MultiVectorEncoder)


@pytest.mark.parametrize(
    "metadata",
    [None, {"query_token_id": "[unused7]", "query_maxlen": 12, "doc_maxlen": 20}],
)
def test_colbert_as_stanford_saves_it(metadata, tmp_path):
    for file in model_folder("google-bert/bert-base-uncased").glob("tokenizer*.json"):
        shutil.copyfile(file, tmp_path / file.name)
    write_documents(tmp_path, config={"model_type": "bert", "architectures": ["HF_ColBERT"]})
    safetensors.save_file({"linear.weight": np.ones((2, 2), "f4")}, tmp_path / "model.safetensors")
    if metadata:
        (tmp_path / "artifact.metadata").write_text(json.dumps(metadata))
    assert_same_model(tmp_path, TEXTS, TASKS, library.MultiVectorEncoder)


@pytest.mark.parametrize(
    "settings",
    [
        {"query_length": 9, "document_length": 60},
        {"query_expansion": {"strategy": "min", "length": 30}},
        {"query_expansion": {"strategy": "min", "length": 30}, "query_length": 33},
        {"query_expansion": {"strategy": "fixed", "length": 12, "token": "a", "attend": True}},
        {"query_expansion": {"strategy": "min", "length": 30}, **NO_MASK},
        {"processing_kwargs": {"text": {"max_length": 11}}, "query_length": 9},
        {"processing_kwargs": {"text": {"max_length": 11}, "common": {"max_length": 13}}},
        {"processing_kwargs": {"text": {"padding": "max_length", "padding_side": "left"}}},
        {"processing_kwargs": {"text": {"pad_to_multiple_of": 8, "return_token_type_ids": False}}},
        {"processing_kwargs": {"common": {"truncation": False, "add_special_tokens": False}}},
    ],
    ids=str,
)
def test_lengths_and_arguments_by_task(settings, tmp_path):
    assert_same_arrays(write_model(tmp_path, max_seq_length=40, **settings), TEXTS, TASKS)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"form": "structured", "query_length": 25},
        {"form": None, "do_lower_case": True, "name": "embedding-bpe"},
        {"form": None, "config": {"model_type": "gpt_oss"}},
        {"tokenizer_args": {"truncation_side": "left", "padding_side": "left"}},
        {"max_seq_length": 3},
        {"processing_kwargs": {"chat_template": {"add_generation_prompt": True, "task": "fixed"}}},
        {"processing_kwargs": {"chat_template": {"restore_suffix": False, "max_length": 30}}},
        {"processing_kwargs": {"text": {"pad_to_multiple_of": 8}, "common": {"max_length": 32}}},
        {"processing_kwargs": {"text": {"truncation": False}}},
        {"transformer_task": "text-generation"},
    ],
    ids=str,
)
def test_texts_and_pairs_through_a_chat_template(settings, tmp_path):
    assert_same_arrays(write_chat_model(tmp_path, **settings), [*TEXTS, *PAIRS[3:5]], TASKS)


def test_a_chat_model_without_modules(tmp_path):
    config = {"model_type": "llama", "max_position_embeddings": 40}
    (write_model(tmp_path, "chat-bpe", config=config) / "modules.json").unlink()
    stated = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    write_documents(tmp_path, tokenizer_config=stated | {"pad_token": stated["eos_token"]})
    assert_same_model(tmp_path, TEXTS, TASKS)


def test_a_language_model_as_a_reranker(tmp_path):
    config = {"max_position_embeddings": 60, "architectures": ["BertForCausalLM"]}
    (write_chat_model(tmp_path, config=config) / "modules.json").unlink()
    assert_same_model(tmp_path, PAIRS, kind=library.CrossEncoder)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"default_route": "document"},
        {"allow_empty_key": False},
        {"route_mappings": {"('code', None)": "query", "('query', 'text')": "other"}},
        {"route_mappings": {"(None, 'text')": "document", "(None, 'image')": "other"}},
        {"route_mappings": {"(None, None)": "other", "('query', None)": "query"}},
    ],
    ids=str,
)
def test_each_task_takes_its_route(parameters, tmp_path):
    write_router(tmp_path, ("query", "document", "other"), **parameters)
    model, inputs = load(tmp_path).eval(), EmbeddingInputs.from_pretrained(tmp_path)
    for task in (*TASKS, "other", "code"):
        try:
            features = model.preprocess(TEXTS, task=task)
        except ValueError:
            with pytest.raises(ValueError, match=r"no (default )?route"):
                inputs.for_task(task) if task else inputs(TEXTS)
        else:
            assert_same((inputs.for_task(task) if task else inputs)(TEXTS, prompt=""), features)


def test_a_router_with_static_queries(tmp_path):
    sparse = pytest.importorskip("sentence_transformers.sparse_encoder.modules")
    documents = load(write_model(tmp_path / "documents", max_seq_length=20))[0]
    static = modules.StaticEmbedding(their_tokenizer("unigram"), embedding_dim=2)
    for number, queries in enumerate([static, sparse.SparseStaticEmbedding(their_tokenizer())]):
        router = modules.Router.for_query_document([queries], [documents])
        assert_same_arrays(saved(tmp_path / str(number), router), TEXTS, TASKS)


@pytest.mark.parametrize("kind", ["cased", "lower", "tokenizer", "counts", "presence"])
def test_models_of_whole_words(kind, tmp_path):
    words = pytest.importorskip("sentence_transformers.sentence_transformer.modules.tokenizer")
    vocab = ["PADDING", "the", "The", "light", "lamp", "keeper's", "[SEP]", "οδος", "", "Light."]
    if kind in ("counts", "presence"):
        module = modules.BoW(vocab, {"light": 0.1, "the": 3}, 0.7, kind == "counts")
    else:
        listed = words.WhitespaceTokenizer(vocab, ["the"], do_lower_case=kind == "lower")
        tokenizer = their_tokenizer() if kind == "tokenizer" else listed
        module = modules.WordEmbeddings(tokenizer, np.ones((9, 2), "f4"), max_seq_length=50)
    assert_same_arrays(saved(tmp_path, module), ["", *TEXTS, "(Lamp) -- THE, Light."])
