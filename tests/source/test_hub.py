"""Hub names, against a mock of the hub on this machine."""

import logging
import os
import subprocess
import sys

import huggingface_hub
import pytest
from huggingface_hub import constants, scan_cache_dir
from support.embedding_models import truncation, write_router, write_static_model

from isotok import EmbeddingInputs, Tokenizer
from isotok.cli import main

MAIN, V2, NEXT = "a" * 40, "b" * 40, "c" * 40
FAULTS = [
    *({step: fault} for step in ("revision", "tree", "resolve") for fault in (503, "page")),
    {"tokenizer_config.json": 503},
    {"tokenizer_config.json": "cut"},
    {"resolve": "silence"},
]


def limit(name="acme/model", **options):
    return Tokenizer.from_pretrained(name, engine="python", **options).model_max_length


def embedding(name="acme/model", **options):
    inputs = EmbeddingInputs.from_pretrained(name, engine="python", **options)
    return inputs.max_length, inputs.tokenizer.padding_side


def test_a_model_without_embedding_settings_loads_quietly(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("huggingface_hub"), "propagate", True)
    assert embedding(revision="v2") == embedding(revision="v2", local_files_only=True)
    assert embedding(revision="v2")[0] == 2
    assert not caplog.records


def test_only_the_files_that_matter_are_fetched_and_only_once(hub, capfd):
    assert Tokenizer.from_pretrained("acme/model").chat_template == {"rag": "documents"}
    assert hub.fetched == {
        *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "config.json"),
        "additional_chat_templates/rag.jinja",
    }
    hub.requests.clear()
    assert limit() == limit(revision=MAIN) == 512
    assert hub.requests == ["/api/models/acme/model/revision/main"]
    assert capfd.readouterr() == ("", "")
    assert not scan_cache_dir(constants.HF_HUB_CACHE).warnings


@pytest.mark.parametrize(
    ("options", "unused"),
    [
        ("local_files_only=True", "huggingface_hub.utils"),
        (f"revision='{MAIN}'", "huggingface_hub.utils"),
        ("", "huggingface_hub.hf_api"),
    ],
)
def test_a_warm_load_imports_little_of_the_client(hub, options, unused):
    limit()
    program = (
        f"import sys, isotok; isotok.Tokenizer.from_pretrained('acme/model', {options});"
        "print(*sys.modules)"
    )
    variables = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": constants.HF_HUB_CACHE}
    variables |= {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
    imported = subprocess.check_output([sys.executable, "-c", program], env=os.environ | variables)
    assert b"huggingface_hub.constants" in imported.split()
    assert unused.encode() not in imported.split()


def test_a_vocabulary_is_fetched_where_there_is_no_tokenizer_json(hub):
    del hub.commits[MAIN]["tokenizer.json"]
    assert limit() == limit(local_files_only=True) == 512
    assert "vocab.txt" in hub.fetched


def test_force_download_fetches_again(hub, tmp_path):
    limit()
    first = {*hub.fetched}
    hub.fetched.clear()
    next(tmp_path.glob("cache/*/snapshots/*/tokenizer_config.json")).write_text("{")
    assert limit(force_download=True) == 512
    assert hub.fetched == first


def test_revision_subfolder_and_cache_dir(hub, tmp_path):
    assert limit(subfolder="text[0]", cache_dir=tmp_path / "mine") == 3
    assert hub.fetched == {"text[0]/tokenizer.json", "text[0]/tokenizer_config.json"}
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
    assert limit(revision="v2") == limit(revision=V2) == 2


@pytest.mark.parametrize(
    ("subfolder", "limits"),
    [(".", (512, 256)), ("./", (512, 256)), ("./text[0]", (3, 3)), ("text[0]//", (3, 3))],
)
def test_a_subfolder_is_a_path(subfolder, limits):
    assert (limit(subfolder=subfolder), embedding(subfolder=subfolder)[0]) == limits


def test_the_first_module_can_have_a_folder_of_its_own(hub):
    files = hub.commits[MAIN]
    files["modules.json"] = files["modules.json"].replace(b'""', b'"./text[0]"')
    files["text[0]/sentence_xlnet_config.json"] = b'{"max_seq_length": 9}'
    assert embedding()[0] == embedding(local_files_only=True)[0] == 9


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda folder: write_static_model(folder, truncation=truncation(7)), 7),
        (lambda folder: write_router(folder, default_route="document"), 20),
    ],
)
def test_other_modules_fetch_their_own_files(hub, tmp_path, write, expected):
    folder = write(tmp_path / "model")
    paths = folder.rglob("*.json")
    hub.commits[MAIN] = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    assert embedding()[0] == embedding(local_files_only=True)[0] == expected


@pytest.mark.parametrize("name", ["acme/private", "acme/gated"])
def test_a_token_opens_a_closed_model(name):
    assert limit(name, token="mock-token") == 512


def test_a_new_commit_is_followed(hub):
    assert limit() == 512
    hub.refs["main"] = NEXT
    assert limit(local_files_only=True) == 512
    assert limit() == limit(local_files_only=True) == 600


@pytest.fixture
def resolve():
    if not hasattr(huggingface_hub, "resolve_revision"):
        pytest.skip("this huggingface_hub has no resolve_revision")
    return huggingface_hub.HfApi(constants.ENDPOINT).resolve_revision


def test_a_resolved_revision_stays_at_its_commit(hub, resolve):
    pinned = resolve("acme/model")
    hub.refs["main"] = NEXT
    assert (limit(revision=pinned), limit()) == (512, 600)
    assert embedding(revision=pinned) == (256, "right")
    assert limit(revision=pinned, local_files_only=True) == 512
    assert limit(local_files_only=True) == 600


def test_a_revision_that_was_resolved_for_another_model_is_its_branch(hub, resolve):
    pinned = resolve("acme/other")
    hub.refs["main"] = NEXT
    assert limit(revision=pinned) == 600


def test_convert_takes_the_settings_of_the_tokenizers_commit(hub, tmp_path):
    hub.after_request = lambda: hub.refs.update(main=NEXT)
    assert main(["convert", "acme/model", "--out", str(tmp_path / "out")]) == 0
    assert embedding(tmp_path / "out") == (256, "right")


def test_export_takes_the_settings_of_the_tokenizers_commit(hub, tmp_path):
    pytest.importorskip("isotok._kernel")
    command = ["export", "acme/model", "--target", "c", "--out", str(tmp_path / "out")]
    assert main([*command, "--revision", MAIN]) == 0
    hub.after_request = lambda: hub.refs.update(main=NEXT)
    assert main(command) == 0  # without --force, only the same files may be written again


def test_a_saved_model_loads_from_the_hub(hub, tmp_path):
    EmbeddingInputs.from_pretrained("acme/model", max_length=9).save_pretrained(tmp_path / "out")
    paths = (path for path in (tmp_path / "out").iterdir() if path.is_file())
    hub.commits[V2] = {path.name: path.read_bytes() for path in paths}
    assert embedding(revision="v2")[0] == embedding(revision="v2", local_files_only=True)[0] == 9


@pytest.mark.parametrize("load", [limit, embedding])
@pytest.mark.parametrize("files", [["model.safetensors"], ["config.json"]])
def test_a_model_without_a_tokenizer_leaves_a_sound_cache(hub, load, files):
    hub.commits[MAIN] = {name: hub.commits[MAIN][name] for name in files}
    with pytest.raises(FileNotFoundError, match=r"has no tokenizer\.json"):
        load()
    assert not scan_cache_dir(constants.HF_HUB_CACHE).warnings


@pytest.mark.parametrize("has_tokenizer_json", [True, False])
def test_one_commit_is_used_though_the_branch_moves(hub, has_tokenizer_json):
    if not has_tokenizer_json:
        del hub.commits[MAIN]["tokenizer.json"]
    hub.after_request = lambda: hub.refs.update(main=NEXT)
    assert embedding() == (256, "right")


@pytest.mark.parametrize("faults", FAULTS, ids=str)
def test_a_whole_copy_serves_while_a_new_commit_cannot_be_had(hub, faults):
    assert embedding() == (256, "right")
    hub.refs["main"], hub.faults = NEXT, faults
    assert embedding() == embedding(local_files_only=True) == (256, "right")
    assert limit() == limit(local_files_only=True) == 512
    hub.faults = {}
    assert embedding() == (300, "left")


def test_a_copy_serves_without_waiting_for_retries(hub):
    limit()
    hub.refs["main"], hub.faults = NEXT, {"resolve": 503}
    hub.requests.clear()
    assert limit() == 512
    assert sum("/resolve/" in path for path in hub.requests) == 1


@pytest.mark.parametrize("faults", FAULTS, ids=str)
def test_a_failed_download_is_an_os_error_and_leaves_no_half_copy(hub, faults):
    hub.faults = faults
    with pytest.raises(ConnectionError, match=r"no whole copy.*try again"):
        limit()
    with pytest.raises(FileNotFoundError, match="no whole copy"):
        limit(revision=MAIN, local_files_only=True)
    hub.faults = {}
    assert limit() == 512
    hub.faults = faults
    with pytest.raises(ConnectionError, match=r"cannot download 'acme/model' again.*try again"):
        limit(force_download=True)
    assert limit(local_files_only=True) == 512


@pytest.mark.parametrize("file", ["tokenizer_config.json", "additional_chat_templates/rag.jinja"])
def test_a_cache_that_has_lost_a_file_is_mended_or_not_used(tmp_path, file):
    limit()
    (path := next(tmp_path.glob(f"cache/*/snapshots/*/{file}"))).unlink()
    with pytest.raises(FileNotFoundError, match=f"no whole copy.*{file} is not cached"):
        limit(local_files_only=True)
    assert limit(revision=MAIN) == 512
    assert path.exists()


@pytest.mark.parametrize(
    ("name", "options", "error", "advice"),
    [
        ("acme/missing", {}, FileNotFoundError, "no such model; check the spelling"),
        ("acme/private", {}, FileNotFoundError, "if the model is private, log in"),
        ("acme/gated", {}, PermissionError, "is gated; ask for access at .*/acme/gated"),
        ("acme/403", {}, PermissionError, "HTTP 403.*token"),
        ("acme/503", {}, ConnectionError, "HTTP 503, so try again"),
        ("acme/silence", {}, ConnectionError, "check the connection"),
        ("acme/page", {}, ConnectionError, "perhaps a login page"),
        ("acme/model", {"revision": "v9"}, FileNotFoundError, "no revision 'v9'"),
        ("acme/model", {"local_files_only": True}, FileNotFoundError, "without local_files_only"),
        (
            "acme/model",
            {"local_files_only": True, "force_download": True},
            FileNotFoundError,
            "again; load it once without local_files_only",
        ),
        ("acme/model", {"subfolder": "1_Pooling"}, FileNotFoundError, "no 1_Pooling.tokenizer"),
        ("acme/model", {"subfolder": "../x"}, FileNotFoundError, "outside the model's repository"),
        ("acme/not a name", {}, FileNotFoundError, "nor a hub name"),
        ("./acme/model", {}, FileNotFoundError, "there is no folder"),
    ],
)
def test_a_failure_says_what_to_do(name, options, error, advice):
    with pytest.raises(error, match=advice):
        limit(name, **options)


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_hub(tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises((NotADirectoryError, FileNotFoundError), match=r"cache[/\\]"):
        limit()


def test_offline_mode(monkeypatch):
    limit()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert limit() == 512
    with pytest.raises(FileNotFoundError, match="HF_HUB_OFFLINE"):
        limit(revision="v2")
