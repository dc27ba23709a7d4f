"""Each class profile against the real class, on a small vocabulary."""

import inspect
import struct

import pytest
from support.data import ROOT
from support.folders import (
    SCORE,
    assert_loads_as_reference,
    assert_same_pipeline,
    small_tokenizer,
    write_folder,
)
from tokenizers import AddedToken, normalizers
from transformers.models.auto.tokenization_auto import tokenizer_class_from_name

from isotok import SpecError
from isotok.loading.keys import ROLES
from isotok.loading.profiles import PROFILES
from isotok.loading.profiles.extras import INFILLING
from isotok.loading.registry import registry
from isotok.loading.rules import load
from isotok.loading.save import save
from isotok.source import Source

EMPTY_MAP = normalizers.Precompiled(struct.pack("<I", 1024) + bytes(1024))
WHISPER = [
    "<|startoftranscript|>",
    "<|en|>",
    "<|zh|>",
    "<|de|>",
    "<|translate|>",
    "<|notimestamps|>",
]
ADDED = [AddedToken("<mask>", rstrip=True), AddedToken("de_DE", special=True), *WHISPER]
# Values other than the default for every constructor argument that is not a token or a switch.
OTHER_VALUES = {
    "extra_ids": 3,
    "offset": 5,
    "unk_id": 5,
    "language": "German",
    "task": "translate",
    "src_lang": "de_DE",
    "tgt_lang": "en_XX",
    "wordpieces_prefix": "@@",
    "model_max_length": 9,
    "mask_token_sent": "<sentence>",
}
LEFT_ALONE = {
    *("self", "args", "kwargs", "vocab", "merges", "vocab_file", "merges_file", "errors"),
    *("_spm_precompiled_charsmap", "normalizer_file", "token_type_ids_pattern"),
    # These have cases of their own.
    *("additional_special_tokens", "extra_special_tokens"),
    *("question_token", "fill_token", "return_token_type_ids"),
}


def model_kind(name):
    if name in ("BarthezTokenizer", "CamembertTokenizer"):
        return "Unigram"
    return getattr(tokenizer_class_from_name(name).model, "__name__", "BPE")


def folder_for(name, path, config=None, special_tokens_map=None, **file):
    tokenizer = small_tokenizer(model_kind(name), **file)
    config = {"tokenizer_class": name, **(config or {})}
    return write_folder(
        path, tokenizer, tokenizer_config=config, special_tokens_map=special_tokens_map
    )


def changed_arguments(name):
    """One override for each argument of the real constructor."""
    constructor = tokenizer_class_from_name(name).__init__
    for key, parameter in inspect.signature(constructor).parameters.items():
        if key in LEFT_ALONE:
            continue
        if key in OTHER_VALUES:
            yield {key: OTHER_VALUES[key]}
        elif key.endswith("_token") and not key.startswith("add_"):
            known = "<unk>" if key == "pad_token" else "<pad>"
            yield {key: known if key in ROLES else "<other>"}
        else:
            assert parameter.default in (True, False, None), key
            yield from ({key: value} for value in (True, False) if value is not parameter.default)


@pytest.mark.parametrize("name", PROFILES)
class TestEachClass:
    def test_with_defaults(self, name, tmp_path):
        assert_loads_as_reference(folder_for(name, tmp_path, template=False))

    def test_with_a_fuller_file(self, name, tmp_path):
        normalizer = normalizers.Sequence([normalizers.NFD(), EMPTY_MAP])
        folder = folder_for(name, tmp_path, normalizer=normalizer, added=ADDED)
        assert_loads_as_reference(folder)
        assert_loads_as_reference(folder, add_eos_token=True, padding_side="left")

    @pytest.mark.slow
    def test_each_argument(self, name, tmp_path):
        folder = folder_for(name, tmp_path, added=ADDED)
        for overrides in changed_arguments(name):
            assert_loads_as_reference(folder, **overrides)

    @pytest.mark.parametrize("extras", [None, ["<x>", "<y>"]])
    def test_with_extra_tokens(self, name, extras, tmp_path):
        stated = {"additional_special_tokens": extras}
        language = {"src_lang": "en_XX"}
        assert_loads_as_reference(folder_for(name, tmp_path / "config", stated | language))
        assert_loads_as_reference(folder_for(name, tmp_path / "map", language, stated))

    def test_saved_folder_loads_the_same(self, name, tmp_path):
        source = Source.pretrained(folder_for(name, tmp_path / "in", added=ADDED))
        source = source.with_tokens(["<new>"], special=False).replace({"pad_token": "<new pad>"})
        save(source, tmp_path / "out")
        saved = assert_loads_as_reference(tmp_path / "out")
        assert_same_pipeline(load(source).spec, saved.backend_tokenizer)
        assert type(saved).__name__ == name
        assert saved.special_tokens_map == load(source).settings["special_tokens"]


@pytest.mark.parametrize("name", sorted(registry()["classes"]))
def test_every_known_name_has_a_profile_or_is_refused(name, tmp_path):
    real = registry()["classes"][name]
    if real in PROFILES:
        assert_loads_as_reference(folder_for(name, tmp_path))
        return
    folder = write_folder(tmp_path, tokenizer_config={"tokenizer_class": name})
    if real == "PythonBackend":
        assert_loads_as_reference(folder)
        return
    with pytest.raises(SpecError, match="as_written=True") as refusal:
        load(Source.pretrained(folder))
    assert refusal.value.pointer == "/tokenizer_class"
    assert load(Source.pretrained(folder, as_written=True)).settings["tokenizer_class"] == real


def test_a_class_reads_scores_otherwise_than_the_file(tmp_path):
    folder = folder_for("T5Tokenizer", tmp_path)
    rebuilt = load(Source.pretrained(folder)).spec.model.scores[8]
    as_written = load(Source.pretrained(folder, as_written=True)).spec.model.scores[8]
    assert rebuilt == SCORE != as_written


@pytest.mark.parametrize(
    ("name", "kind"),
    [("BertTokenizer", "BPE"), ("GPT2Tokenizer", "WordPiece"), ("LlamaTokenizer", "Unigram")],
)
def test_a_class_takes_the_vocabulary_of_another_model(name, kind, tmp_path):
    config = {"tokenizer_class": name}
    assert_loads_as_reference(
        write_folder(tmp_path, small_tokenizer(kind), tokenizer_config=config)
    )


@pytest.mark.parametrize(
    ("name", "kind", "config", "pointer"),
    [
        ("T5Tokenizer", "BPE", {}, "/model"),
        ("XLNetTokenizer", "Unigram", {"unk_id": 5000}, "/model/vocab"),
        ("PegasusTokenizer", "Unigram", {"unk_token": "a"}, "/model/vocab"),
        ("RobertaTokenizer", "BPE", {"cls_token": None}, "/cls_token"),
        ("SplinterTokenizer", "WordPiece", {"question_token": "?"}, "/question_token"),
        ("NllbTokenizer", "BPE", {"src_lang": "French"}, "/src_lang"),
        ("WhisperTokenizer", "BPE", {"language": "Klingon"}, "/language"),
        ("WhisperTokenizer", "BPE", {"task": "sing"}, "/task"),
    ],
)
def test_what_a_class_cannot_build_is_refused(name, kind, config, pointer, tmp_path):
    config = {"tokenizer_class": name, **config}
    folder = write_folder(tmp_path, small_tokenizer(kind), tokenizer_config=config)
    with pytest.raises(SpecError) as refusal:
        load(Source.pretrained(folder))
    assert refusal.value.pointer == pointer


def test_code_gen_returns_type_ids_on_request(tmp_path, monkeypatch):
    real = tokenizer_class_from_name("CodeGenTokenizer")
    monkeypatch.setattr(real, "model_input_names", [*real.model_input_names])  # it is changed
    folder = folder_for("CodeGenTokenizer", tmp_path, {"return_token_type_ids": True})
    assert "token_type_ids" in assert_loads_as_reference(folder).model_input_names


def test_code_llama_without_infilling(tmp_path):
    folder = folder_for("CodeLlamaTokenizer", tmp_path, dict.fromkeys(INFILLING))
    assert_loads_as_reference(folder)
    assert load(Source.pretrained(folder)).settings["infilling_marker"] is None


def test_the_docs_list_every_profile():
    page = (ROOT / "docs/loading.md").read_text(encoding="utf-8")
    table = page.partition("## Classes")[2].partition("Every other class")[0]
    rows = [line.split("|")[2] for line in table.splitlines() if line.startswith("|")][2:]
    listed = {f"{name.strip()}Tokenizer" for row in rows for name in row.split(",")}
    assert listed == PROFILES.keys() - {"TokenizersBackend"}
