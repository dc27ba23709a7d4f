"""What the summary and the manifest say of the ids."""

import json
import shutil

import pytest
from support.corpus import MODEL, corpus, ids_in, ids_of, json_lines, manifest_in, save
from support.fixtures import theirs

DOCUMENTS = ["<|end|>" * count for count in range(100, 0, -1)]
SPREAD = {"min": 1, "median": 50, "p90": 90, "p99": 99, "max": 100}


@pytest.fixture
def file(tmp_path):
    return save(tmp_path / "a.jsonl", json_lines(DOCUMENTS))


@pytest.mark.parametrize(
    ("flags", "token"), [(["--eos"], "<|end|>"), (["--eos-token", "<|turn|>"], "<|turn|>")]
)
def test_the_end_token_is_named(flags, token, file, tmp_path):
    out, id = tmp_path / "out", theirs("chat-bpe").convert_tokens_to_ids(token)
    assert f"ids: int32, {token} ({id}) appended" in corpus(out, file, *flags).output
    assert ids_in(out) == [[*ids, id] for ids in ids_of(DOCUMENTS)]
    assert manifest_in(out)["ids"]["end_token"] == {"token": token, "id": id}
    assert corpus(out, file, "--eos-token", token).status == 0
    assert "eos_token was" in corpus(out, file, "--eos-token", "<|user|>").errors


def test_a_tokenizer_that_names_no_end_token_lists_its_special_ones(file, tmp_path):
    out, bare = tmp_path / "out", MODEL / "tokenizer.json"
    errors = corpus(out, file, "--eos", model=bare).errors
    assert "--eos-token TOKEN (its special tokens are '<|turn|>', '<|end|>'" in errors
    assert "no token of this" in corpus(out, file, "--eos-token", "<|edn|>", model=bare).errors
    assert corpus(out, file, "--eos-token", "<|end|>", model=bare).status == 0


@pytest.mark.parametrize(("format", "type"), [("parquet", "int32"), ("megatron", "uint16")])
def test_lengths_also_of_shards_whose_receipts_lack_them(format, type, file, tmp_path):
    out, flags = tmp_path / "out", ("--format", format, "--shard-size", "9K", "--json")
    summary = json.loads(corpus(out, file, *flags).output)
    assert (summary["lengths"], summary["id_type"], summary["rebuilt"]) == (SPREAD, type, None)
    for path in out.glob(".isotok/*-*.receipt"):
        receipt = json.loads(path.read_bytes())
        del receipt["lengths"]
        path.write_text(json.dumps(receipt))
    assert json.loads(corpus(out, file, *flags).output) == summary
    assert manifest_in(out)["lengths"] == SPREAD


def test_a_class_that_rebuilds_the_pipeline_is_named(file, tmp_path):
    model = shutil.copytree(MODEL, tmp_path / "model")
    (model / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer"}')
    assert "GPT2Tokenizer rebuilds the " in corpus(tmp_path / "a", file, model=model).output
    assert manifest_in(tmp_path / "a")["ids"]["rebuilt"]["parts"] == ["normalizer"]
    assert "rebuilds" not in corpus(tmp_path / "b", file, "--as-written", model=model).output
