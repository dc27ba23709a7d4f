import json
import os
import shutil
import subprocess
import sys
from random import Random

import pytest
from support.data import FIXTURES
from support.fixtures import NAMES, theirs

from isotok import Tokenizer
from isotok.loading.source import Source
from isotok.request import Request

kernel = pytest.importorskip("isotok._kernel")
from isotok.native import disk_cache, table_file  # noqa: E402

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


def arrays_in(table):
    for key, value in table.items():
        if isinstance(value, memoryview | int):
            yield table, key
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, dict):
                yield from arrays_in(child)


@pytest.mark.parametrize("name", NAMES)
def test_the_kernel_refuses_or_survives_any_table(folder, name):
    """Past the checksum, so only the kernel's own checks stand in the way."""
    assert works(name)
    key, rng, refused = Source.pretrained(FIXTURES / name).digest(), Random(0), 0
    request = Request(columns=["input_ids", "offset_mapping", "tokens"])
    for _ in range(int(os.environ.get("ISOTOK_TABLES", 200))):
        tables = disk_cache.read(key)
        table, field = rng.choice(list(arrays_in(tables)))
        if isinstance(table[field], int):
            table[field] = rng.choice([0, 1, 7, 2**24, 2**32 - 1])
        else:
            data = bytearray(table[field][: rng.choice([None, None, None, 8, 0])])
            for place in rng.choices(range(len(data)), k=rng.choice([1, 30]) if data else 0):
                data[place] = rng.choice([0, 1, 0x80, 0xFF, rng.randrange(256)])
            table[field] = data
        try:
            machine = kernel.Machine(tables, None, 1)
            machine.decode(machine.encode(TEXT * 9, True, 0) + list(range(300)), False)
            machine.encode_batch([TEXT], [TEXT], request)
        except kernel.BadTable:
            refused += 1
        except (ValueError, RuntimeError):
            pass
    assert refused > 20
