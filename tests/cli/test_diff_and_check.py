"""Each witness is held against `transformers`."""

import json

import pytest
from support.data import FIXTURES, model_folder
from support.fixtures import theirs
from support.folders import reference
from support.ports import edited_copy, flatten_scores, port, put


def swap_two(vocab):
    return vocab | {"a": vocab["b"], "b": vocab["a"]}


@pytest.mark.parametrize(
    ("name", "edit", "part"),
    [
        ("chat-bpe", put("/normalizer/type", "NFKC"), "normalizer"),
        ("chat-bpe", put("/pre_tokenizer/add_prefix_space", True), "pre_tokenizer"),
        ("chat-bpe", put("/model/vocab", swap_two), "vocabulary"),
        ("chat-bpe", put("/model/merges", lambda merges: merges[:-1]), "merges"),
        ("chat-bpe", put("/model/merges", lambda merges: merges[::-1]), "merges"),
        ("embedding-bpe", put("/model/ignore_merges", False), "model"),
        ("embedding-bpe", put("/added_tokens/3/single_word", False), "added_tokens"),
        ("embedding-bpe", put("/post_processor", None), "template"),
        ("unigram", put("/model/vocab", flatten_scores), "scores"),
    ],
)
def test_diff_names_the_part_with_a_witness(isotok, tmp_path, name, edit, part):
    status, output, _ = isotok("diff", FIXTURES / name, edited_copy(name, tmp_path, edit), "--json")
    (change,) = json.loads(output)["changes"]
    text, a, b = change["witness"].values()
    assert (status, change["part"], len(text) < 10) == (1, part, True)
    assert theirs(name).encode(text) == a != b == reference(tmp_path).encode(text)


def test_diff_of_what_leaves_the_ids_alone(isotok, tmp_path):
    edited_copy("unigram", tmp_path, put("/decoder", None), chat_template="x", padding_side="left")
    status, output, _ = isotok("diff", FIXTURES / "unigram", tmp_path)
    assert status == 1
    for words in ("3 parts", "\ndecoder", "decodes as", '\npadding_side\n  A: "right"', "\nchat_"):
        assert words in output


def test_another_spelling_is_the_same(isotok, tmp_path):
    wrapped = put("/normalizer", lambda step: {"type": "Sequence", "normalizers": [step]})
    assert isotok("diff", FIXTURES / "unigram", edited_copy("unigram", tmp_path, wrapped))[0] == 0


def surprises(isotok, model):
    status, output, _ = isotok("check", model, "--json")
    assert status == 0
    return {each["kind"]: each for each in json.loads(output)["surprises"]}


def test_surprises_of_an_embedding_model(isotok):
    found, tok = surprises(isotok, FIXTURES / "embedding-bpe"), theirs("embedding-bpe")
    assert [*found] == [
        *("dropped-bytes", "stored-truncation", "stored-padding"),
        *("conflicting-limits", "control-tokens"),
    ]
    assert tok.decode(tok.encode(found["dropped-bytes"]["witness"]), True) == "ab"
    assert len(tok.encode(found["stored-truncation"]["witness"])) > 16
    assert "is 64, the stored truncation is 16" in found["conflicting-limits"]["summary"]
    assert tok.encode(found["control-tokens"]["witness"]).count(tok.sep_token_id) == 2
    assert "surprise: bytes" in isotok("check", FIXTURES / "embedding-bpe")[1]


def test_all_limits_of_a_hub_model_are_found_with_an_empty_cache(isotok, tmp_path, monkeypatch):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model_folder(name)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    summary = surprises(isotok, name)["conflicting-limits"]["summary"]
    assert all(f"is {limit}" in summary for limit in (128, 256, 512))
    assert any(tmp_path.iterdir())


def test_a_rebuilt_pipeline_is_a_surprise(isotok):
    text = surprises(isotok, FIXTURES / "byte-fallback")["file-disagrees"]["witness"]
    assert theirs("byte-fallback").encode(text) != port("byte-fallback")(text)
    assert [*surprises(isotok, FIXTURES / "wordpiece")] == ["control-tokens"]


def test_a_renumbered_token_is_a_surprise(isotok, tmp_path):
    edited_copy("chat-bpe", tmp_path, put("/added_tokens/6/id", 900))
    (id,) = reference(tmp_path).encode("<b>")
    assert f'"<b>" is {id}, not 900' in surprises(isotok, tmp_path)["renumbered"]["summary"]


def test_check_lists_the_problems_of_all_files(isotok, tmp_path):
    edits = put("/normalizer/type", "Rot13"), put("/decoder/type", "Guess")
    remote = {"AutoTokenizer": ["own.Tokenizer", None]}
    config = {"padding_side": "up", "pad_token": 5, "auto_map": remote, "tokenizer_class": "Own"}
    edited_copy("unigram", tmp_path, *edits, **config)
    (tmp_path / "added_tokens.json").write_text('{"x": "y"}')
    status, output, _ = isotok("check", tmp_path, "--json")
    pointers = {problem["pointer"].split("/")[1] for problem in json.loads(output)["problems"]}
    assert status == 1
    assert pointers == {"normalizer", "decoder", "padding_side", "pad_token", "x", "auto_map"}


def test_unk_is_no_control_token(isotok):
    tok = theirs("wordpiece")
    count = len(set(tok.all_special_ids) - {tok.unk_token_id})
    summary = surprises(isotok, FIXTURES / "wordpiece")["control-tokens"]["summary"]
    assert f"spell {count} control tokens" in summary
