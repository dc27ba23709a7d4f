"""What is refused in the config files and the overrides, and where."""

import json
from operator import attrgetter

import pytest
from support.folders import assert_loads_as_reference, reference, write_folder

from isotok import SpecError, Tokenizer
from isotok.loading.rules import load
from isotok.source import Source

GOOD = {"content": "<a>", "special": True}


@pytest.mark.parametrize(
    ("stem", "document", "pointer"),
    [
        ("tokenizer_config", [], ""),
        ("tokenizer_config", {"padding_side": "top"}, "/padding_side"),
        ("tokenizer_config", {"model_max_length": "512"}, "/model_max_length"),
        ("tokenizer_config", {"model_max_length": float("nan")}, "/model_max_length"),
        ("tokenizer_config", {"do_lower_case": "false"}, "/do_lower_case"),
        ("tokenizer_config", {"tokenizer_class": 3}, "/tokenizer_class"),
        ("tokenizer_config", {"pad_token": 0}, "/pad_token"),
        ("tokenizer_config", {"pad_token": {"lstrip": True}}, "/pad_token/content"),
        ("tokenizer_config", {"own_token": {"__type": "AddedToken"}}, "/own_token/content"),
        (
            "tokenizer_config",
            {"additional_special_tokens": ["a", 1]},
            "/additional_special_tokens/1",
        ),
        ("tokenizer_config", {"chat_template": [{"name": "a"}]}, "/chat_template/0/template"),
        (
            "tokenizer_config",
            {"added_tokens_decoder": {"1": GOOD, "x": GOOD}},
            "/added_tokens_decoder/x",
        ),
        (
            "tokenizer_config",
            {"added_tokens_decoder": {"1": GOOD, "2": GOOD | {"special": 1}}},
            "/added_tokens_decoder/2/special",
        ),
        ("special_tokens_map", {"eos_token": ["a"]}, "/eos_token"),
        ("special_tokens_map", {"own_token": {"content": 1}}, "/own_token/content"),
        ("added_tokens", {"</a>": "7"}, "/<~1a>"),
    ],
)
def test_a_faulty_value_is_refused_with_its_place(stem, document, pointer, tmp_path):
    folder = write_folder(tmp_path, **{stem: document})
    with pytest.raises(SpecError) as refusal:
        load(Source.pretrained(folder))
    assert (refusal.value.file, refusal.value.pointer) == (str(folder / f"{stem}.json"), pointer)


@pytest.mark.parametrize(
    "key", ["fast_tokenizer_files", "gguf_file", "init_inputs", "post_processor"]
)
def test_a_key_that_changes_ids_and_is_not_implemented(key, tmp_path):
    folder = write_folder(tmp_path, tokenizer_config={key: ["tokenizer.4.0.0.json"]})
    with pytest.raises(SpecError, match=r"not implemented.*as_written=True") as refusal:
        load(Source.pretrained(folder))
    assert refusal.value.pointer == f"/{key}"
    assert load(Source.pretrained(folder, as_written=True)).settings["model_type"] == "BPE"


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [
        ({"pading_side": "left"}, "did you mean 'padding_side'"),
        ({"padd_token": "<pad>"}, "did you mean 'pad_token'"),
        ({"picture_token": "<a>"}, "extra_special_tokens={'picture_token'"),
        ({"truncation": True}, "'truncation'"),
        ({"tokenizer_class": "BertTokenizer"}, "as_written=True"),
        ({"pad_token": object()}, "neither JSON data nor an AddedToken"),
    ],
)
def test_an_unknown_override_is_a_type_error(overrides, advice, tmp_path):
    with pytest.raises(TypeError, match=advice):
        load(Source.pretrained(write_folder(tmp_path), overrides=overrides))


def test_a_key_of_the_models_own_config_can_be_overridden(tmp_path):
    folder = write_folder(tmp_path, tokenizer_config={"image_token": "<a>"})
    settings = load(Source.pretrained(folder, overrides={"image_token": "<b>"})).settings
    assert settings["special_tokens"] == {"image_token": "<b>"}


def test_a_faulty_override_is_named(tmp_path):
    with pytest.raises(SpecError, match=r"^overrides: /padding_side: found 'top'"):
        load(Source.pretrained(write_folder(tmp_path), overrides={"padding_side": "top"}))


def test_infinity_in_the_configs(tmp_path):
    endless = {"model_max_length": float("inf")}
    folder = write_folder(tmp_path, tokenizer_config=endless, config=endless)
    assert load(Source.pretrained(folder)).settings["model_max_length"] == int(1e30)


def test_files_as_windows_saves_them(tmp_path):
    config = {"tokenizer_class": "GPT2Tokenizer", "pad_token": "<é>", "model_max_length": 4}
    documents = {"special_tokens_map": {"eos_token": "<e>"}, "added_tokens": {"<a>": 90}}
    folder = write_folder(tmp_path, tokenizer_config=config, config={}, **documents)
    (folder / "chat_template.jinja").write_text("a\nb")
    clean = load(Source.pretrained(folder))
    for path in folder.iterdir():
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".json":
            text = (
                json.dumps(json.loads(text), indent=1, sort_keys=True, ensure_ascii=False) + "\n\n"
            )
        path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    loaded = load(Source.pretrained(folder))
    assert (loaded.spec, loaded.settings) == (clean.spec, clean.settings)


@pytest.mark.parametrize("name", ["chat_template.jinja", "tokenizer_config.json", "config.json"])
def test_a_file_in_another_encoding_is_named(name, tmp_path):
    (write_folder(tmp_path) / name).write_text("{}", encoding="utf-16")
    with pytest.raises(SpecError, match=f"{name}.*UTF-8"):
        load(Source.pretrained(tmp_path))


def test_an_override_mends_a_value_of_the_wrong_type(tmp_path):
    config = {"tokenizer_class": "BertTokenizer", "do_lower_case": "false"}
    folder = write_folder(tmp_path, tokenizer_config=config)
    with pytest.raises(SpecError, match="/do_lower_case"):
        load(Source.pretrained(folder))
    assert_loads_as_reference(folder, do_lower_case=False)


def test_token_files_with_no_say_may_be_broken(tmp_path):
    folder = write_folder(tmp_path, tokenizer_config={"added_tokens_decoder": {}})
    for name in "special_tokens_map.json", "added_tokens.json":
        (folder / name).write_text("")
    assert_loads_as_reference(folder)


@pytest.mark.parametrize("unk", [None, "<unk>"])
def test_an_empty_special_token_stays_empty(unk, tmp_path):
    config = {"bos_token": "", "unk_token": unk, "chat_template": "{{ bos_token + 'a' }}"}
    folder = write_folder(tmp_path / "model", tokenizer_config=config)
    tok, expected = Tokenizer.from_pretrained(folder), reference(folder)
    tok.save_pretrained(tmp_path / "saved")
    facts = attrgetter("special_tokens_map", "bos_token_id", "pad_token_id", "all_special_ids")
    assert facts(tok) == facts(Tokenizer.from_pretrained(tmp_path / "saved")) == facts(expected)
    for each in (tok, Tokenizer.from_pretrained(folder, as_written=True)):
        assert each.apply_chat_template([{"role": "user", "content": ""}], tokenize=False) == "a"
