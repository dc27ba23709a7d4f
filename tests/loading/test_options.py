"""Added tokens, special tokens and settings from all the config files, against `AutoTokenizer`."""

import itertools
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.folders import assert_loads_as_reference, small_tokenizer, write_folder
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers

from isotok.source.plain import FLAGS

contents = st.sampled_from(
    ["<s>", "<unk>", "hello", "<mask>", "<x>", "<y>", "<z>", "<|endoftext|>"]
)
flags = {flag: st.booleans() for flag in FLAGS}
objects = st.fixed_dictionaries({"content": contents}, optional=flags)
typed = contents | objects.map(lambda token: token | {"__type": "AddedToken"})
unflagged = objects.map(lambda token: {k: v for k, v in token.items() if k != "special"})
named = st.dictionaries(st.sampled_from(["image_token", "audio_token"]), contents)
ROLES = ["bos_token", "eos_token", "pad_token", "mask_token", "image_token", "tool_token"]


def some(**keys):
    return st.fixed_dictionaries({}, optional=keys)


configs = some(
    **dict.fromkeys(ROLES, typed),
    additional_special_tokens=st.none() | st.lists(typed, max_size=2),
    extra_special_tokens=st.lists(typed, max_size=2) | named,
    model_specific_special_tokens=named,
    added_tokens_decoder=st.dictionaries(st.integers(0, 200).map(str), objects, max_size=3),
    add_bos_token=st.booleans(),
)
token_maps = some(
    **dict.fromkeys(ROLES, contents | objects),
    additional_special_tokens=st.lists(contents, max_size=2),
    extra_special_tokens=st.lists(contents | unflagged, max_size=2) | named,
)
overrides = some(
    pad_token=st.none() | contents,
    eos_token=contents,
    additional_special_tokens=st.lists(contents, max_size=2),
    add_eos_token=st.booleans(),
)
CLASSES = ["TokenizersBackend", "GPT2Tokenizer", "Qwen2Tokenizer", "CohereTokenizer"]
CLASSES += ["RobertaTokenizer", "BlenderbotTokenizer", "CodeLlamaTokenizer", "MPNetTokenizer"]


@settings(max_examples=100)
@example(
    name="TokenizersBackend",
    in_file=[],
    config={"bos_token": {"content": "<s>", "__type": "AddedToken"}},
    token_map=None,
    added={"<s>": 0},
    overrides={},
)
@example(
    name="MPNetTokenizer",
    in_file=[],
    config={"mask_token": "<s>", "image_token": "<s>"},
    token_map=None,
    added=None,
    overrides={},
)
@given(
    name=st.sampled_from(CLASSES),
    in_file=st.lists(objects, max_size=3),
    config=configs,
    token_map=st.none() | token_maps,
    added=st.none() | st.dictionaries(contents, st.integers(0, 200), max_size=3),
    overrides=overrides,
)
def test_any_mix_of_token_files(name, in_file, config, token_map, added, overrides):
    with tempfile.TemporaryDirectory() as directory:
        folder = write_folder(
            Path(directory),
            small_tokenizer(added=[AddedToken(**token) for token in in_file]),
            tokenizer_config={"tokenizer_class": name, **config},
            special_tokens_map=token_map,
            added_tokens=added,
        )
        assert_loads_as_reference(folder, **overrides)


@pytest.mark.parametrize("name", ["TokenizersBackend", "GPT2Tokenizer", "LlamaTokenizer"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_stored_truncation_and_padding_supply_defaults(name, side, tmp_path):
    tokenizer = small_tokenizer()
    tokenizer.enable_truncation(5, direction=side)
    tokenizer.enable_padding(direction=side, pad_token="<stored>")
    folder = write_folder(tmp_path, tokenizer, tokenizer_config={"tokenizer_class": name})
    assert assert_loads_as_reference(folder).padding_side == side


@pytest.mark.parametrize(
    "config",
    [
        {"max_len": 77},
        {"max_len": 77, "model_max_length": None},
        {"model_max_length": 1e30, "model_input_names": ["input_ids"]},
        {"split_special_tokens": True, "clean_up_tokenization_spaces": True},
        {"chat_template": [{"name": "default", "template": "a"}, {"name": "rag", "template": "b"}]},
        {"pad_token": "", "unk_token": "<unk>"},
        {"own_key": {"deep": [1]}, "vocab_size": 5, "tokenizer_file": "/elsewhere.json"},
        {"odd_token": {"content": "<ignored>"}, "number_token": 3},
    ],
)
def test_settings(config, tmp_path):
    assert_loads_as_reference(write_folder(tmp_path, tokenizer_config=config))


@pytest.mark.parametrize(
    "names",
    [
        ["chat_template.jinja"],
        ["additional_chat_templates/rag.jinja"],
        ["chat_template.jinja", "additional_chat_templates/tool_use.jinja"],
    ],
)
def test_template_files_replace_the_configs_template(names, tmp_path):
    folder = write_folder(tmp_path, tokenizer_config={"chat_template": "old"})
    (folder / "additional_chat_templates").mkdir()
    for name in names:
        (folder / name).write_bytes(f"é {name}\r\nand\rmore\n".encode())
    assert "old" not in str(assert_loads_as_reference(folder).chat_template)
    assert assert_loads_as_reference(folder, chat_template="mine").chat_template == "mine"


def test_a_repeated_piece_counts_as_in_the_reference(tmp_path):
    tokenizer = Tokenizer(models.Unigram([("a", -1.0), ("b", -2.0), ("a", -3.0)], 0))
    assert_loads_as_reference(write_folder(tmp_path, tokenizer), pad_token="<pad>")


@pytest.mark.parametrize(
    ("model", "stored", "patched"),
    [
        ({"model_type": "mistral"}, pre_tokenizers.Metaspace(), True),
        ({"transformers_version": "5.0.0.dev0"}, pre_tokenizers.Digits(), True),
        (
            {"transformers_version": "4.57.1"},
            pre_tokenizers.Sequence([pre_tokenizers.Digits()]),
            True,
        ),
        (
            {"model_type": "mistral", "transformers_version": "5.1.0"},
            pre_tokenizers.Digits(),
            False,
        ),
        ({"model_type": "llama"}, pre_tokenizers.Digits(), False),
        (None, pre_tokenizers.Digits(), False),
    ],
)
def test_fix_mistral_regex(model, stored, patched, tmp_path):
    vocab = dict(zip(map(str, range(100_001)), itertools.count()))
    tokenizer = Tokenizer(models.WordLevel(vocab, "0"))
    tokenizer.pre_tokenizer = stored
    config = {"fix_mistral_regex": True}
    folder = write_folder(tmp_path, tokenizer, tokenizer_config=config, config=model)
    result = assert_loads_as_reference(folder).backend_tokenizer.pre_tokenizer
    assert ("Split" in str(result)) == patched
