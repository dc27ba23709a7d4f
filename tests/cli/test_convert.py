"""`isotok convert`, and other formats as the MODEL of a command."""

import pytest
import tokenizers
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from support import other_formats as small
from support.data import FIXTURES
from support.folders import snapshot
from support.other_formats import written

import isotok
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


def test_another_tokenizer_is_replaced_only_by_force(tmp_path, capsys):
    chat, words, out = FIXTURES / "chat-bpe", FIXTURES / "wordpiece", tmp_path / "out"
    assert run("convert", chat, "--out", out) == run("convert", chat, "--out", out) == 0
    before = snapshot(out)
    assert run("convert", words, "--out", out) == 2
    assert "belongs to another tokenizer; pass --force" in capsys.readouterr().err
    assert snapshot(out) == before
    (out / "README.md").write_text("mine")
    assert run("convert", words, "--out", out, "--force") == 0
    assert run("convert", words, "--out", tmp_path / "new") == 0
    assert "chat_template.jinja" in before  # and it goes with its tokenizer
    assert snapshot(out) == snapshot(tmp_path / "new") | {"README.md": b"mine"}


def test_a_vocabulary_of_another_format_is_a_tokenizer_too(tmp_path, capsys):
    path = written(tmp_path, "rwkv_vocab.txt", small.rwkv())
    assert run("convert", FIXTURES / "wordpiece", "--out", tmp_path) == 2
    assert "rwkv_vocab.txt belongs to another tokenizer" in capsys.readouterr().err
    assert run("convert", path, "--out", tmp_path) == run("convert", path, "--out", tmp_path) == 0


def test_dlibs_file_is_replaced_only_by_force(tmp_path):
    isotok.train("abab", 257, preset="dlib").save_pretrained(tmp_path / "model")
    old = written(tmp_path / "out", "bpe.dat", b"old")
    command = "convert", tmp_path / "model", "--to", "dlib", "--out", tmp_path / "out"
    assert (run(*command), old.read_bytes()) == (2, b"old")
    assert run(*command, "--force") == run(*command) == 0
    assert isotok.Tokenizer.from_file(old).encode("ab") == [284]


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_other_ids_are_written_only_on_request(tmp_path, capsys, model_type):
    proto = ModelProto.FromString(small.trained(model_type))
    proto.pieces.add(piece="qz", score=-99)
    proto.pieces.add(piece="zq", score=-99)
    path, out = written(tmp_path, "m.model", proto.SerializeToString()), tmp_path / "out"
    assert run("convert", path, "--out", out) == 1
    assert "--inexact" in capsys.readouterr().err
    assert not out.exists()
    assert run("convert", path, "--out", out, "--inexact") == 0
    expected = SentencePieceProcessor(model_file=str(path)).encode("the fox")
    assert isotok.Tokenizer.from_pretrained(out).encode("the fox") == expected
