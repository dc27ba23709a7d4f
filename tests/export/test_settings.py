"""What a model's files leave open, and the flags of `isotok export` that state it."""

import json
import shutil

import pytest
from support import embedding_models as models
from support.data import FIXTURES, model_folder
from support.exports import Failure, export

from isotok import EmbeddingInputs, Tokenizer
from isotok.cli import main

pytest.importorskip("isotok._kernel")

LONG = "the light " * 40


@pytest.fixture
def disputed(tmp_path):
    """As the ONNX copies of a model are: tokenizer.json cuts at 12, and the config says 19."""
    folder = models.write_bare_model(tmp_path / "model")
    document = json.loads((folder / "tokenizer.json").read_bytes())
    return models.write_documents(
        folder, tokenizer=document | {"truncation": models.truncation(12)}
    )


def row_of(inputs, text, *arguments, **options):
    return inputs([text], *arguments, **options)["input_ids"][0].tolist()


def test_a_limit_in_doubt_is_said_and_the_app_can_give_it(runtime, disputed, tmp_path, capsys):
    tok = runtime.open(export(disputed, tmp_path / "out", "c") / "model.isotok")
    assert "--max-length" in capsys.readouterr().err
    assert tok.setting("embedding_max_length") is None
    for options in ({}, {"padLength": 13}):
        with pytest.raises(Failure, match="export the model with --max-length"):
            tok.encode(LONG, {"embedding": True, **options})
    for key, limit in [("maxLength", 9), ("maxLength", 30), ("padLength", 12)]:
        inputs = EmbeddingInputs.from_pretrained(disputed, max_length=limit)
        assert tok.encode(LONG, {"embedding": True, key: limit}) == row_of(inputs, LONG)


def test_the_flags_state_a_limit_and_prompts(runtime, disputed, tmp_path, capsys):
    flags = ["--max-length", "15", "--prompt", "query=query: ", "--prompt", "sum=a = b é"]
    tok = runtime.open(export(disputed, tmp_path / "out", "c", *flags) / "model.isotok")
    assert capsys.readouterr().err == ""
    assert tok.setting("embedding_max_length") == 15
    inputs = EmbeddingInputs.from_pretrained(disputed, max_length=15)
    for name, prompt in {"query": "query: ", "sum": "a = b é", "document": ""}.items():
        assert tok.prompts()[name] == prompt
        assert tok.encode(LONG, {"promptName": name}) == row_of(inputs, LONG, prompt=prompt)


def test_the_flags_serve_a_single_file(runtime, model_of):
    file = FIXTURES / "wordpiece" / "tokenizer.json"
    tok = runtime.open(model_of(file, "--max-length", "9", "--prompt", "query=a "))
    expected = Tokenizer.from_file(file).encode(f"a {LONG}", truncation=True, max_length=9)
    assert tok.encode(LONG, {"promptName": "query"}) == expected


def test_a_prompt_keeps_the_mark_of_colbert(runtime, model_of, tmp_path):
    tok = runtime.open(model_of(models.KINDS["colbert"](tmp_path), "--prompt", "query=the "))
    expected = row_of(EmbeddingInputs.from_pretrained(tmp_path), "the lamp", "query")
    assert tok.encode("lamp", {"promptName": "query"}) == expected


def test_a_missing_limit_is_said(tmp_path, capsys):
    folder = shutil.copytree(FIXTURES / "wordpiece", tmp_path / "model")
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    models.write_documents(folder, tokenizer_config=config | {"model_max_length": 10**30})
    export(folder, tmp_path / "out", "c")
    assert "states no limit" in capsys.readouterr().err


def test_a_chat_model_is_exported_for_its_tokenizer(runtime, tmp_path, capsys):
    folder = models.write_bare_model(tmp_path / "model", "{{ messages[0].content | trim }}")
    tok = runtime.open(export(folder, tmp_path / "out", "c") / "model.isotok")
    assert "refuses calls for embedding" in capsys.readouterr().err
    assert tok.encode(LONG) == Tokenizer.from_pretrained(folder).encode(LONG)
    with pytest.raises(Failure, match="an export cannot make this input"):
        tok.encode(LONG, {"embedding": True})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-length", "2"], "no room"),
        (["--max-length", str(2**32)], "must be less than"),
        (["--prompt", "a=1", "--prompt", "a=2"], "same name twice"),
        (["--prompt", "a=1", "--no-embedding"], "no use for"),
    ],
)
def test_flags_that_cannot_hold_are_refused(flags, message, tmp_path, capsys):
    command = ["export", str(FIXTURES / "wordpiece"), "--target", "c", "--out", str(tmp_path)]
    assert main([*command, *flags]) == 2
    assert message in capsys.readouterr().err


def test_a_tokenizer_says_which_model_it_is(runtime, model_of):
    folder = FIXTURES / "wordpiece"
    for model, flags, name in [
        (folder, (), "wordpiece"),
        (folder / "tokenizer.json", (), "wordpiece"),
        (folder, ("--name", "灯台 2"), "灯台 2"),
    ]:
        file = model_of(model, *flags)
        assert (runtime.open(file).name(), runtime.open(file).revision()) == (name, None)
        assert bytes(FIXTURES) not in file.read_bytes()


def test_a_hub_model_has_its_name_and_commit(runtime, model_of):
    name = "Xenova/all-MiniLM-L6-v2"
    commit, tok = model_folder(name).name, runtime.open(model_of(name))
    assert (tok.name(), tok.revision()) == (name, commit)
    inputs = EmbeddingInputs.from_pretrained(name, max_length=256)
    assert tok.encode(LONG * 9, {"embedding": True, "maxLength": 256}) == row_of(inputs, LONG * 9)
