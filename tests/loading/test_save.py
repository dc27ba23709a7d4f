"""A saved folder gives the same ids in `transformers` and in isotok."""

import pytest
from support.folders import (
    assert_loads_as_reference,
    assert_same_pipeline,
    small_tokenizer,
    write_folder,
)
from support.systems import symlink

from isotok.loading.rules import load
from isotok.loading.save import save
from isotok.source import Source

ADDED = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


def saved_and_loaded(source, folder):
    save(source, folder)
    loaded = assert_loads_as_reference(folder)
    assert_same_pipeline(load(source).spec, loaded.backend_tokenizer)
    return loaded


def model(path, name, kind="BPE", **config):
    tokenizer = small_tokenizer(kind)
    tokenizer.add_special_tokens(ADDED)
    return write_folder(path, tokenizer, tokenizer_config={"tokenizer_class": name, **config})


@pytest.mark.parametrize(
    ("name", "kind"), [("XLMRobertaTokenizer", "Unigram"), ("LlamaTokenizer", "BPE")]
)
def test_as_written_stays_as_written(name, kind, tmp_path):
    source = Source.pretrained(model(tmp_path / "in", name, kind), as_written=True)
    source = source.with_tokens(["<new>"], special=True).replace({"pad_token": "<p>"})
    loaded = saved_and_loaded(source, tmp_path / "out")
    assert (loaded.pad_token, loaded.eos_token) == ("<p>", "</s>")
    assert loaded.padding_side == load(source).settings["padding_side"]


def test_remote_code_is_not_asked_for_again(tmp_path):
    folder = model(tmp_path / "in", "Own", auto_map={"AutoTokenizer": ["own.Own", None]})
    loaded = saved_and_loaded(Source.pretrained(folder, as_written=True), tmp_path / "out")
    assert type(loaded).__name__ == "TokenizersBackend"


@pytest.mark.parametrize(
    ("name", "saved_as"),
    [("LlamaTokenizer", "LlamaTokenizer"), ("GPTNeoXTokenizer", "TokenizersBackend")],
)
def test_the_class_is_kept_if_it_builds_the_same_again(name, saved_as, tmp_path):
    source = Source.pretrained(model(tmp_path / "in", name), overrides={"add_eos_token": True})
    assert type(saved_and_loaded(source, tmp_path / "out")).__name__ == saved_as


def test_a_role_that_would_change_ids_is_left_out_with_a_warning(tmp_path):
    source = Source.file(write_folder(tmp_path / "in") / "tokenizer.json", {"pad_token": "a"})
    with pytest.warns(UserWarning, match="'a' is not saved as a special token"):
        assert saved_and_loaded(source, tmp_path / "out").pad_token is None


def test_a_model_config_that_forces_another_class(tmp_path):
    folder = write_folder(tmp_path, config={"model_type": "qwen2"})
    before = (folder / "tokenizer.json").read_bytes()
    with pytest.raises(ValueError, match=r"config.json has transformers use Qwen2Tokenizer"):
        save(Source.pretrained(folder, as_written=True), folder)
    assert (folder / "tokenizer.json").read_bytes() == before


def test_saving_over_older_files(tmp_path):
    folder = write_folder(tmp_path / "in", special_tokens_map={"pad_token": "<old>"})
    blob = (folder / "tokenizer.json").rename(tmp_path / "blob")
    symlink(folder / "tokenizer.json", blob)
    before = blob.read_bytes()
    source = Source.pretrained(folder).replace({"pad_token": "<new>"})
    assert saved_and_loaded(source, folder).pad_token == "<new>"
    assert blob.read_bytes() == before


@pytest.mark.parametrize("template", ["é\n", {"default": "a", "rag": "b"}, {"rag": "b"}])
def test_chat_templates_and_other_keys_are_kept(template, tmp_path):
    config = {"chat_template": template, "processor_class": "Own", "image_token": "<image>"}
    source = Source.pretrained(write_folder(tmp_path / "in", tokenizer_config=config))
    loaded = saved_and_loaded(source, tmp_path / "out")
    assert (loaded.chat_template, loaded._processor_class) == (template, "Own")
    assert loaded.image_token == "<image>"
    on_disk = [str(path) for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert sorted(save(source, tmp_path / "out")) == sorted(on_disk)


def test_an_older_template_file_is_not_left_to_win(tmp_path):
    (write_folder(tmp_path) / "chat_template.jinja").write_text("old")
    source = Source.pretrained(tmp_path).replace({"chat_template": {"rag": "new"}})
    with pytest.raises(FileExistsError, match=r"chat_template.jinja"):
        save(source, tmp_path)


def test_a_template_name_cannot_leave_the_folder(tmp_path):
    folder = write_folder(tmp_path / "in", tokenizer_config={"chat_template": {"../../x": "a"}})
    with pytest.raises(ValueError, match="cannot be saved"):
        save(Source.pretrained(folder), tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
