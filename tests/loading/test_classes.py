"""The choice of class, against `AutoTokenizer`."""

import runpy

import pytest
from support.data import ROOT
from support.folders import assert_loads_as_reference, reference, small_tokenizer, write_folder
from tokenizers import pre_tokenizers
from transformers import BertConfig

from isotok import SpecError
from isotok.loading.registry import registry
from isotok.loading.rules import load
from isotok.source import Source

REMOTE = {"AutoTokenizer": ["code.OwnTokenizer", None]}
DECLARED = [None, "GPT2TokenizerFast", "LlamaTokenizer", "ElectraTokenizer", "OwnTokenizer"]
DECLARED += ["PreTrainedTokenizerFast", "BloomTokenizerFast"]
MODEL_TYPES = [None, "gpt2", "bert", "llama", "mistral", "qwen2", "phi3", "internlm2", "gpt-sw3"]
MODEL_TYPES += ["unheard_of"]


def chosen(folder, **options):
    return load(Source.pretrained(folder, **options)).settings["tokenizer_class"]


def test_the_tables_are_those_of_the_pinned_transformers():
    assert runpy.run_path(ROOT / "scripts/probe_transformers.py")["probe"]() == registry()


@pytest.mark.parametrize("model_type", MODEL_TYPES)
@pytest.mark.parametrize("variant", ["plain", "byte level", "remote", "declared by the model"])
def test_declared_class_and_model_type(model_type, variant, tmp_path):
    tokenizer = small_tokenizer()
    if variant == "byte level":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    for index, name in enumerate(DECLARED):
        config = {"tokenizer_class": name, "auto_map": REMOTE if variant == "remote" else {}}
        model = model_type and {"model_type": model_type}
        if variant == "declared by the model":
            if name == "OwnTokenizer":
                continue  # `transformers` crashes on it
            config, model = None, {"tokenizer_class": name, **(model or {})}
        folder = write_folder(
            tmp_path / str(index), tokenizer, tokenizer_config=config, config=model
        )
        try:
            expected = type(reference(folder)).__name__
        except ValueError as error:
            assert "custom code" in str(error)
            with pytest.raises(SpecError, match=r"/auto_map.*never runs.*as_written=True"):
                chosen(folder)
            assert chosen(folder, as_written=True) == "code.OwnTokenizer"
        else:
            assert chosen(folder) == expected, name


@pytest.mark.parametrize(
    ("folder", "model", "expected"),
    [
        ("google/UMT5-small", {"model_type": "gpt2"}, "TokenizersBackend"),
        ("google/other", {"model_type": "gpt2"}, "GPT2Tokenizer"),
        ("google/umt5-small", None, "GPT2Tokenizer"),
        ("copy", {"model_type": "own", "_name_or_path": "google/umt5-small"}, "TokenizersBackend"),
        ("copy", {"model_type": "gpt2", "_name_or_path": "google/umt5-small"}, "GPT2Tokenizer"),
        ("copy", {"model_type": "bert", "model_name": "qwen2"}, "BertTokenizer"),
    ],
)
def test_models_known_by_name(folder, model, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = {"tokenizer_class": "GPT2Tokenizer"}
    write_folder(tmp_path / folder, tokenizer_config=config, config=model)
    assert type(assert_loads_as_reference(folder)).__name__ == expected


def test_an_encoder_decoder_goes_by_its_encoder(tmp_path):
    parts = {"encoder": {"model_type": "bert"}, "decoder": {"model_type": "gpt2"}}
    folder = write_folder(tmp_path, config={"model_type": "encoder-decoder", **parts})
    assert type(assert_loads_as_reference(folder)).__name__ == "BertTokenizer"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"config": BertConfig()}, "BertTokenizer"),
        ({"config": None, "tokenizer_type": None, "code_revision": None}, "GPT2Tokenizer"),
        ({"tokenizer_type": "roberta"}, "RobertaTokenizer"),
    ],
)
def test_arguments_that_choose_the_class(arguments, expected, tmp_path):
    stated = {"tokenizer_type": "in a file, this does nothing"}
    folder = write_folder(tmp_path, tokenizer_config=stated, config={"model_type": "gpt2"})
    assert type(assert_loads_as_reference(folder, **arguments)).__name__ == expected


@pytest.mark.parametrize(
    ("arguments", "error", "advice"),
    [
        ({"tokenizer_type": "berd"}, ValueError, "must be a model type"),
        ({"config": "config.json"}, TypeError, "must be a model's config"),
        ({"use_auth_token": True}, TypeError, "pass token="),
        ({"max_length": 9}, TypeError, "belongs to a call"),
    ],
)
def test_a_wrong_argument_gets_advice(arguments, error, advice, tmp_path):
    with pytest.raises(error, match=advice):
        chosen(write_folder(tmp_path), overrides=arguments)


def test_a_refusal_points_at_the_model_type_that_chose_the_class(tmp_path):
    folder = write_folder(tmp_path, config={"model_type": "layoutlmv3"})
    with pytest.raises(SpecError) as refusal:
        chosen(folder)
    assert (refusal.value.file, refusal.value.pointer) == (
        str(folder / "config.json"),
        "/model_type",
    )


def test_trusting_remote_code_does_not_run_it(tmp_path):
    config = {"tokenizer_class": "GPT2Tokenizer", "auto_map": REMOTE}
    folder = write_folder(tmp_path, tokenizer_config=config)
    with pytest.raises(SpecError, match="never runs"):
        chosen(folder, overrides={"trust_remote_code": True})
