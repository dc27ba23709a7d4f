"""RWKV World vocabularies against pyrwkv-tokenizer."""

import json

import pytest
from pyrwkv_tokenizer import RWKVTokenizer
from support.data import model_folder, sample
from support.other_formats import TOKENS, assert_gives, rwkv, texts, written

from isotok import SpecError, Tokenizer


@pytest.mark.parametrize("suffix", ["txt", "json"])
def test_the_real_vocabulary(suffix, tmp_path):
    path = model_folder("rwkv-world") / f"rwkv_vocab_v20230424.{suffix}"
    tok, samples = Tokenizer.from_file(path), sample() + texts()
    assert_gives(tok, RWKVTokenizer().encode, samples, tmp_path if suffix == "txt" else None)
    assert [tok.decode(tok.encode(text)) for text in samples] == samples
    assert len(tok) == 65530


def test_the_longest_match_wins_across_words_and_characters(tmp_path, engine):
    tokens = [*TOKENS, b"a b", b"b\n", "灯台".encode()[:4], "é ".encode()]
    tok = Tokenizer.from_file(written(tmp_path, "v.txt", rwkv(tokens)), engine=engine)

    def encode(text):
        rest, ids = text.encode(), []
        while rest:
            longest = max(filter(rest.startswith, tokens), key=len)
            rest, ids = rest.removeprefix(longest), [*ids, tokens.index(longest) + 1]
        return ids

    assert_gives(tok, encode, texts("a b", "b\n", "灯台", "é "), tmp_path / "out")


def test_decoding(tmp_path, engine):
    tok = Tokenizer.from_file(written(tmp_path, "v.txt", rwkv()), engine=engine)
    assert tok.decode([98, 0xC3 + 1, 0]) == "a\ufffd"
    with pytest.raises(UnicodeDecodeError):
        tok.decode([98, 0xC3 + 1], errors="strict")
    for unknown in (len(TOKENS) + 1, 70000, -1):
        with pytest.raises(ValueError, match=f"no token has the id {unknown}"):
            tok.decode([98, unknown])
    with pytest.raises(ValueError, match="no token has the id 999"):
        tok.decode_stream().step(999)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 'ab' 2", "0 is reserved"),
        ("65536 'ab' 2", "fit 16 bits"),
        ("400 'a' 1", "0x61 has the id 400; expected its value plus 1"),
        ("5 'ab' 2", "the id 5 is given twice"),
        ("400 'the' 3", "already has the id 259"),
        ("400 '' 0", "empty"),
        ("400 'é' 1", "its length in bytes"),
        ("400 'a'+'b' 2", "a string or bytes literal"),
        ("400 print('run') 2", "a string or bytes literal"),
        (r"400 '\ud800' 3", "a string or bytes literal"),
    ],
)
def test_a_line_that_breaks_the_rules(tmp_path, line, message):
    path = written(tmp_path, "v.txt", rwkv() + line.encode() + b"\n")
    with pytest.raises(SpecError, match=f"RWKV World vocabulary: line 271: .*{message}"):
        Tokenizer.from_file(path)


@pytest.mark.parametrize(("key", "value"), [("400", [256]), ("400", 7), ("x", "ab"), ("0", "ab")])
def test_an_entry_that_breaks_the_rules(tmp_path, key, value):
    entries = {str(id): list(token) for id, token in enumerate(TOKENS, start=1)} | {key: value}
    with pytest.raises(SpecError, match=f"/{key}: not a usable RWKV World vocabulary"):
        Tokenizer.from_file(written(tmp_path, "v.json", json.dumps(entries).encode()))
