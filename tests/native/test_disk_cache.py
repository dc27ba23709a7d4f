import json
import os
import shutil
import subprocess
import sys
from multiprocessing import get_context
from warnings import catch_warnings

import pytest
from support.capped import run_capped
from support.data import FIXTURES
from support.fixtures import theirs
from support.systems import needs_fork, needs_posix
from support.table_files import resealed
from transformers import AutoTokenizer

from isotok import Tokenizer
from isotok.loading import rules

pytest.importorskip("isotok._kernel")
from isotok._kernel import pack
from isotok.native import disk_cache

TEXT = "The lighthouse, é 灯台 <s> [SEP] 😀  x"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ISOTOK_CACHE", str(tmp_path / "tables"))
    return tmp_path / "tables"


def works(name="wordpiece"):
    tok = Tokenizer.from_pretrained(FIXTURES / name)
    return tok.engine == "native" and tok.encode(TEXT) == theirs(name).encode(TEXT)


def test_a_second_start_imports_nothing_heavy(folder):
    code = f"""
import sys, isotok
print(isotok.Tokenizer.from_pretrained({str(FIXTURES / "unigram")!r}).encode({TEXT!r}))
heavy = "numpy", "regex", "jsonschema", "huggingface_hub", "isotok.spec", "isotok.compile"
print(sum(name in sys.modules for name in heavy))
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", code]).splitlines() for _ in range(2)
    )
    assert json.loads(first[0]) == json.loads(second[0]) == theirs("unigram").encode(TEXT)
    assert int(first[1]) > 0 == int(second[1])


def test_a_first_start_on_sound_files_imports_no_reference_engine(folder):
    code = f"""
import sys, isotok
isotok.Tokenizer.from_pretrained({str(FIXTURES / "chat-bpe")!r})
print([name for name in ("regex", "isotok.reference.engine") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"[]"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:],
        lambda data: b"<html>" + data,
        lambda data: resealed(data.replace(b"bounds", b"sounds")),
        lambda data: pack({"key": "another"}),
        lambda data: data[:8] + b"an older version" + data[24:],
    ],
    ids=["empty", "cut off", "one bit", "foreign", "unsound", "another model's", "old"],
)
def test_a_damaged_file_is_rebuilt(folder, damage):
    assert works()
    layer, base = sorted(folder.iterdir(), key=lambda file: file.stat().st_size)
    for file in (layer, base):
        whole = file.read_bytes()
        file.unlink()
        file.write_bytes(damage(whole))
        assert works()
        assert file.read_bytes() == whole


@needs_posix
@pytest.mark.parametrize(("umask", "mode"), [(0o077, 0o400), (0o022, 0o444), (0, 0o444)])
def test_files_are_read_only_and_honour_the_umask(folder, umask, mode):
    before = os.umask(umask)
    try:
        assert works()
    finally:
        os.umask(before)
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {mode}
    assert folder.stat().st_mode & 0o777 == 0o777 & ~umask


def test_a_failed_write_leaves_no_draft(folder):
    resource = pytest.importorskip("resource")

    def check():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        assert works()

    theirs("wordpiece")
    run_capped(check)
    assert list(folder.iterdir()) == []


def test_changed_copies_add_no_base_and_load_nothing_heavy(folder):
    code = f"""
import pickle, sys, isotok
tok = isotok.Tokenizer.from_pretrained({str(FIXTURES / "chat-bpe")!r}, model_max_length=9)
tok = tok.replace(padding_side="left", pad_token=tok.eos_token).with_tokens(["ferryman", "<a>"])
tok = pickle.loads(pickle.dumps(tok.with_tokens(["<b>"], special=True)))
ids = tok.encode("a ferryman<b>", literal=True)
print(tok.decode_stream().step(ids), tok.token_bytes(ids[0]), tok.convert_tokens_to_string(["a"]))
print([name for name in ("numpy", "jsonschema", "isotok.spec") if name in sys.modules])
"""
    tok = Tokenizer.from_pretrained(FIXTURES / "chat-bpe")
    files = set(folder.iterdir())
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == "a ferryman<b> b'a' a\n[]\n"
    assert set(folder.iterdir()) == files
    tok.replace(add_bos_token=True, bos_token=tok.eos_token)  # this needs the loading rules
    (layer,) = set(folder.iterdir()) - files
    assert layer.stat().st_size < max(file.stat().st_size for file in files) / 10


def refuse_to_read_the_files(monkeypatch):
    monkeypatch.setattr(rules, "read_configs", lambda _: pytest.fail("it went back to the files"))


@pytest.mark.parametrize(
    ("kind", "fixture", "source", "target"),
    [
        ("NllbTokenizer", "byte-fallback", "deu_Latn", "ron_Latn"),
        ("MBartTokenizer", "unigram", "en_XX", "de_DE"),
    ],
)
@pytest.mark.parametrize("in_config", [False, True])
def test_a_target_text_needs_only_the_tables(
    folder, tmp_path, monkeypatch, kind, fixture, source, target, in_config
):
    languages = {"src_lang": source, "tgt_lang": target}
    config, overrides = (languages, {}) if in_config else ({}, languages)
    shutil.copy(FIXTURES / fixture / "tokenizer.json", tmp_path)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": kind, **config}))
    reference = AutoTokenizer.from_pretrained(tmp_path, **overrides)
    Tokenizer.from_pretrained(tmp_path, **overrides)
    refuse_to_read_the_files(monkeypatch)
    tok = Tokenizer.from_pretrained(tmp_path, **overrides)
    assert dict(tok(TEXT, text_target=TEXT)) == dict(reference(TEXT, text_target=TEXT))
    changed = tok.replace(model_max_length=99).with_tokens(["<new>"])
    reference.add_tokens(["<new>"])
    assert dict(changed(TEXT, text_target="a<new>")) == dict(reference(TEXT, text_target="a<new>"))


def test_a_second_base_for_literal_is_found_without_the_files(folder, monkeypatch):
    def load():
        return Tokenizer.from_pretrained(FIXTURES / "chat-bpe", pad_token="e")

    expected = Tokenizer.from_pretrained(FIXTURES / "chat-bpe", pad_token="e", engine="python")
    ids, tok = expected.encode("the ferry", literal=True), load()
    files = set(folder.iterdir())
    assert tok.encode("the ferry", literal=True) == ids
    assert set(folder.iterdir()) > files
    refuse_to_read_the_files(monkeypatch)
    assert load().encode("the ferry", literal=True) == ids


def test_a_changed_file_is_never_served_from_the_cache(folder, tmp_path):
    model = shutil.copytree(FIXTURES / "wordpiece", tmp_path / "model")
    before = Tokenizer.from_pretrained(model).encode("The")
    config = model / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"do_lower_case": False}))
    assert before != Tokenizer.from_pretrained(model).encode("The")


@pytest.mark.parametrize(("setting", "warnings"), [("", 0), ("/dev/null/tables", 1)])
def test_no_usable_folder_costs_time_and_a_warning(monkeypatch, tmp_path, setting, warnings):
    monkeypatch.setenv("ISOTOK_CACHE", setting)
    monkeypatch.chdir(tmp_path)
    with catch_warnings(record=True, action="always") as caught:
        assert works() and works("unigram")
    assert sum(f"cannot store tables in {setting}" in str(w.message) for w in caught) == warnings
    assert not list(tmp_path.iterdir())


def test_the_least_recently_used_files_go(folder, monkeypatch):
    assert works("unigram")
    old = max(folder.iterdir(), key=lambda file: file.stat().st_size)
    os.utime(old, (0, 0))
    (folder / "notes.txt").write_text("not ours")
    monkeypatch.setattr(disk_cache, "MOST_BYTES", old.stat().st_size + 1)
    assert works("wordlevel")
    assert not old.exists()
    assert (folder / "notes.txt").exists()


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork")
def test_processes_may_fill_the_cache_at_once(folder):
    assert works()
    files = {path: path.read_bytes() for path in folder.iterdir()}
    shutil.rmtree(folder)
    context = get_context("fork")
    together = context.Barrier(3)

    def fill():
        together.wait(60)
        assert works()
        for _ in range(15):  # a reader never meets half a file
            disk_cache.keep("shared", {"text": "a" * 10**6})
            assert len(disk_cache.read("shared").field("text")) == 10**6

    children = [context.Process(target=fill) for _ in range(3)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0, 0]
    assert {path: path.read_bytes() for path in files} == files
    assert len(list(folder.iterdir())) == len(files) + 1
