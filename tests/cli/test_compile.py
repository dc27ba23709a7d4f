"""After `isotok compile`, no load or call compiles anything or writes to the cache."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from support.capped import run_capped
from support.data import FIXTURES
from support.embedding_models import KINDS
from support.fixtures import ours, theirs

import isotok
from isotok import EmbeddingInputs, Tokenizer
from isotok.cli import main

disk_cache = pytest.importorskip("isotok.native.disk_cache")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ISOTOK_CACHE", str(tmp_path / "tables"))
    return tmp_path / "tables"


@pytest.fixture
def compiled(monkeypatch):
    """Whatever is compiled is kept, so from then on that fails the test."""

    def run(model, *flags):
        assert main(["compile", str(model), *flags]) == 0
        monkeypatch.setattr(disk_cache, "keep", lambda *_: pytest.fail("it compiled"))
        return model

    return run


def changed(folder, name, file="tokenizer_config.json", **fields):
    path = shutil.copytree(FIXTURES / name, folder / "model") / file
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))
    return path.parent


def test_a_folder_under_any_of_its_names(compiled, cache, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = compiled(changed(tmp_path, "wordpiece"))
    assert capsys.readouterr().out == f"{cache}\n"
    for name in (model, "model", "./model"):
        tok = Tokenizer.from_pretrained(name, padding_side="left")
        assert tok.encode("The ferry") == theirs("wordpiece").encode("The ferry")


def test_a_file_and_as_written(compiled):
    file = FIXTURES / "unigram" / "tokenizer.json"
    assert main(["compile", str(file)]) == 0
    compiled(file.parent, "--as-written")
    assert Tokenizer.from_file(file).engine == "native"
    assert Tokenizer.from_pretrained(file.parent, as_written=True).engine == "native"


def test_the_second_base_of_literal(compiled, tmp_path):
    ours("chat-bpe").replace(pad_token="e").save_pretrained(tmp_path / "model")
    tok = Tokenizer.from_pretrained(compiled(tmp_path / "model"))
    assert tok.pad_token_id not in tok.encode("The keeper", literal=True)


def test_a_literal_chat_whose_control_token_is_not_special(compiled, tmp_path):
    template = "{{ messages[0].content }}the"
    tok = ours("chat-bpe").with_tokens(["the"]).replace(chat_template=template)
    tok.save_pretrained(tmp_path / "model")
    tok = Tokenizer.from_pretrained(compiled(tmp_path / "model"))
    chat = [{"role": "user", "content": "the"}]
    ids = tok.apply_chat_template(chat, literal=True, return_dict=False)
    assert ids.count(tok.convert_tokens_to_ids("the")) == 1


def test_the_targets_of_a_translation_model(compiled, tmp_path):
    languages = {"src_lang": "en_XX", "tgt_lang": "ro_RO"}
    model = changed(tmp_path, "unigram", tokenizer_class="MBartTokenizer", **languages)
    tok = Tokenizer.from_pretrained(compiled(model))
    assert tok(text_target="a")["input_ids"][-1] == tok.convert_tokens_to_ids("ro_RO")


def test_infilling(compiled, tmp_path):
    model = changed(tmp_path, "byte-fallback", tokenizer_class="CodeLlamaTokenizer")
    tok = Tokenizer.from_pretrained(compiled(model))
    for framed in (True, False):
        ids = tok.encode("a<FILL_ME>b", add_special_tokens=framed)
        assert ids != tok.encode("a<FILL_ME>b", add_special_tokens=framed, literal=True)


@pytest.mark.parametrize("kind", ["lower case", "colbert", "static", "router", "own folder"])
def test_embedding_inputs(compiled, tmp_path, kind):
    inputs = EmbeddingInputs.from_pretrained(compiled(KINDS[kind](tmp_path / "model")))
    assert inputs("The ferry", "query")["input_ids"].size


def test_for_transformers(compiled, tmp_path):
    model = changed(tmp_path, "chat-bpe", pad_token="e")
    tok = isotok.AutoTokenizer.from_pretrained(compiled(model, "--transformers"))
    assert tok.pad_token_id not in tok("The keeper", literal=True)["input_ids"]


@pytest.mark.parametrize(
    ("setting", "complaint"), [("", "ISOTOK_CACHE is empty"), (f"{os.devnull}/x", "cannot store")]
)
def test_it_fails_without_a_cache_to_write(monkeypatch, capsys, setting, complaint):
    monkeypatch.setenv("ISOTOK_CACHE", setting)
    assert main(["compile", str(FIXTURES / "wordpiece")]) == 2
    said = capsys.readouterr()
    assert complaint in said.err and said.err.count("\n") == 1 and not said.out


def test_it_fails_for_a_tokenizer_that_needs_python(tmp_path, capsys):
    normalizer = {"type": "Replace", "pattern": {"Regex": r"(a)\1"}, "content": ""}
    model = changed(tmp_path, "wordpiece", "tokenizer.json", normalizer=normalizer)
    assert main(["compile", str(model), "--as-written"]) == 1
    assert "backreference" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no umask")
@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_it_says_if_other_users_cannot_read_the_tables(capsys, umask):
    before = os.umask(umask)
    try:
        assert main(["compile", str(FIXTURES / "wordpiece")]) == 0
    finally:
        os.umask(before)
    assert ("other users cannot read" in capsys.readouterr().err) == (umask == 0o077)


@pytest.mark.skipif(sys.platform != "linux", reason="it forks and changes the user")
def test_a_cache_that_cannot_be_written_serves_another_user(compiled, monkeypatch):
    """Only root can become another user. Anyone else reads their own cache, made read-only."""
    expected = theirs("wordpiece").encode("The ferry")

    def check():
        if os.geteuid() == 0:
            os.setgid(65534)
            os.setuid(65534)
        assert not os.access(cache, os.W_OK)
        assert Tokenizer.from_pretrained(model).encode("The ferry") == expected

    with tempfile.TemporaryDirectory() as root:  # pytest's own folders are private
        monkeypatch.setenv("ISOTOK_CACHE", str(cache := Path(root, "tables")))
        before = os.umask(0o022)
        try:
            model = compiled(changed(Path(root), "wordpiece"))
        finally:
            os.umask(before)
        Path(root).chmod(0o755)
        cache.chmod(0o555)
        run_capped(check)
