"""Finding files, loading as written, and changed copies."""

import json
import pickle
import subprocess
import sys

import pytest
from support.folders import (
    assert_same,
    assert_same_pipeline,
    reference,
    small_tokenizer,
    write_folder,
)
from support.systems import symlink
from tokenizers import AddedToken, Tokenizer, models

from isotok import SpecError, limits
from isotok.loading.rules import load
from isotok.loading.save import source_of
from isotok.source import Source

BERT = {"tokenizer_class": "BertTokenizer", "bos_token": "<absent>", "model_max_length": 7}


def added_ids(source):
    return {token.content: token.id for token in load(source).spec.added_tokens}


def test_a_folder_is_read_without_heavy_imports(tmp_path):
    program = (
        "import sys; before = set(sys.modules); from isotok.source import Source;"
        "Source.pretrained(sys.argv[1]).digest(); print(*set(sys.modules) - before)"
    )
    command = [sys.executable, "-c", program, write_folder(tmp_path, tokenizer_config=BERT)]
    imported = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert "isotok.source.files" in imported
    heavy = {"typing", "dataclasses", "json", "logging", "huggingface_hub", "isotok.spec"}
    assert not heavy.intersection(imported)


def test_later_changes_do_not_reach_a_source(tmp_path):
    names = ["input_ids"]
    folder = write_folder(tmp_path, tokenizer_config=BERT)
    source = Source.pretrained(folder, overrides={"model_input_names": names})
    digest, before = source.digest(), load(source)
    names.append("attention_mask")
    (folder / "tokenizer_config.json").unlink()
    copy = pickle.loads(pickle.dumps(source))
    after = load(copy)
    assert (copy.digest(), after.spec, after.settings) == (digest, before.spec, before.settings)


def test_the_digest_follows_content_and_options_but_not_the_place(tmp_path):
    source = Source.pretrained(write_folder(tmp_path / "a"))
    assert Source.pretrained(write_folder(tmp_path / "b")).digest() == source.digest()
    others = [
        source.replace({"pad_token": "a"}),
        source.with_tokens(["a"], special=False),
        source.with_tokens(["a"], special=True),
        Source.pretrained(tmp_path / "a", as_written=True),
        Source.pretrained(write_folder(tmp_path / "c", tokenizer_config=BERT)),
        Source.pretrained(write_folder(tmp_path / "d", config=BERT)),
        Source.pretrained(write_folder(tmp_path / "e", small_tokenizer("WordPiece"))),
    ]
    assert len({each.digest() for each in [source, *others]}) == 1 + len(others)


def test_what_is_not_a_model_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"has no tokenizer.json"):
        Source.pretrained(tmp_path)
    with pytest.raises(NotADirectoryError, match="from_file"):
        Source.pretrained(write_folder(tmp_path) / "tokenizer.json")
    symlink(tmp_path / "tokenizer_config.json", "gone")
    with pytest.raises(FileNotFoundError, match=r"tokenizer_config.json"):
        Source.pretrained(tmp_path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "weights", "wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(SpecError, match="the limit is"):
        Source.file(tmp_path / "weights")


@pytest.mark.parametrize("kind", ["BPE", "WordPiece", "Unigram"])
def test_as_written_runs_the_file_and_takes_the_roles_that_exist(kind, tmp_path):
    tokenizer = small_tokenizer(kind, added=["[MASK]"], template=False)
    config = BERT | {"added_tokens_decoder": {"99": {"content": "<listed>"}}, "add_bos_token": True}
    folder = write_folder(tmp_path, tokenizer, tokenizer_config=config)
    file = folder / "tokenizer.json"
    for source in (
        Source.pretrained(folder, as_written=True),
        Source.file(file, config),
        Source.file(file, folder / "tokenizer_config.json"),
        source_of(load(Source.file(file)).spec, config),
    ):
        loaded = load(source)
        spec, settings = loaded.spec, loaded.settings
        assert_same_pipeline(spec, tokenizer.from_file(str(file)))
        assert settings["special_ids"] == {
            token: tokenizer.token_to_id(token) for token in ("[UNK]", "[SEP]", "[CLS]", "[MASK]")
        }
        assert settings["model_max_length"] == 7


def test_as_written_adds_only_a_token_that_the_caller_names_and_the_file_lacks(tmp_path):
    source = Source.pretrained(write_folder(tmp_path), as_written=True)
    assert added_ids(source.replace({"pad_token": "<pad>"})) == {}
    size = small_tokenizer().get_vocab_size()
    assert added_ids(source.replace({"pad_token": "<new>"})) == {"<new>": size}
    with pytest.raises(ValueError, match="do_lower_case cannot change"):
        load(source.replace({"do_lower_case": True}))


@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize("name", ["TokenizersBackend", "Qwen2Tokenizer"])
def test_with_tokens_is_add_tokens(name, special, tmp_path):
    tokens = ["<b>", "hello", "<a>", "<b>", "", "<|endoftext|>", AddedToken("<c>", lstrip=True)]
    folder = write_folder(tmp_path, tokenizer_config={"tokenizer_class": name})
    source = Source.pretrained(folder).with_tokens(tokens[:-1], special).with_tokens(tokens, False)
    expected = reference(folder)
    expected.add_tokens(tokens[:-1], special_tokens=special)
    expected.add_tokens(tokens)
    assert_same(source, expected)


def test_with_tokens_takes_only_tokens(tmp_path):
    with pytest.raises(TypeError, match="not 7"):
        Source.pretrained(write_folder(tmp_path)).with_tokens(["a", 7], special=False)


@pytest.mark.parametrize(
    ("tokens", "problem"),
    [
        (["\ud800"], "lone surrogate"),
        (["a" * (limits.TOKEN_CHARACTERS + 1)], "at most"),
        (["b", "c"], "would both get the id 2"),
    ],
)
def test_tokens_that_cannot_be_added(tokens, problem, tmp_path):
    folder = write_folder(tmp_path, Tokenizer(models.WordLevel({"a": 0, "b": 2}, "a")))
    with pytest.raises(SpecError, match=problem):
        load(Source.pretrained(folder).with_tokens(tokens, special=False))


def test_replace_is_loading_with_overrides(tmp_path):
    folder = write_folder(tmp_path, tokenizer_config=BERT)
    pad = AddedToken("<p>", rstrip=True, special=True)
    source = Source.pretrained(folder, overrides={"do_lower_case": False, "pad_token": "<q>"})
    assert_same(
        source.replace({"pad_token": pad}), reference(folder, do_lower_case=False, pad_token=pad)
    )


def test_replace_never_moves_a_token_that_the_caller_added(tmp_path):
    source = Source.pretrained(write_folder(tmp_path, tokenizer_config=BERT))
    source = source.with_tokens(["<mine>"], special=False)
    before = added_ids(source)
    after = added_ids(source.replace({"bos_token": None, "pad_token": "<p>"}))
    assert after == before | {"<p>": before["<mine>"] + 1}


def test_settings_are_json_data(tmp_path):
    settings = load(Source.pretrained(write_folder(tmp_path, tokenizer_config=BERT))).settings
    assert json.loads(json.dumps(settings)) == settings
