"""`isotok train`, and paragraphs on the command line."""

import json
import os
import re
import shutil

import pytest
from support.data import FIXTURES

from isotok import Tokenizer, train
from isotok.reading import whole

TEXT = "größe größe 灯台\nthe light, the house\n"


@pytest.fixture
def run(isotok, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    return lambda *flags, **options: isotok(
        "train", "--vocab-size", 270, "--out", "out", *flags, **options
    )


def saved():
    return Tokenizer.from_pretrained("./out").get_vocab()


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--no-split"], {"split": None}),
        (["--split", "none"], {"split": None}),
        (["--split", r"\w+", "--threads", 3], {"split": r"\w+"}),
        (["--special-token", "<a>", "--special-token", "the"], {"special_tokens": ["<a>", "the"]}),
        (["--like", FIXTURES / "chat-bpe"], {"like": FIXTURES / "chat-bpe"}),
        (["--engine", "python"], {}),
    ],
)
def test_flags_mean_what_the_arguments_do(run, monkeypatch, flags, options):
    monkeypatch.setattr(whole, "_PIECE_BYTES", 4)  # blocks end inside characters
    status, out, err = run("a.txt", "-", *flags, stdin=b"\xef\xbb\xbfhouse boat")
    assert status == 0
    assert out.split()[:2] == [f"out{os.sep}tokenizer_config.json", f"out{os.sep}tokenizer.json"]
    assert "14/14" in err
    assert saved() == train([TEXT, "house boat"], 270, **options).get_vocab()


def test_json_lines(run, tmp_path):
    lines = [json.dumps({"text": text, "body": text.upper()}) for text in TEXT.splitlines()]
    (tmp_path / "a.jsonl").write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    assert run("a.jsonl", "--quiet")[::2] == (0, "")
    assert saved() == train(TEXT.splitlines(), 270).get_vocab()
    run("a.jsonl", "--field", "body", "--force")
    assert saved() == train(TEXT.upper().splitlines(), 270).get_vocab()


def test_verbose_lists_merges_and_messages_say_what_happened(run):
    _, _, err = run("-", "--preset", "dlib", "--verbose", "--quiet", stdin=b"\r\n\r\n")
    assert err.splitlines() == [
        "isotok: warning: standard input has CR LF line ends; they are learnt as they are",
        r"merge 1/14: (13, 10) -> 284 b'\r\n', count 2",
        r"merge 2/14: (284, 284) -> 285 b'\r\n\r\n', count 1",
        "isotok: stopped after 2 of 14 merges, as no pair is left",
    ]


@pytest.mark.parametrize("model", ["./out", "out/bpe.dat"])
def test_the_dlib_preset_and_paragraphs(run, isotok, model):
    run("-", "--preset", "dlib", stdin=b"ab")
    status, ids, _ = isotok("encode", model, "--paragraphs", stdin=b"ab\n\n<end>\n")
    assert (status, ids) == (0, "256 284 257 256 60 101 110 100 62 257\n")
    assert isotok("decode", model, *ids.split())[1] == "<text>ab</text><text><end></text>"
    assert isotok("decode", model, *ids.split(), "--skip-special-tokens")[1] == "ab<end>"


@pytest.mark.parametrize(
    ("flags", "stdin", "message"),
    [
        (["a.txt", "missing"], b"", "missing: No such file"),
        (["*.md"], b"", "md: found no input"),
        (["a.txt", "--out", "a.txt/in"], b"", "a.txt is not a writable folder"),
        (["a.txt", "--vocab-size", 255], b"", "at least 256"),
        (["a.txt", "--no-split", "--preset", "dlib"], b"", "not allowed with"),
        (["-"], b"a\nb\xff", "standard input is not UTF-8, in line 2"),
        (["-"], b"a\n\n\xe7\x81", "standard input is not UTF-8, in line 3"),
        (["-", "--field", "t"], b'{"t": "a"}\n{"t": 1}', "line 2: the field 't' is 1, not text"),
        (["-", "--field", "t"], b'{"t": "a"', "line 1: invalid JSON at column 10"),
        (["-", "--field", "t"], rb'{"t": "\ud800"}', "line 1: .*surrogate pair"),
    ],
)
def test_bad_input_writes_nothing(run, tmp_path, flags, stdin, message):
    status, out, err = run(*flags, stdin=stdin)
    assert (status, out) == (2, "")
    assert re.search(message, err)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content"), [("config.json", '{"model_type": "qwen2"}'), ("chat_template.jinja", "")]
)
def test_a_stale_file_is_noticed_before_any_text_is_read(run, tmp_path, name, content):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text(content)
    status, _, err = run("-", stdin=b"\xff")
    assert status == 2
    assert name in err


@pytest.mark.parametrize("flags", [[], ["--preset", "dlib"], ["--like", FIXTURES / "chat-bpe"]])
def test_another_tokenizer_is_replaced_only_by_force(run, flags):
    assert run("a.txt", *flags)[0] == run("a.txt", *flags)[0] == 0
    before = saved()
    status, out, err = run("-", *flags, stdin=b"other words")
    assert (status, out, saved()) == (2, "", before)
    assert "belongs to another tokenizer; pass --force" in err
    assert run("-", *flags, "--force", stdin=b"other words")[0] == 0
    assert saved() != before


@pytest.mark.parametrize("flags", [[], ["--preset", "dlib"]])
@pytest.mark.parametrize("name", ["chat-bpe", "embedding-bpe", "unigram"])
def test_a_foreign_tokenizer_is_noticed_before_any_text_is_read(run, tmp_path, name, flags):
    shutil.copytree(FIXTURES / name, tmp_path / "out")
    status, _, err = run("-", "--vocab-size", 5000, *flags, stdin=b"\xff")
    assert status == 2
    assert "pass --force" in err


def test_the_model_given_to_like_is_not_overwritten(run):
    run("a.txt")
    before = saved()
    status, _, err = run("-", "--like", "out")
    assert (status, saved()) == (2, before)
    assert "would overwrite out" in err


def test_convert_writes_the_file_of_dlib(run, isotok, tmp_path):
    run("a.txt", "--preset", "dlib")
    printed = isotok("convert", "./out", "--to", "dlib", "--out", "new")
    assert printed == (0, f"new{os.sep}bpe.dat\n", "")
    assert (tmp_path / "new/bpe.dat").read_bytes() == (tmp_path / "out/bpe.dat").read_bytes()
