"""What `EmbeddingInputs` adds to `sentence-transformers`; tests/integration compares the two."""

import json
import pickle

import numpy as np
import pytest
from support.data import model_folder
from support.embedding_models import write_model
from support.fixtures import described, theirs
from support.ports import port

from isotok import EmbeddingInputs, SpecError

TEXTS = ["the light " * count for count in (3, 40, 0, 9, 1, 30, 5)]
PAIRS = [(text, "the keeper " * 4) for text in TEXTS]


@pytest.fixture
def folder(tmp_path):
    return write_model(tmp_path, max_seq_length=32)


def expected(texts, max_length=32, padding=True):
    options = {"truncation": True, "max_length": max_length, "return_tensors": "np"}
    return described(theirs("wordpiece")(texts, padding=padding, **options))


def test_the_limit_of_a_hub_model_is_the_right_one_of_its_three():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model_folder(name)
    assert EmbeddingInputs.from_pretrained(name)(["light " * 600])["input_ids"].shape == (1, 256)


@pytest.mark.parametrize("texts", [TEXTS, PAIRS, [TEXTS[0], PAIRS[1]]])
def test_a_batch_is_padded_and_says_how_many_texts_were_cut(folder, engine, texts):
    batch = EmbeddingInputs.from_pretrained(folder, engine=engine)(iter(texts))
    assert described(batch) == expected(texts)
    assert batch.truncated == sum(len(ids) > 32 for ids in theirs("wordpiece")(texts).input_ids) > 0


def test_one_text_and_none(folder, engine):
    inputs = pickle.loads(pickle.dumps(EmbeddingInputs.from_pretrained(folder, engine=engine)))
    assert described(inputs("light", "query")) == expected(["Query: light"])
    assert inputs([])["input_ids"].shape == (0, 0)
    assert list(inputs.batches([])) == []


@pytest.mark.parametrize(
    ("allowed", "text", "width"),
    [(16, "a", 16), (16, TEXTS[1], 16), ([16, 4, 8], "a a", 4), ([16, 4, 8], "a a a", 8)],
)
def test_static_shapes(folder, allowed, text, width):
    at_load = EmbeddingInputs.from_pretrained(folder, sequence_length=allowed)([text])
    at_call = EmbeddingInputs.from_pretrained(folder)([text], sequence_length=allowed)
    assert described(at_load) == described(at_call) == expected([text], width, "max_length")


def test_a_width_past_the_limit_is_padding(folder):
    mask = EmbeddingInputs.from_pretrained(folder, sequence_length=40)([TEXTS[1]])["attention_mask"]
    assert mask.tolist() == [[1] * 32 + [0] * 8]


@pytest.mark.parametrize("texts", [TEXTS, PAIRS])
@pytest.mark.parametrize("allowed", [None, [8, 24, 32]])
def test_sorted_batches_keep_the_budget_and_lead_back(folder, engine, texts, allowed):
    inputs = EmbeddingInputs.from_pretrained(folder, sequence_length=allowed, engine=engine)
    batches = list(inputs.batches(texts, 70))
    assert sorted(index for batch in batches for index in batch.indices) == [*range(len(texts))]
    sizes = np.concatenate([batch["attention_mask"].sum(axis=1) for batch in batches]).tolist()
    assert sizes == sorted(sizes, reverse=True)
    assert sum(batch.truncated for batch in batches) == inputs(texts).truncated
    for batch in batches:
        rows, width = batch["input_ids"].shape
        assert rows * width <= 70 and (batch is batches[-1] or (rows + 1) * width > 70)
        assert allowed is None or width in allowed
        assert described(batch) == expected([texts[i] for i in batch.indices], width, "max_length")


def test_a_text_past_the_default_budget_gets_a_batch_of_its_own(tmp_path):
    inputs = EmbeddingInputs.from_pretrained(write_model(tmp_path, max_seq_length=9000))
    batches = inputs.batches(["a", "a " * 9000, "a"])
    assert [batch["input_ids"].shape for batch in batches] == [(1, 9000), (2, 3)]


def test_as_written(tmp_path):
    folder, text = write_model(tmp_path, "byte-fallback"), " the<s> lamp"
    inputs = EmbeddingInputs.from_pretrained(folder, as_written=True)
    ids = inputs.tokenizer.encode(text)
    assert ids == port("byte-fallback")(text) != theirs("byte-fallback").encode(text)


def test_literal_does_not_spoil_a_prompt_of_the_model(tmp_path):
    folder = write_model(tmp_path, prompts={"prompts": {"query": "[MASK] ", "document": "a "}})
    inputs = EmbeddingInputs.from_pretrained(folder)
    assert described(inputs("light", "document", literal=True)) == expected(["a light"])
    with pytest.raises(ValueError, match="'query' holds a control token"):
        inputs("light", "query", literal=True)


def test_an_empty_document_prompt_beside_one_for_passages_is_pointed_out(folder):
    with pytest.warns(UserWarning, match="did you mean 'passage'"):
        batch = EmbeddingInputs.from_pretrained(folder)("light", "document")
    assert described(batch) == expected(["light"])


def test_each_batch_says_how_many_ids_the_prompt_takes(folder):
    inputs, ids = EmbeddingInputs.from_pretrained(folder), theirs("wordpiece").encode("Query: ")
    assert {batch.prompt_length for batch in inputs.batches(TEXTS, 70, "query")} == {len(ids) - 1}
    assert inputs(TEXTS).prompt_length == 0


def test_chunks_reach_the_model_uncut(folder):
    inputs = EmbeddingInputs.from_pretrained(folder)
    chunks = inputs.chunk(TEXTS[1], 999, prompt_name="passage")
    batch = inputs([chunk.text for chunk in chunks], "passage")
    assert len(chunks) > 1 and batch.truncated == 0
    rows = zip(batch["input_ids"], batch["attention_mask"], strict=True)
    assert [ids[mask == 1].tolist() for ids, mask in rows] == [chunk.input_ids for chunk in chunks]


def test_stripping_and_literal(tmp_path):
    inputs = EmbeddingInputs.from_pretrained(write_model(tmp_path, "embedding-bpe"), strip=True)
    ids = theirs("embedding-bpe").encode("a [MASK]", split_special_tokens=True)
    assert inputs([" a [MASK]\n"], literal=True)["input_ids"].tolist() == [ids]


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda inputs: inputs(["a"], "doc"), ValueError, "'doc', but this model has 'query'"),
        (lambda inputs: inputs(["a"], "query", prompt="b"), ValueError, "not both"),
        (lambda inputs: inputs(["a", None]), TypeError, "text 1: .* found NoneType"),
        (lambda inputs: inputs({"text": ["a"]}), TypeError, "list of texts; found dict"),
        (lambda inputs: inputs.chunk("a", "9"), TypeError, "max_tokens is '9'"),
        (lambda inputs: inputs(["a"], sequence_length=2), ValueError, "no room for text"),
        (lambda inputs: inputs(["a"], sequence_length=[]), ValueError, "empty list"),
        (lambda inputs: inputs.batches(TEXTS, 31), ValueError, "text 1 alone takes 32"),
    ],
)
def test_bad_arguments_are_named(folder, use, error, message):
    with pytest.raises(error, match=message):
        use(EmbeddingInputs.from_pretrained(folder))


@pytest.mark.parametrize(
    ("file", "document", "pointer"),
    [
        ("modules", [{"path": "", "type": "custom_st.Transformer"}], "/0/type"),
        ("modules", [{"path": "../a", "type": "sentence_transformers.Transformer"}], "/0/path"),
        ("sentence_bert_config", {"max_seq_length": "256"}, "/max_seq_length"),
        ("sentence_bert_config", {"query_length": 0}, "/query_length"),
        ("sentence_bert_config", {"modality_config": {"image": {}}}, "/modality_config"),
        (
            "sentence_bert_config",
            {"tokenizer_args": {"padding_side": 1}},
            "/tokenizer_args/padding_side",
        ),
        ("sentence_bert_config", {"tokenizer_args": {"a_token": "a"}}, "/tokenizer_args/a_token"),
        (
            "sentence_bert_config",
            {"processing_kwargs": {"text": {"stride": 1}}},
            "/processing_kwargs/text/stride",
        ),
        (
            "sentence_bert_config",
            {"query_expansion": {"strategy": "min", "length": 9, "token": "?!"}},
            "/query_expansion/token",
        ),
        (
            "sentence_bert_config",
            {"query_expansion": {"strategy": "min", "length": 9}, "query_length": 8},
            "/query_length",
        ),
        ("config_sentence_transformers", {"default_prompt_name": "a"}, "/default_prompt_name"),
        ("config_sentence_transformers", {"prompts": {"query": 1}}, "/prompts/query"),
    ],
)
def test_what_cannot_be_reproduced_is_refused(folder, file, document, pointer):
    (folder / f"{file}.json").write_text(json.dumps(document))
    with pytest.raises(SpecError) as caught:
        EmbeddingInputs.from_pretrained(folder)
    assert (caught.value.file, caught.value.pointer) == (str(folder / f"{file}.json"), pointer)


def test_a_config_saved_on_windows(folder):
    (folder / "sentence_bert_config.json").write_bytes(b'\xef\xbb\xbf{\r\n"max_seq_length": 9}\r\n')
    assert EmbeddingInputs.from_pretrained(folder).max_length == 9


def test_an_export_that_lost_its_limit_asks_for_it():
    folder = model_folder("Xenova/all-MiniLM-L6-v2")
    with pytest.raises(SpecError, match=r"found 128, but the other files give 512.*max_length="):
        EmbeddingInputs.from_pretrained(folder)
    assert EmbeddingInputs.from_pretrained(folder, max_length=256).max_length == 256


@pytest.mark.parametrize(
    ("stored", "options", "limit"),
    [
        (None, {}, 30),
        (30, {}, 30),
        (16, {}, None),
        (50, {}, None),
        (16, {"max_length": 20}, 20),
        (16, {"sequence_length": [8, 16]}, 16),  # whichever limit is true, the rows are the same
        (16, {"sequence_length": 17}, None),
    ],
)
def test_a_stored_truncation_counts_only_without_settings(tmp_path, stored, options, limit):
    folder = write_model(tmp_path, config={"max_position_embeddings": 30})
    document = json.loads((folder / "tokenizer.json").read_bytes())
    truncation = stored and {"max_length": stored, "strategy": "LongestFirst", "stride": 0}
    (folder / "tokenizer.json").write_text(json.dumps(document | {"truncation": truncation}))
    assert EmbeddingInputs.from_pretrained(folder).max_length == 30
    (folder / "modules.json").unlink()
    if limit:
        assert EmbeddingInputs.from_pretrained(folder, **options).max_length == limit
    else:
        with pytest.raises(SpecError, match=f"/truncation/max_length: found {stored}, .* give 30"):
            EmbeddingInputs.from_pretrained(folder, **options)
