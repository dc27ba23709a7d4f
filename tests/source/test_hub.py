"""Hub names, against a mock of the hub on this machine."""

import hashlib
import json
import logging
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants
from support.folders import small_tokenizer

from isotok import EmbeddingInputs
from isotok.loading.rules import load
from isotok.source import Source

TOKENIZER = small_tokenizer().to_str().encode()
COMMITS = {"main": "a" * 40, "v2": "b" * 40}
FILES = {
    COMMITS["main"]: {
        "tokenizer.json": TOKENIZER,
        "tokenizer_config.json": b'{"model_max_length": 1}',
        "additional_chat_templates/rag.jinja": b"documents",
        "model.safetensors": b"weights",
        "text[0]/tokenizer.json": TOKENIZER,
        "text[0]/tokenizer_config.json": b'{"model_max_length": 3}',
        "vision/config.json": b"{}",
    },
    COMMITS["v2"]: {"tokenizer.json": TOKENIZER, "tokenizer_config.json": b'{"max_len": 2}'},
}
STATUSES = {"busy": 503, "forbidden": 403}


class Hub(BaseHTTPRequestHandler):
    """Every model under `acme/` has the same files; its name says how the hub treats it."""

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        pattern = r"(?:/api/models)?/acme/(\w+)(?:/(revision|tree|resolve)/([^/]+)/?(.*))?"
        if not (match := re.fullmatch(pattern, path)):
            return self.answer(404)
        model, action, revision, file = match.groups()
        commit = COMMITS.get(revision or "main", revision)
        allowed = self.headers.get("Authorization") == "Bearer mock-token"
        if model == "silent":
            return None
        if model in STATUSES:
            return self.answer(STATUSES[model])
        if model == "missing" or (model == "private" and not allowed):
            return self.answer(401, error="RepoNotFound")
        if commit not in FILES:
            return self.answer(404, error="RevisionNotFound")
        if action == "tree":
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": etag(data)}
                for name, data in FILES[commit].items()
            ]
            return self.answer(200, json.dumps(listing).encode())
        if action != "resolve":
            siblings = [{"rfilename": name} for name in FILES[commit]]
            info = {"id": f"acme/{model}", "sha": commit, "siblings": siblings}
            return self.answer(200, json.dumps(info).encode())
        if model == "gated" and not allowed:
            return self.answer(401, error="GatedRepo")
        self.server.fetched.add(file)
        return self.answer(200, FILES[commit][file], commit=commit)

    do_HEAD = do_GET

    def answer(self, status, body=b"", error="", commit=""):
        self.send_response(status)
        headers = {"X-Error-Code": error, "X-Repo-Commit": commit, "ETag": etag(body)}
        for key, value in (headers | {"Content-Length": str(len(body))}).items():
            if value:
                self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def etag(data):
    return hashlib.sha1(data).hexdigest()


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fetched = set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield server
        server.shutdown()


def limit(name, **options):
    return load(Source.pretrained(name, **options)).settings["model_max_length"]


def test_a_model_without_embedding_settings_loads_quietly(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("huggingface_hub"), "propagate", True)
    assert EmbeddingInputs.from_pretrained("acme/model", revision="v2").max_length == 2
    assert not caplog.records


def test_only_the_files_that_matter_are_fetched_and_only_once(hub, capfd):
    settings = load(Source.pretrained("acme/model")).settings
    assert settings["chat_template"] == {"rag": "documents"}
    assert hub.fetched == {
        "tokenizer.json",
        "tokenizer_config.json",
        "additional_chat_templates/rag.jinja",
    }
    hub.fetched.clear()
    capfd.readouterr()
    assert limit("acme/model") == 1
    assert not hub.fetched
    assert capfd.readouterr() == ("", "")


def test_force_download_fetches_again(hub):
    limit("acme/model")
    first = {*hub.fetched}
    hub.fetched.clear()
    assert limit("acme/model", force_download=True) == 1
    assert hub.fetched == first


def test_revision_subfolder_and_cache_dir(hub, tmp_path):
    assert limit("acme/model", subfolder="text[0]", cache_dir=tmp_path / "mine") == 3
    assert hub.fetched == {"text[0]/tokenizer.json", "text[0]/tokenizer_config.json"}
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
    assert limit("acme/model", revision="v2") == limit("acme/model", revision="b" * 40) == 2


@pytest.mark.parametrize("name", ["acme/private", "acme/gated"])
def test_a_token_opens_a_closed_model(name):
    assert limit(name, token="mock-token") == 1


def test_the_cache_serves_without_the_hub(monkeypatch):
    limit("acme/model")
    monkeypatch.setitem(STATUSES, "model", 503)
    assert limit("acme/model") == limit("acme/model", local_files_only=True) == 1
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert limit("acme/model") == 1


def test_a_cache_that_lacks_the_config_is_not_used(tmp_path):
    limit("acme/model")
    next(tmp_path.glob("cache/*/snapshots/*/tokenizer_config.json")).unlink()
    with pytest.raises(FileNotFoundError, match="no whole copy"):
        limit("acme/model", local_files_only=True)


@pytest.mark.parametrize(
    ("name", "options", "error", "advice"),
    [
        ("acme/missing", {}, FileNotFoundError, "no such model; check the spelling"),
        ("acme/private", {}, FileNotFoundError, "if the model is private, log in"),
        ("acme/gated", {}, PermissionError, "is gated; ask for access at .*/acme/gated"),
        ("acme/forbidden", {}, PermissionError, "HTTP 403.*token"),
        ("acme/busy", {}, ConnectionError, "HTTP 503, so try again"),
        ("acme/silent", {}, ConnectionError, "check the connection"),
        ("acme/model", {"revision": "v9"}, FileNotFoundError, "no revision 'v9'"),
        ("acme/model", {"local_files_only": True}, FileNotFoundError, "without local_files_only"),
        ("acme/model", {"subfolder": "vision"}, FileNotFoundError, "no vision/tokenizer.json"),
        ("acme/not a name", {}, FileNotFoundError, "nor a hub name"),
        ("./acme/model", {}, FileNotFoundError, "there is no folder"),
    ],
)
def test_a_failure_says_what_to_do(name, options, error, advice):
    with pytest.raises(error, match=advice):
        Source.pretrained(name, **options)


def test_offline_mode_is_named(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(FileNotFoundError, match="HF_HUB_OFFLINE"):
        Source.pretrained("acme/model")
