"""`isotok convert`, and other formats as the MODEL of a command."""

import pytest
import tokenizers
from support import other_formats as small
from support.other_formats import written

from isotok.cli import main


def run(*arguments):
    return main(list(map(str, arguments)))


def test_ranks_with_a_pattern_and_special_tokens(tmp_path, capsys):
    ranks, out = written(tmp_path, "a.tiktoken", small.ranks()), tmp_path / "out"
    flags = ["--pattern", r"\d{1,3}+|\D+", "--special-token", "<a=b>=400"]
    assert run("convert", ranks, "--out", out, *flags) == 0
    assert str(out / "tokenizer.json") in capsys.readouterr().out.splitlines()
    converted = tokenizers.Tokenizer.from_file(str(out / "tokenizer.json"))
    assert converted.encode("12334<a=b>").ids == [263, 264, 400]
    assert converted.encode("1134").ids == [49, 49, 51, 52]  # the interval is possessive


def test_other_commands_take_a_file_or_its_folder(tmp_path, capsys):
    path = written(tmp_path, "rwkv_vocab.txt", small.rwkv())
    assert run("encode", path, "the") == run("decode", tmp_path, 259) == 0
    assert capsys.readouterr().out == "259\nthe"
    assert run("check", path) == run("explain", path, "the") == 0


@pytest.mark.parametrize(
    ("data", "flags", "status", "message"),
    [
        (small.ranks(), [], 1, "--pattern"),
        (small.ranks(), ["--pattern", "(a"], 1, "unclosed `(` at position 0"),
        (small.ranks(), ["--special-token", "a=400", "--special-token", "a=401"], 2, "twice"),
        (small.rwkv(), ["--pattern", "."], 2, "are for a tiktoken rank file"),
    ],
)
def test_nothing_is_written_on_an_error(tmp_path, capsys, data, flags, status, message):
    path = written(tmp_path, "vocabulary", data)
    assert run("convert", path, "--out", tmp_path / "out", *flags) == status
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("source", ["", "rwkv_vocab.txt"])
def test_the_sources_folder_is_never_overwritten(tmp_path, capsys, source):
    written(tmp_path, "rwkv_vocab.txt", small.rwkv())
    config = written(tmp_path, "tokenizer_config.json", b"{}")
    assert run("convert", tmp_path / source, "--out", tmp_path) == 2
    assert "choose another --out" in capsys.readouterr().err
    assert config.read_bytes() == b"{}"
