"""What differs between systems. Every wheel runs these, so they need no reference library."""

import json
import os
import shutil
import subprocess
import sys
import threading
from importlib import import_module

import pytest
from support.data import FIXTURES

from isotok import Tokenizer

pytest.importorskip("isotok._kernel")
from isotok import _kernel
from isotok.native import disk_cache

MODEL = FIXTURES / "chat-bpe"
VECTORS = json.loads((MODEL / "vectors.json").read_bytes())
ISOTOK = [sys.executable, "-m", "isotok"]
ODD_NAME = "Größe 灯台 😀"
TEXT = "Größe\r\n灯台\n😀\x1a."  # Windows's text mode would end at \x1a


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.setenv("ISOTOK_CACHE", str(tmp_path / ODD_NAME))
    return tmp_path / ODD_NAME


def is_right(tok):
    return tok.engine == "native" and all(tok.encode(v["text"]) == v["ids"] for v in VECTORS)


def python(code):
    start = f"import isotok\ntok = isotok.Tokenizer.from_pretrained({str(MODEL)!r}, threads=2)\n"
    return subprocess.run([sys.executable, "-c", start + code], capture_output=True, timeout=120)


def test_the_vector_code_is_the_best_that_the_processor_has(monkeypatch):
    monkeypatch.delenv("ISOTOK_VECTOR", raising=False)
    has = import_module("numpy._core._multiarray_umath").__cpu_features__
    best = {"avx512": "AVX512VBMI2", "avx2": "AVX2", "neon": "ASIMD"}
    expected = next((name for name, feature in best.items() if has.get(feature)), "scalar")
    hides_avx512 = sys.platform == "darwin" and expected == "avx512"  # until a thread has used it
    assert _kernel.vector_code() in ({"avx2", "avx512"} if hides_avx512 else {expected})


def test_paths_outside_ascii(tables, tmp_path, monkeypatch):
    model = shutil.copytree(MODEL, tmp_path / f"model {ODD_NAME}")
    assert is_right(Tokenizer.from_pretrained(model))
    monkeypatch.setattr(disk_cache, "keep", lambda *_: pytest.fail("it compiled again"))
    assert is_right(Tokenizer.from_pretrained(model))


def test_the_default_folder_of_the_cache(tmp_path, monkeypatch):
    for name in ("ISOTOK_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "Local"))
    disk_cache.keep("key", {})
    assert len(list((tmp_path / ("Local" if os.name == "nt" else ".cache")).glob("isotok/*"))) == 1


def test_a_damaged_table_file_is_replaced(tables):
    disk_cache.keep("key", {"text": "whole"})
    (file,) = tables.iterdir()
    mode = file.stat().st_mode
    file.unlink()
    file.write_bytes(b"damaged")
    file.chmod(mode)
    disk_cache.keep("key", {"text": "whole"})
    assert disk_cache.read("key").field("text") == b"whole"
    assert list(tables.iterdir()) == [file]


def test_tables_in_use_outlast_the_cleaning_of_the_cache(tables, monkeypatch):
    disk_cache.keep("unused", {})
    (unused,) = tables.iterdir()
    os.utime(unused, (0, 0))
    tok = Tokenizer.from_pretrained(MODEL)
    monkeypatch.setattr(disk_cache, "MOST_BYTES", 0)
    disk_cache.keep("another", {})
    assert not unused.exists()
    assert is_right(tok)


@pytest.mark.filterwarnings("error")
def test_keeping_tables_that_are_in_use_leaves_no_draft(tables):
    first, second = (disk_cache.keep("key", {"text": "same"}) for _ in range(2))
    assert first.field("text") == second.field("text") == b"same"
    assert len(list(tables.iterdir())) == 1


def test_tables_in_use_cannot_be_written_to(tables):
    in_use = disk_cache.keep("key", {"text": "whole"})
    (file,) = tables.iterdir()
    if file.stat().st_mode & 0o222:  # as on Windows
        with pytest.raises(PermissionError):
            file.open("r+b")
    assert in_use.field("text") == b"whole"


def test_saving_over_an_open_file_is_all_or_nothing(tmp_path):
    def files():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    Tokenizer.from_pretrained(MODEL).save_pretrained(tmp_path)
    before, changed = files(), Tokenizer.from_pretrained(tmp_path).with_tokens(["ferryman"])
    with open(tmp_path / "tokenizer_config.json", "rb"):
        if os.name == "nt":
            with pytest.raises(PermissionError, match=r"tokenizer_config\.json"):
                changed.save_pretrained(tmp_path)
            assert files() == before
    changed.save_pretrained(tmp_path)
    assert "ferryman" in Tokenizer.from_pretrained(tmp_path).get_vocab()
    assert not any(b"\r" in data for data in files().values())


def test_errors_cross_the_binding(tmp_path):
    tok = Tokenizer.from_pretrained(MODEL, threads=2)
    with pytest.raises(TypeError, match="surrogate"):  # thrown on any thread
        tok.encode_flat(["a lamp " * 1000] * 200 + ["\ud800"])
    with pytest.raises(OSError, match=ODD_NAME):
        _kernel.Tables.open(os.fsencode(tmp_path / ODD_NAME))
    (tmp_path / "empty").touch()
    with pytest.raises(_kernel.BadTable):
        _kernel.Tables.open(os.fsencode(tmp_path / "empty"))
    assert is_right(tok)


def test_a_small_stack_is_enough():
    """Threads get 128 KiB on musl."""
    toks = [Tokenizer.from_pretrained(FIXTURES / name) for name in ("chat-bpe", "unigram")]
    texts, found = [vector["text"] for vector in VECTORS] * 50, []

    def encode():
        found.append([tok(texts, return_offsets_mapping=True).input_ids for tok in toks])

    encode()
    thread, usual = threading.Thread(target=encode), threading.stack_size(2**17)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    assert found[0] == found[1]


def test_ctrl_c_stops_a_call_that_would_take_hours():
    done = python("""
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
texts = ["e" * 10**6] * 10**5
try:
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    tok.count(texts)
except KeyboardInterrupt:
    print(tok.count("e", add_special_tokens=False))
""")
    assert (done.returncode, done.stdout.strip()) == (0, b"1")


@pytest.mark.parametrize("texts", [1, 10**5], ids=["alone", "with helpers"])
def test_python_can_exit_while_a_daemon_thread_encodes(texts):
    done = python(f"""
import threading, time
def count_for_ever(count=tok.count, texts=["a lamp " * 500] * {texts}):
    while True:
        count(texts)
class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
time.slow_exit = SlowExit()
threading.Thread(target=count_for_ever, daemon=True).start()
time.sleep(0.15)
""")
    assert (done.returncode, done.stderr) == (0, b"")


def run(*arguments, **options):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}  # as pipes have on Windows
    return subprocess.run([*ISOTOK, *arguments], capture_output=True, env=environment, **options)


def test_pipes_carry_utf8_and_keep_line_ends():
    tok = Tokenizer.from_pretrained(MODEL, engine="python")
    ids = run("encode", MODEL, "--no-special-tokens", input=TEXT.encode()).stdout
    assert list(map(int, ids.split())) == tok.encode(TEXT, add_special_tokens=False)
    assert run("decode", MODEL, input=ids).stdout == TEXT.encode()
    assert ODD_NAME.encode() in run("count", MODEL, ODD_NAME).stderr


def test_a_reader_that_leaves_early_gets_no_message():
    pipe = subprocess.PIPE
    with subprocess.Popen([*ISOTOK, "encode", MODEL], stdin=pipe, stdout=pipe, stderr=pipe) as it:
        it.stdout.close()
        it.stdin.write(b"a lamp " * 50_000)
        it.stdin.close()
        assert (it.stderr.read(), it.wait()) == (b"", 141)


def test_a_port_is_started_by_its_path(tmp_path):
    port = tmp_path / "port.py"
    port.write_text("import sys\nfor line in sys.stdin: print([], flush=True)")
    done = run("verify", MODEL, "--against", subprocess.list2cmdline([sys.executable, port]))
    assert done.returncode == 1, done.stderr
    assert b"differ" in done.stdout
