"""The tokenizer that `train` gives, and what it refuses."""

import subprocess
import sys

import pytest
import tokenizers
import transformers
from hypothesis import given
from hypothesis import strategies as st
from support.data import FIXTURES, model_folder

from isotok import Tokenizer, train

TEXTS = ["The lighthouse keeper's log, 1924:\r\n  灯台 Größe 🙂 <|end|> the light, the house\n"] * 3


@pytest.mark.parametrize(
    "options",
    [{}, {"split": None}, {"split": "[a-e]+"}, {"preset": "dlib"}, {"special_tokens": ["<|end|>"]}],
    ids=str,
)
def test_any_text_comes_back_and_transformers_agrees(options, tmp_path):
    tok = train(iter(TEXTS), 300, **options)
    tok.save_pretrained(tmp_path)
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert theirs.get_vocab() == tok.get_vocab()

    @given(st.lists(st.text() | st.sampled_from([*TEXTS, " .", "<text>", "\0"])).map("".join))
    def check(text):
        assert tok.decode(tok.encode(text)) == text
        assert tok.encode(text) == theirs.encode(text)

    check()


def test_ids_are_bytes_then_merges_then_special_tokens(engine):
    tok = train(TEXTS, 260, special_tokens=["<b>", "<a>"], engine=engine)
    assert [tok.token_bytes(id) for id in range(256)] == [bytes([id]) for id in range(256)]
    assert (tok.vocab_size, len(tok), tok.engine) == (260, 262, engine)
    assert tok.encode("<a><b>") == [261, 260]
    assert tok.all_special_tokens == ["<b>", "<a>"]


@pytest.mark.parametrize(("texts", "size"), [([], 300), ([""], 300), (TEXTS, 256)])
def test_nothing_to_merge(engine, texts, size):
    assert train(texts, size, engine=engine).encode("é") == [0xC3, 0xA9]


def test_one_string_is_one_text():
    assert train("abab", 257).encode("abab") == [256, 256]


@pytest.mark.parametrize("model", ["chat-bpe", "embedding-bpe", "FacebookAI/roberta-base"])
def test_like_keeps_all_but_the_vocabulary(model, tmp_path):
    folder = model_folder(model) if "/" in model else FIXTURES / model
    old = transformers.AutoTokenizer.from_pretrained(folder)
    tok = train(TEXTS, 280, like=Tokenizer.from_pretrained(folder), special_tokens=["<new>"])
    tok.save_pretrained(tmp_path)
    new = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert new.special_tokens_map == old.special_tokens_map
    assert (new.chat_template, new.model_max_length) == (old.chat_template, old.model_max_length)
    assert (tok.vocab_size, tok.encode("<new>", add_special_tokens=False)) == (280, [len(tok) - 1])
    assert tok(*TEXTS[:2])["input_ids"] == new(*TEXTS[:2])["input_ids"]
    assert new.decode(new.encode("one", "two")) == old.decode(old.encode("one", "two"))
    old_words, new_words = (
        each.backend_tokenizer.pre_tokenizer.pre_tokenize_str(TEXTS[0]) for each in (old, new)
    )
    assert new_words == old_words


def test_the_default_split_is_that_of_gpt_4(tmp_path):
    train([], 256).save_pretrained(tmp_path)
    cutter = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).pre_tokenizer
    words = [word for word, _ in cutter.pre_tokenize_str("He'LL pay  12345!\n")]
    assert words == ["He", "'LL", "Ġpay", "Ġ", "Ġ", "123", "45", "!Ċ"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"vocab_size": 255}, ValueError, "vocab_size is 255; it must be at least 256"),
        ({"vocab_size": 10**12}, ValueError, "at most 4,194,304"),
        ({"vocab_size": 300.0}, TypeError, "must be an integer"),
        ({"split": "(a"}, ValueError, r"cannot split with the pattern '\(a'"),
        ({"split": False}, TypeError, "a pattern as a str, or None"),
        ({"special_tokens": "<s>"}, TypeError, "a list of strings"),
        ({"special_tokens": [1]}, TypeError, "is a str, not 1"),
        ({"special_tokens": [""]}, ValueError, "must have 1 to"),
        ({"special_tokens": ["a"]}, ValueError, "reads it as plain bytes"),
        ({"special_tokens": ["<é>"]}, ValueError, "reads it as plain bytes"),
        ({"preset": "gpt"}, ValueError, "the only one is 'dlib'"),
        ({"preset": "dlib", "special_tokens": ["<s>"]}, ValueError, "a preset fixes"),
        ({"like": FIXTURES / "wordpiece"}, ValueError, "wordpiece: that needs a BPE model"),
        ({"like": FIXTURES / "byte-fallback"}, ValueError, "one ByteLevel pre-tokenizer"),
        ({"like": FIXTURES / "chat-bpe", "split": None}, ValueError, "leave out split"),
        ({"engine": "gpu"}, ValueError, "engine is 'gpu'"),
        ({"threads": 0}, ValueError, "threads is 0"),
    ],
)
def test_bad_options_are_refused_before_any_text_is_read(options, error, message):
    texts = iter(TEXTS)
    with pytest.raises(error, match=message):
        train(texts, **{"vocab_size": 300, **options})
    assert list(texts) == TEXTS


@pytest.mark.parametrize(
    ("text", "error"), [(None, TypeError), ("\ud800", TypeError), (b"\xff", ValueError)]
)
def test_a_bad_text_is_named(engine, text, error):
    with pytest.raises(error, match=r"^text 17000: "):
        train([*[""] * 17_000, text], 300, engine=engine)


def test_without_the_kernel_the_textbook_runs():
    script = """
import sys
sys.modules["isotok._kernel"] = None
import isotok.train.textbook
print(isotok.train(["abab"], 257).encode("abc"))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[256, 99]\n"
    assert done.stderr.count("without its C++ kernel") == 1
