import json
import os
import shutil
import subprocess
import sys
from multiprocessing import get_context

import pytest
from support.data import FIXTURES
from support.fixtures import theirs

from isotok import Tokenizer
from isotok.source import Source

pytest.importorskip("isotok._kernel")
from isotok.native import disk_cache, table_file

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


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:],
        lambda data: b"<html>" + data,
        lambda data: table_file.pack(table_file.unpack(memoryview(data)) | {"steps": []}),
        lambda data: table_file.pack(table_file.unpack(memoryview(data)) | {"key": "another"}),
    ],
    ids=["empty", "cut off", "one bit", "foreign", "unsound", "another model's"],
)
def test_a_damaged_file_is_rebuilt(folder, damage):
    assert works()
    (file,) = folder.iterdir()
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert works()
    assert file.read_bytes() == whole


def test_a_changed_file_is_never_served_from_the_cache(folder, tmp_path):
    model = shutil.copytree(FIXTURES / "wordpiece", tmp_path / "model")
    before = Tokenizer.from_pretrained(model).encode("The")
    config = model / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"do_lower_case": False}))
    assert before != Tokenizer.from_pretrained(model).encode("The")


@pytest.mark.parametrize("setting", ["", "/dev/null/tables"])
def test_no_usable_folder_only_costs_time(monkeypatch, tmp_path, setting):
    monkeypatch.setenv("ISOTOK_CACHE", setting)
    monkeypatch.chdir(tmp_path)
    assert works()
    assert not list(tmp_path.iterdir())


def test_the_least_recently_used_files_go(folder, monkeypatch):
    assert works("unigram")
    (old,) = folder.iterdir()
    os.utime(old, (0, 0))
    (folder / "notes.txt").write_text("not ours")
    monkeypatch.setattr(disk_cache, "MOST_BYTES", old.stat().st_size + 1)
    assert works("wordlevel")
    assert not old.exists()
    assert (folder / "notes.txt").exists()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_processes_may_fill_the_cache_at_once(folder):
    assert works()
    (file,) = folder.iterdir()
    whole, key = file.read_bytes(), Source.pretrained(FIXTURES / "wordpiece").digest()
    shutil.rmtree(folder)
    context = get_context("fork")
    together = context.Barrier(3)

    def fill():
        together.wait(60)
        assert works()
        for _ in range(15):  # a reader never meets half a file
            disk_cache.write(key, disk_cache.read(key))

    children = [context.Process(target=fill) for _ in range(3)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0, 0]
    assert [path.read_bytes() for path in folder.iterdir()] == [whole]
