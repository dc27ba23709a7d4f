"""Static models, ColBERT, routers and chats, where `EmbeddingInputs` goes beyond the library."""

import json
import pickle

import numpy as np
import pytest
from support.embedding_models import (
    PYLATE,
    truncation,
    write_adapter,
    write_bare_model,
    write_chat_model,
    write_documents,
    write_model,
    write_modules,
    write_router,
    write_static_model,
)
from support.fixtures import theirs

from isotok import EmbeddingInputs, SpecError
from isotok.cli import main

TEXTS = ["the light " * count for count in (3, 40, 0, 9, 1, 30, 5)]
KINDS = {
    "static": lambda folder: write_static_model(folder, truncation=truncation(24)),
    "colbert": lambda folder: write_model(folder, prompts=PYLATE),
    "router": write_router,
    "chat": lambda folder: write_chat_model(folder, prompts={"prompts": {"document": "a"}}),
    "bare": lambda folder: write_model(
        folder, max_seq_length=20, processing_kwargs={"text": {"add_special_tokens": False}}
    ),
}

pytestmark = pytest.mark.filterwarnings("ignore:this model's prompt 'document' is empty")


def rows(batch):
    if "offsets" in batch:
        return [row.tolist() for row in np.split(batch["input_ids"], batch["offsets"][1:])]
    masks = batch["attention_mask"] == 1
    return [ids[mask].tolist() for ids, mask in zip(batch["input_ids"], masks, strict=True)]


@pytest.fixture(params=KINDS)
def folder(request, tmp_path):
    return KINDS[request.param](tmp_path)


def test_chunks_are_the_rows_of_the_model(folder, engine, capsys):
    inputs = pickle.loads(pickle.dumps(EmbeddingInputs.from_pretrained(folder, engine=engine)))
    chunks = inputs.chunk(TEXTS[1], prompt_name="document")
    batch = inputs([chunk.text for chunk in chunks], "document")
    assert rows(batch) == [chunk.input_ids for chunk in chunks] and batch.truncated == 0
    assert len(chunks[0].input_ids) > inputs.for_task("document").max_length - 4

    (file := folder / "a.txt").write_text(TEXTS[1])
    assert main(["chunk", str(folder), str(file), "--prompt-name", "document", "--json"]) == 0
    assert [row["input_ids"] for row in json.loads(capsys.readouterr().out)] == rows(batch)


@pytest.mark.parametrize("name", ["query", "document"])
def test_batches_keep_the_budget_and_lead_back(folder, name):
    inputs = EmbeddingInputs.from_pretrained(folder)
    whole, found = inputs(TEXTS, name), {}
    batches = list(inputs.batches(TEXTS, 50, name))
    for batch in batches:
        assert batch["input_ids"].size <= 50
        found |= zip(batch.indices, rows(batch), strict=True)
    assert found == dict(enumerate(rows(whole)))
    assert sum(batch.truncated for batch in batches) == whole.truncated >= 2
    assert list(inputs.batches([])) == [] and inputs([], name)["input_ids"].size == 0
    with pytest.raises(ValueError, match="alone takes"):
        inputs.batches(TEXTS, 5, name)


def test_the_callers_limit_holds_for_documents(folder):
    inputs = EmbeddingInputs.from_pretrained(folder, max_length=18)
    assert max(map(len, rows(inputs(TEXTS, "document")))) == inputs.max_length == 18


def test_a_static_model_has_no_template_limit_pairs_or_widths(tmp_path):
    inputs = EmbeddingInputs.from_pretrained(write_static_model(tmp_path))
    expected = theirs("wordpiece")(TEXTS, add_special_tokens=False).input_ids
    assert rows(inputs(TEXTS)) == inputs.tokenizer(TEXTS).input_ids == expected
    assert inputs.max_length is None
    with pytest.raises(TypeError, match="text 1: found a pair"):
        inputs(["a", ("a", "b")])
    with pytest.raises(ValueError, match="no sequence_length"):
        inputs(TEXTS, sequence_length=8)


def test_model2vec_needs_no_list_of_modules(tmp_path):
    (write_static_model(tmp_path, truncation=truncation(4)) / "modules.json").unlink()
    assert EmbeddingInputs.from_pretrained(tmp_path)(TEXTS[:3])["offsets"].tolist() == [0, 4, 8]


def test_a_task_has_its_limit_and_prompt(tmp_path):
    inputs = EmbeddingInputs.from_pretrained(write_model(tmp_path, prompts=PYLATE))
    queries, documents = inputs.for_task("query"), inputs.for_task("document")
    assert (queries.max_length, documents.max_length) == (16, 24)
    assert queries("a")["input_ids"].tolist() == inputs("a", "query")["input_ids"].tolist()


def test_padding_to_a_static_shape_is_no_expansion(tmp_path):
    inputs = EmbeddingInputs.from_pretrained(write_model(tmp_path, prompts=PYLATE))
    batch, tok = inputs("a", "query", sequence_length=20), theirs("wordpiece")
    assert batch["input_ids"][0, 4:].tolist() == [tok.mask_token_id] * 12 + [tok.pad_token_id] * 4
    assert batch.query_expansion_positions.tolist() == [[False] * 4 + [True] * 12 + [False] * 4]
    with pytest.raises(ValueError, match="allows 8 ids, but this model pads to 16"):
        inputs("a", "query", sequence_length=8)


def test_a_prompts_name_needs_no_route(tmp_path):
    inputs = EmbeddingInputs.from_pretrained(write_router(tmp_path, ("short", "long")))
    assert inputs(TEXTS, "query")["input_ids"].shape[1] == 10
    assert inputs.for_task("long")(TEXTS, "query")["input_ids"].shape[1] == 20
    with pytest.raises(ValueError, match="task 'query'; use for_task with one of 'short', 'long'"):
        inputs.for_task("query")


def test_only_the_routes_of_text_must_be_known(tmp_path):
    config = json.loads(
        (write_router(tmp_path, ("text", "image")) / "router_config.json").read_text()
    )
    config["types"]["image_0"] = "custom.Vision"
    assert (
        EmbeddingInputs.from_pretrained(write_documents(tmp_path, router_config=config)).max_length
        == 10
    )
    config["types"]["text_0"] = "custom.Text"
    with pytest.raises(SpecError, match=r"router_config\.json.*/types/text_0"):
        EmbeddingInputs.from_pretrained(write_documents(tmp_path, router_config=config))


def test_a_router_that_leads_to_itself_or_has_no_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"router_config\.json is missing"):
        EmbeddingInputs.from_pretrained(write_modules(tmp_path, "Router"))
    config = {"types": {".": "sentence_transformers.Router"}, "structure": {"a": ["."], "b": ["."]}}
    write_documents(tmp_path, router_config=config | {"parameters": {}})
    with pytest.raises(SpecError, match="nested"):
        EmbeddingInputs.from_pretrained(tmp_path)


def test_literal_text_in_a_chat_template(tmp_path):
    inputs, sep = (
        EmbeddingInputs.from_pretrained(write_chat_model(tmp_path)),
        theirs("wordpiece").sep_token_id,
    )
    assert rows(inputs("a [SEP] b"))[0].count(sep) == 2
    assert rows(inputs("a [SEP] b", literal=True))[0].count(sep) == 1


def test_a_chat_template_that_would_lose_half_of_a_pair(tmp_path):
    inputs = EmbeddingInputs.from_pretrained(
        write_chat_model(tmp_path, template="{{ messages[0].content }}")
    )
    with pytest.raises(ValueError, match="cannot take pairs"):
        inputs([("a", "b")])


def test_a_chat_template_that_fills_the_budget(tmp_path):
    with pytest.raises(ValueError, match="no room for text"):
        EmbeddingInputs.from_pretrained(write_chat_model(tmp_path)).chunk("a", 3)


def test_messages_for_a_processor_of_images_are_refused(tmp_path):
    with pytest.raises(SpecError, match=r"/model_type: .* processor"):
        EmbeddingInputs.from_pretrained(write_chat_model(tmp_path, config={"model_type": "llava"}))


def test_an_adapter_has_the_positions_of_its_base(tmp_path):
    assert EmbeddingInputs.from_pretrained(write_adapter(tmp_path)).max_length == 19


def test_a_causal_reranker_ends_on_its_text_at_any_width(tmp_path):
    folder = write_bare_model(tmp_path, architectures=["LlamaForCausalLM"])
    batch = EmbeddingInputs.from_pretrained(folder)([("a", "b")], sequence_length=8)
    assert batch["attention_mask"].tolist() == [[0, 0, 0, 1, 1, 1, 1, 1]]
