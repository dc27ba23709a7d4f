import json
import socket
import threading
import time

import pytest
from huggingface_hub import constants, file_download, hf_api
from support.data import FIXTURES
from support.embedding_models import TRANSFORMER
from support.hub import Hub


def encoded(files):
    return {
        name: data if isinstance(data, bytes) else json.dumps(data).encode()
        for name, data in files.items()
    }


def only_for(server, look_up):
    """Each version of the client keeps the hub's address in other places. None may be missed."""

    def guarded(host, port, *arguments, **options):
        if (host, port) != server.server_address:
            pytest.fail(f"a request went to {host}, not to the mock")
        return look_up(host, port, *arguments, **options)

    return guarded


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """`main` is a cased BERT for embedding. The limits tell the commits and folders apart."""
    tokenizer = json.loads((FIXTURES / "wordpiece" / "tokenizer.json").read_bytes())
    vocab = tokenizer["model"]["vocab"]
    tokenizer["normalizer"]["lowercase"] = False
    tokenizer["truncation"] = None
    main = {
        "tokenizer.json": tokenizer,
        "vocab.txt": "\n".join(sorted(vocab, key=vocab.get)).encode(),
        "tokenizer_config.json": {"model_max_length": 512, "do_lower_case": False},
        "special_tokens_map.json": {"bos_token": "[CLS]"},
        "config.json": {"model_type": "bert"},
        "additional_chat_templates/rag.jinja": b"documents",
        "modules.json": [{"path": "", "type": TRANSFORMER}, {"path": "1_Pooling"}],
        "sentence_bert_config.json": {"max_seq_length": 256},
        "1_Pooling/config.json": {},
        "model.safetensors": b"weights",
        "text[0]/tokenizer.json": tokenizer,
        "text[0]/tokenizer_config.json": {"model_max_length": 3},
    }
    next_main = main | {
        "tokenizer_config.json": {"model_max_length": 600, "padding_side": "left"},
        "sentence_bert_config.json": {"max_seq_length": 300},
    }
    v2 = {"tokenizer.json": tokenizer, "tokenizer_config.json": {"max_len": 2}}
    commits = {"a" * 40: encoded(main), "b" * 40: encoded(v2), "c" * 40: encoded(next_main)}
    with Hub(commits, {"main": "a" * 40, "v2": "b" * 40}) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        # Before version 1.0, downloads go by a copy of it.
        monkeypatch.setattr(file_download, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)  # behind the client's functions
        monkeypatch.setattr(socket, "getaddrinfo", only_for(server, socket.getaddrinfo))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(time, "sleep", lambda _: None)  # between the client's retries
        yield server
        server.shutdown()
