"""Folders without tokenizer.json, against what `transformers` makes of them."""

import json
import shutil

import pytest
from support import other_formats as small
from support.data import model_folder, sample
from support.folders import MERGES, VOCABULARY, assert_loads_as_reference, reference
from support.other_formats import assert_gives, texts, trained, written

from isotok import SpecError, Tokenizer
from isotok.loading.classes import GENERIC
from isotok.loading.profiles import PROFILES
from isotok.loading.registry import registry

REFUSED = ["ConvBertTokenizer", "ErgoTokenizer", "FNetTokenizer"]
LISTED = {
    "1": {"content": "<s>", "special": True, "normalized": True},
    "4": {"content": "<renamed>", "special": False},
    "500": {"content": "<new>", "special": True},
}


def configure(folder, **config):
    return written(folder, "tokenizer_config.json", json.dumps(config).encode()).parent


def folder_for(name, folder, **config):
    own = registry()["vocabularies"][name]
    if own["file"] == "vocab.txt":
        written(folder, "vocab.txt", "\n".join([*VOCABULARY, "x \u2028", ""]).encode())
    elif own["file"] == "vocab.json":
        ids = {token: id for id, token in enumerate(VOCABULARY)}
        written(folder, "vocab.json", json.dumps(ids).encode())
        written(folder, "merges.txt", "".join(f"{a} {b}\n" for a, b in MERGES).encode())
    else:
        kind = "bpe" if own["model"] == "BPE" else "unigram"
        options = {"control_symbols": "[CLS],[SEP],eng_Latn", "user_defined_symbols": "[U]"}
        if name == "PegasusTokenizer":
            options |= {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
        model = trained(kind, normalization_rule_name="nmt_nfkc", **options)
        written(folder, own["file"] or "tokenizer.model", model)
    return configure(folder, tokenizer_class=name, **config)


@pytest.mark.parametrize("name", [name for name in PROFILES if name not in REFUSED])
def test_every_class(name, tmp_path):
    assert_loads_as_reference(folder_for(name, tmp_path))
    config = {"additional_special_tokens": ["<x>"], "add_bos_token": True, "pad_token": "<p>"}
    assert_loads_as_reference(folder_for(name, tmp_path, bos_token="<s>", **config))


@pytest.mark.parametrize("name", REFUSED)
def test_classes_that_are_refused(name, tmp_path):
    with pytest.raises(SpecError, match=f"{name} makes of this file; pass as_written"):
        Tokenizer.from_pretrained(folder_for(name, tmp_path))


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
@pytest.mark.parametrize(
    ("options", "config"),
    [
        ({"byte_fallback": True, "remove_extra_whitespaces": False}, {"legacy": False}),
        ({"add_dummy_prefix": False, "bos_id": -1}, {"added_tokens_decoder": LISTED}),
        ({"user_defined_symbols": "[U],a-b"}, {"added_tokens_decoder": LISTED}),
    ],
)
def test_sentencepiece_with_no_class(model_type, options, config, tmp_path):
    written(tmp_path, "tokenizer.model", trained(model_type, **options))
    assert_loads_as_reference(configure(tmp_path, tokenizer_class=GENERIC, **config))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("tekken.json", small.tekken),
        ("tiktoken.model", small.ranks),
        ("tokenizer.model", small.ranks),
    ],
)
def test_ranks(name, data, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    written(tmp_path, name, data())
    listed = {"275": {"content": "<new>", "special": True}}
    configure(tmp_path, added_tokens_decoder=listed, additional_special_tokens=["<x>"])
    tok, expected = Tokenizer.from_pretrained(tmp_path), reference(tmp_path)
    assert_gives(tok, expected.encode, texts("<new>", "<x>", "[INST]"))
    assert tok.get_vocab() == expected.get_vocab()


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("llama2-sp", {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True}),
        ("mistral-sp", None),
        ("google-t5/t5-small", None),
        ("FacebookAI/roberta-base", None),
    ],
)
def test_real_folders(name, config, tmp_path):
    folder = tmp_path / "model"
    shutil.copytree(model_folder(name), folder, ignore=shutil.ignore_patterns("tokenizer.json"))
    if config:
        configure(folder, **config)
    samples = sample() + texts("[INST]", "[REFERENCE_DOC_1]", "<extra_id_0>", "<mask>")
    tok = Tokenizer.from_pretrained(folder)
    assert_gives(tok, reference(folder).encode, samples, config and tmp_path / "out")


def test_a_hub_model_with_only_vocab_txt():
    name = "dslim/bert-base-NER"
    model_folder(name)
    assert_gives(Tokenizer.from_pretrained(name), reference(name).encode, sample())


def test_a_class_without_its_file_is_not_given_another(tmp_path):
    written(configure(tmp_path, tokenizer_class="BertTokenizer"), "rwkv_vocab.txt", small.rwkv())
    with pytest.raises(FileNotFoundError, match=r"no vocab\.txt, which BertTokenizer needs"):
        Tokenizer.from_pretrained(tmp_path)
    assert Tokenizer.from_pretrained(tmp_path, as_written=True).encode("the") == [259]
