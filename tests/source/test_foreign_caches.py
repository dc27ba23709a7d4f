"""Caches that other programs filled: a file that is not there may still exist."""

from contextlib import suppress

import pytest
from huggingface_hub import constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import EntryNotFoundError

from isotok import EmbeddingInputs, Tokenizer
from isotok.cli import main

NAME, MAIN = "acme/model", "a" * 40


def fetch(*files):
    for file in files:
        with suppress(EntryNotFoundError):
            hf_hub_download(NAME, file)


@pytest.fixture
def auto_tokenizer(monkeypatch):
    transformers = pytest.importorskip("transformers")
    # It keeps one client, and with it the address of the hub.
    monkeypatch.setattr(transformers.utils.hub, "_hf_api", None, raising=False)
    # Version 4 keeps the cache's folder too.
    monkeypatch.setattr(
        transformers.utils.hub, "TRANSFORMERS_CACHE", constants.HF_HUB_CACHE, raising=False
    )
    return lambda: transformers.AutoTokenizer.from_pretrained(NAME)


@pytest.fixture(params=["local_files_only", "503"])
def go_offline(request, hub):
    def options():
        hub.faults = {"revision": 503, "tree": 503, "resolve": 503}
        return {"engine": "python", "local_files_only": request.param == "local_files_only"}

    return options


@pytest.mark.parametrize("marks", [True, False])
@pytest.mark.parametrize("absent", ["", "tokenizer.json", "special_tokens_map.json"])
def test_what_transformers_cached_is_a_tokenizer_but_no_embedding_model(
    hub, auto_tokenizer, go_offline, marks, absent
):
    hub.marks_absence = marks
    hub.commits[MAIN].pop(absent, None)
    expected, options = auto_tokenizer(), go_offline()
    tok = Tokenizer.from_pretrained(NAME, **options)
    assert tok.encode("The light") == expected.encode("The light") != tok.encode("the light")
    assert tok.special_tokens_map == expected.special_tokens_map
    with pytest.raises(OSError, match=r"modules\.json is not cached, and not known to be absent"):
        EmbeddingInputs.from_pretrained(NAME, **options)
    hub.faults = {}
    assert EmbeddingInputs.from_pretrained(NAME).max_length == 256


def test_a_config_that_is_known_to_be_absent_is_not_needed(hub, auto_tokenizer, go_offline):
    del hub.commits[MAIN]["tokenizer_config.json"]
    expected = auto_tokenizer().encode("The light")
    assert Tokenizer.from_pretrained(NAME, **go_offline()).encode("The light") == expected


@pytest.mark.parametrize(
    ("files", "unknown"),
    [
        ("tokenizer.json config.json", "tokenizer_config.json"),
        ("tokenizer.json config.json vocab.txt", "tokenizer_config.json"),
        ("tokenizer.json tokenizer_config.json", "config.json"),
        ("tokenizer_config.json config.json", "tokenizer.json"),
        ("tokenizer.json tokenizer_config.json config.json absent", "special_tokens_map.json"),
    ],
)
def test_a_file_that_may_matter_is_not_taken_for_absent(hub, go_offline, files, unknown):
    fetch(*files.split())
    with pytest.raises(OSError, match=rf"\({unknown} is not cached"):
        Tokenizer.from_pretrained(NAME, **go_offline())
    hub.faults = {}
    tok = Tokenizer.from_pretrained(NAME)
    assert (tok.model_max_length, tok.bos_token) == (512, "[CLS]")


def test_what_a_listing_reveals_counts_even_if_the_download_then_fails(hub):
    fetch("tokenizer.json", "tokenizer_config.json", "config.json")
    hub.faults = {"resolve": 503}
    with pytest.raises(ConnectionError, match=r"special_tokens_map\.json is not cached"):
        Tokenizer.from_pretrained(NAME)


def test_a_whole_snapshot_loads_offline(go_offline):
    snapshot_download(NAME)
    assert EmbeddingInputs.from_pretrained(NAME, **go_offline()).max_length == 256


def test_half_of_the_embedding_settings_do_not_load(go_offline):
    fetch("tokenizer.json", "tokenizer_config.json", "config.json", "modules.json")
    with pytest.raises(OSError, match=r"config_sentence_transformers\.json is not cached"):
        EmbeddingInputs.from_pretrained(NAME, **go_offline())


def test_the_chunk_command_does_not_guess_the_limit(hub, tmp_path, capsys):
    fetch("tokenizer.json", "tokenizer_config.json", "config.json")
    hub.faults = {"revision": 503}
    (text := tmp_path / "a.txt").write_text("light")
    assert main(["chunk", NAME, str(text)]) == 2
    assert "modules.json is not cached" in capsys.readouterr().err
    assert main(["chunk", NAME, str(text), "--max-tokens", "9"]) == 0


def test_verify_compares_with_the_commit_that_it_loaded(hub, auto_tokenizer):
    pytest.importorskip("transformers", "5", reason="version 4 gives other ids for this model")
    hub.after_request = lambda: hub.refs.update(main="c" * 40)  # which lower-cases
    assert main(["verify", NAME]) == 0
