"""`save_pretrained` and `isotok convert` give folders that load with the same arrays."""

import json
import pickle
import shutil

import pytest
from support.data import FIXTURES, model_folder
from support.embedding_models import KINDS, truncation, write_documents, write_model, write_modules
from support.folders import snapshot

from isotok import EmbeddingInputs, SpecError, Tokenizer
from isotok.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:this model's prompt 'document' is empty")

TEXTS = [[" The Light ", "the lamp " * 300], [("A lamp", "the ferry " * 30), ("a", "b")]]


def arrays(inputs):
    """Of every call, or its error."""
    found = []
    for name in (None, *inputs.prompts):
        for texts in TEXTS:
            try:
                found.append({key: array.tolist() for key, array in inputs(texts, name).items()})
            except (TypeError, ValueError) as error:
                found.append(str(error))
    assert any(isinstance(each, dict) for each in found)
    return found


def loaded(folder, **arguments):
    return arrays(EmbeddingInputs.from_pretrained(folder, **arguments))


def convert(model, out, *flags):
    return main(["convert", str(model), "--out", str(out), *flags])


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_needs_nothing_of_its_source(tmp_path, kind):
    inputs = EmbeddingInputs.from_pretrained(KINDS[kind](tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    paths = pickle.loads(pickle.dumps(inputs)).save_pretrained(tmp_path / "out")
    assert {*paths} == {str(path) for path in (tmp_path / "out").rglob("*") if path.is_file()}
    assert loaded(tmp_path / "out") == arrays(inputs)


@pytest.mark.parametrize("kind", KINDS)
def test_a_converted_model_keeps_its_settings(tmp_path, kind):
    model = KINDS[kind](tmp_path / "model")
    if not (model / "tokenizer.json").exists():
        shutil.copy(FIXTURES / "wordpiece" / "tokenizer.json", model)
    assert convert(model, tmp_path / "out") == convert(tmp_path / "out", tmp_path / "again") == 0
    EmbeddingInputs.from_pretrained(tmp_path / "again").save_pretrained(tmp_path / "saved")
    assert loaded(tmp_path / "out") == loaded(tmp_path / "saved") == loaded(model)
    assert Tokenizer.from_pretrained(tmp_path / "out")(TEXTS[0]) == (
        Tokenizer.from_pretrained(model)(TEXTS[0])
    )


def test_minilm_keeps_its_limit(tmp_path):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model_folder(name)  # skips without the hub
    assert convert(name, tmp_path) == 0
    assert EmbeddingInputs.from_pretrained(tmp_path).max_length == 256
    assert json.loads((tmp_path / "sentence_bert_config.json").read_text())["max_seq_length"] == 256


@pytest.mark.parametrize(
    "arguments", [{"max_length": 20}, {"sequence_length": [32, 20]}, {"strip": True}]
)
def test_the_callers_arguments_come_along(tmp_path, arguments):
    model = write_model(tmp_path / "model", "chat-bpe", tokenizer_args={"pad_token": "a"})
    EmbeddingInputs.from_pretrained(model, **arguments).save_pretrained(tmp_path / "out")
    assert loaded(tmp_path / "out") == loaded(model, **arguments) != loaded(model)
    assert EmbeddingInputs.from_pretrained(tmp_path / "out", max_length=15).max_length == 15


def test_the_task_and_the_subfolder(tmp_path):
    KINDS["router"](tmp_path / "repository" / "inner")
    inputs = EmbeddingInputs.from_pretrained(tmp_path / "repository", subfolder="./inner")
    inputs.for_task("document").save_pretrained(tmp_path / "out")
    assert loaded(tmp_path / "out") == arrays(inputs.for_task("document")) != arrays(inputs)


def test_a_model_takes_the_place_of_one_that_isotok_wrote(tmp_path):
    out = tmp_path / "out"
    for number, kind in enumerate(["colbert", "bare", "static", "lower case"]):
        model = KINDS[kind](tmp_path / str(number))
        EmbeddingInputs.from_pretrained(model, strip=True).save_pretrained(out)
        assert loaded(out) == loaded(model, strip=True)
    plain = FIXTURES / "wordpiece" / "tokenizer.json"
    assert (convert(plain, out), convert(plain, out, "--force")) == (2, 0)
    assert not (out / "modules.json").exists() and not (out / "isotok_embedding.json").exists()


def test_the_files_of_another_model_are_not_lost(tmp_path):
    bare, other = KINDS["bare"](tmp_path / "bare"), write_model(tmp_path / "b", max_seq_length=9)
    before = snapshot(other)
    with pytest.raises(FileExistsError, match=r"modules\.json would pass for this model's"):
        EmbeddingInputs.from_pretrained(bare).save_pretrained(other)
    assert snapshot(other) == before
    assert convert(bare, other, "--force") == 0
    assert EmbeddingInputs.from_pretrained(other).max_length == 9
    model = write_model(tmp_path / "c", config={"max_position_embeddings": 19})
    assert convert(model, other, "--force") == 0
    assert EmbeddingInputs.from_pretrained(other).max_length == 19
    assert snapshot(other)["config.json"] == before["config.json"]


def test_converting_does_not_settle_a_disputed_limit(tmp_path):
    model, out = KINDS["bare"](tmp_path / "model"), tmp_path / "out"
    document = json.loads((model / "tokenizer.json").read_bytes())
    write_documents(model, tokenizer=document | {"truncation": truncation(7)})
    assert convert(model, out) == 0
    with pytest.raises(SpecError, match="found 7, but the other files give 19"):
        EmbeddingInputs.from_pretrained(out)
    assert loaded(out, max_length=12) == loaded(model, max_length=12)


def test_converting_passes_a_refusal_on(tmp_path):
    model = write_modules(write_model(tmp_path / "model"), "Unknown")
    assert convert(model, tmp_path / "out") == 0
    with pytest.raises(SpecError, match=r"converted from is refused.*modules\.json /0/type"):
        EmbeddingInputs.from_pretrained(tmp_path / "out")
