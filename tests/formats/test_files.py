"""What holds for every format: recognition, files as people save them, damage, and warm starts."""

import json
import subprocess
import sys
from functools import partial
from itertools import product

import pytest
from support import other_formats as small
from support.data import FIXTURES, model_folder, sample
from support.other_formats import PROSE, assert_gives, written
from transformers import AutoTokenizer

from isotok import SpecError, Tokenizer
from isotok.unicode.byte_symbols import SYMBOLS

VOCAB = {token: id for id, token in enumerate([*SYMBOLS, "th", "the", "Ġthe", "<|endoftext|>"])}
BESIDE = {
    "pattern.json": json.dumps({"pat_str": small.PATTERN}).encode(),
    "vocab.json": json.dumps(VOCAB, indent=1).encode(),
    "merges.txt": "#version: 0.2\nt h\nth e\nĠ the\n".encode(),
}
FILES = {
    "a.tiktoken": ("tiktoken rank file", small.ranks),
    "tekken.json": ("tekken.json", small.tekken),
    "rwkv_vocab.txt": ("RWKV World vocabulary", small.rwkv),
    "vocab.json": ("GPT-2 vocabulary", lambda: BESIDE["vocab.json"]),
    "merges.txt": ("GPT-2 merges file", lambda: BESIDE["merges.txt"]),
    "vocab.txt": ("BERT vocab.txt", lambda: b"[PAD]\n[UNK]\n[CLS]\nthe\n##n\n[SEP]\n"),
    "toy.model": ("minbpe model", lambda: b"minbpe v1\n\\S+|\\s\n0\n116 104\n256 101\n"),
    "tokenizer.model": ("SentencePiece model", lambda: small.trained("bpe")),
}
TEXT_FILES = [name for name in FILES if name != "tokenizer.model"]


def placed(folder, name, data):
    for other, content in BESIDE.items():
        written(folder, other, content)
    return written(folder, name, data)


@pytest.mark.parametrize("name", TEXT_FILES)
def test_as_windows_saves_it(tmp_path, name):
    data = FILES[name][1]()
    clean = Tokenizer.from_file(placed(tmp_path, name, data))
    saved = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n"
    assert_gives(Tokenizer.from_file(placed(tmp_path, name, saved)), clean.encode, PROSE)


@pytest.mark.parametrize("name", FILES)
def test_a_cut_off_file(tmp_path, name):
    expected, make = FILES[name]
    place = r"lines? |byte "
    with pytest.raises(SpecError, match=f"{name}: not a usable {expected}: .*({place})"):
        Tokenizer.from_file(placed(tmp_path, name, make()[:-3]))


def test_lines_that_end_in_cr_alone(tmp_path):
    with pytest.raises(SpecError, match="CR alone"):
        Tokenizer.from_file(written(tmp_path, "v.txt", small.rwkv().replace(b"\n", b"\r")))


def test_merges_that_end_early_on_a_whole_pair(tmp_path):
    with pytest.raises(SpecError, match=r"line 2: .*cut off"):
        Tokenizer.from_file(placed(tmp_path, "merges.txt", b"#version: 0.2\nt h"))


def with_unmade(folder, tokens):
    """Both ways to load a vocabulary in which no merge makes `tokens`."""
    vocab = {token: id for id, token in enumerate([*SYMBOLS, "th", *tokens])}
    path = written(folder, "vocab.json", json.dumps(vocab).encode())
    written(folder, "merges.txt", b"#version: 0.2\nt h\n")
    written(folder, "tokenizer_config.json", b'{"tokenizer_class": "GPT2Tokenizer"}')
    return partial(Tokenizer.from_file, path), partial(Tokenizer.from_pretrained, folder)


def test_merges_that_end_early_at_a_line_end(tmp_path):
    pairs = list(map("".join, product("abcde", "vwxyz")))
    for load in with_unmade(tmp_path, pairs):
        with pytest.raises(SpecError, match=r"merges file: line 2: .*'av' and 24 more.*cut off"):
            load()
    for load in with_unmade(tmp_path, pairs[:3]):
        with pytest.warns(UserWarning, match="no merge makes 'av' and 2 more"):
            load()


@pytest.mark.filterwarnings("error")
def test_tokens_that_were_added_are_no_sign_of_a_cut(tmp_path):
    runs = ["Ġ" * length for length in range(2, 30)]
    words = [first + rest for first in "abcdefgijklmnopqrs" for rest in ("th", "word")]
    for load in (*with_unmade(tmp_path / "a", runs), *with_unmade(tmp_path / "b", words)):
        assert load().tokenize("th") == ["th"]


@pytest.mark.parametrize("name", [name for name in FILES if name != "toy.model"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (b"<!DOCTYPE html>\n<html>", "HTML"),
        (b"\x89PNG\r\n\x1a\n\0\0", "line 1|at byte|offset 0"),
    ],
)
def test_a_foreign_file(tmp_path, name, data, cause):
    with pytest.raises(SpecError, match=f"not a usable {FILES[name][0]}: .*({cause})"):
        Tokenizer.from_file(placed(tmp_path, name, data))


def test_a_file_in_no_format(tmp_path):
    with pytest.raises(SpecError, match=r"none of the formats.*tiktoken"):
        Tokenizer.from_file(written(tmp_path, "notes", b"some words"))


@pytest.mark.parametrize("name", ["tekken.json", "rwkv_vocab.txt", "vocab.txt", "tokenizer.model"])
def test_content_counts_before_the_name(tmp_path, name):
    named = Tokenizer.from_file(written(tmp_path, name, FILES[name][1]()), engine="python")
    renamed = written(tmp_path, "other.tiktoken", FILES[name][1]())
    assert_gives(Tokenizer.from_file(renamed, engine="python"), named.encode, PROSE)


@pytest.mark.parametrize("name", ["vocab.json", "tekken.json", "a.model"])
def test_a_tokenizer_json_under_the_name_of_another_format(tmp_path, name):
    original = FIXTURES / "wordpiece" / "tokenizer.json"
    renamed = Tokenizer.from_file(placed(tmp_path, name, original.read_bytes()))
    assert_gives(renamed, Tokenizer.from_file(original).encode, PROSE)


def test_a_warm_start_parses_nothing(tmp_path):
    pytest.importorskip("isotok._kernel")
    paths = [placed(tmp_path / name, name, make()) for name, (_, make) in FILES.items()]
    ids = [Tokenizer.from_file(path).encode("the") for path in paths]
    ids.append(Tokenizer.from_pretrained(paths[-1].parent).encode("the"))
    script = """if True:
        import os, sys
        from isotok import Tokenizer
        loaded = [*map(Tokenizer.from_file, sys.argv[1:])]
        loaded.append(Tokenizer.from_pretrained(os.path.dirname(sys.argv[-1])))
        print([tok.encode("the") for tok in loaded])
        print({"isotok.formats", "isotok.spec"} & {*sys.modules})
    """
    assert (
        subprocess.check_output([sys.executable, "-c", script, *paths], text=True)
        == f"{ids}\nset()\n"
    )


def test_gpt2s_files_under_their_first_names(tmp_path):
    folder = model_folder("openai-community/gpt2")
    written(tmp_path, "vocab.bpe", (folder / "merges.txt").read_bytes())
    path = written(tmp_path, "encoder.json", (folder / "vocab.json").read_bytes())
    encode, samples = AutoTokenizer.from_pretrained(folder).encode, [*sample(), "a<|endoftext|>"]
    assert_gives(Tokenizer.from_file(path), encode, samples)
    assert_gives(Tokenizer.from_pretrained(tmp_path), encode, samples)


@pytest.mark.parametrize("name", ["google-bert/bert-base-cased", "google-bert/bert-base-uncased"])
def test_vocab_txt_shows_whether_it_is_cased(name, tmp_path):
    folder = model_folder(name)
    encode = AutoTokenizer.from_pretrained(folder).encode
    assert_gives(Tokenizer.from_file(folder / "vocab.txt"), encode, [*sample(), "[MASK]"], tmp_path)


def test_the_config_decides_on_lower_case(tmp_path):
    path = written(tmp_path, "vocab.txt", b"[UNK]\n[CLS]\n[SEP]\nthe\nThe\n")
    assert Tokenizer.from_file(path).encode("The") == [1, 4, 2]
    assert Tokenizer.from_file(path, config={"do_lower_case": True}).encode("The") == [1, 3, 2]
