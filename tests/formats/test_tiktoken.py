"""Rank files against tiktoken, and tekken.json against the same ranks."""

import json
import pickle
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import encodings
from support import other_formats as small
from support.data import model_folder, sample
from support.encodings import SPECIALS
from support.other_formats import PATTERN, TOKENS, assert_gives, texts, written
from transformers import AutoTokenizer

from isotok import SpecError, Tokenizer


def encoding(tokens=TOKENS, pattern=PATTERN, specials=SPECIALS):
    return encodings.plain(encodings.small(tokens, pattern, specials))


def encoder(reference):
    return lambda text: reference.encode(text, allowed_special="all")


@pytest.mark.parametrize(
    "file",
    ["cl100k/cl100k_base.tiktoken", "o200k/o200k_base.tiktoken", "kimi-k2/tiktoken.model"],
)
def test_real_ranks(file):
    name, file = file.split("/")
    reference = encodings.plain(encodings.real(name))
    tok = Tokenizer.from_file(model_folder(name) / file)
    assert_gives(tok, encoder(reference), sample() + texts(*sorted(reference.special_tokens_set)))


def test_from_tiktoken(tmp_path, engine):
    reference, text = encoding(), "the aaa 12345<|end|> é" * 9
    tok = Tokenizer.from_tiktoken(reference, engine=engine)
    assert (tok.engine, tok.name_or_path, tok.all_special_tokens) == (engine, "test", [])
    assert_gives(tok, encoder(reference), texts(*SPECIALS), tmp_path / "out")
    assert tok.count(text) == len(encoder(reference)(text))
    assert pickle.loads(pickle.dumps(tok)).encode(text) == encoder(reference)(text)
    assert tok.encode(text, literal=True) == reference.encode_ordinary(text)
    chunks = tok.chunk(text, 12, literal=True)
    assert max(len(reference.encode_ordinary(chunk.text)) for chunk in chunks) <= 12
    assert "".join(chunk.text for chunk in chunks).replace(" ", "") == text.replace(" ", "")


def test_the_pickle_of_from_tiktoken_loads_without_tiktoken():
    code = (
        "import pickle, sys; sys.modules['tiktoken'] = None\n"
        "print(pickle.load(sys.stdin.buffer).encode('the<|far|>'))"
    )
    pickled = pickle.dumps(Tokenizer.from_tiktoken(encoding()))
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickled)
    assert json.loads(printed) == [258, 320]


def test_from_tiktoken_matches_the_first_of_two_special_tokens_with_one_id():
    reference = encoding(specials={"<b>": 300, "<a>": 300})
    expected = reference.encode("<a><b>", allowed_special={"<b>"}, disallowed_special=())
    assert Tokenizer.from_tiktoken(reference).encode("<a><b>") == expected


def test_from_tiktoken_has_the_character_classes_of_the_installed_tiktoken():
    """This one differs from Oniguruma's, as all do where the versions of Unicode differ."""
    reference = encoding(pattern=r"\p{Word}+| \P{Word}")
    text = "a²b \u200d ³ x\u200cy ."
    assert Tokenizer.from_tiktoken(reference).encode(text) == reference.encode(text)


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ("o200k_base", TypeError, "expected a tiktoken.Encoding, such as"),
        (encoding(pattern=r"a\b"), SpecError, r"test.tiktoken: /pat_str: .*escape `\\b`"),
        (encoding(pattern="a*"), SpecError, "can match an empty text"),
        (encoding(specials={"": 300}), SpecError, "does not give the special token '' its id"),
        (encoding(TOKENS[1:]), SpecError, "test.tiktoken: .*single byte 0x00"),
    ],
)
def test_what_from_tiktoken_refuses(given, error, message):
    with pytest.raises(error, match=message):
        Tokenizer.from_tiktoken(given)


def test_tokens_added_past_a_gap_keep_their_ids_when_saved(tmp_path):
    path = written(tmp_path, "ranks", small.ranks())
    tok = Tokenizer.from_file(path, config={"pat_str": PATTERN, "special_tokens": SPECIALS})
    grown, specials = tok.with_tokens(["zork"]).replace(pad_token="<p>"), {"zork": 321, "<p>": 322}
    reference = encoder(encoding(specials=SPECIALS | specials))
    assert_gives(grown, reference, texts(*SPECIALS, *specials), tmp_path / "out")
    assert AutoTokenizer.from_pretrained(tmp_path / "out").encode("zork<p>") == [321, 322]
    with pytest.raises(ValueError, match="cannot save 'Ġx' with its id 321"):
        tok.with_tokens(["Ġx"]).save_pretrained(tmp_path / "refused")


def test_special_ids_keep_their_gaps(tmp_path, engine):
    path = written(tmp_path, "ranks", small.ranks())
    config = {"pat_str": PATTERN, "special_tokens": SPECIALS}
    tok = Tokenizer.from_file(path, config=config, engine=engine)
    assert_gives(tok, encoder(encoding()), texts(*SPECIALS), tmp_path / "out")
    assert tok.encode("<|far|>", literal=True) == encoding().encode_ordinary("<|far|>")
    assert tok.decode([258, 320, 97], skip_special_tokens=True) == "thea"


@settings(max_examples=40)
@given(
    st.lists(st.text("ab", min_size=2, max_size=5), unique=True, max_size=14),
    st.lists(st.text("ab ", max_size=14), min_size=8, max_size=8),
)
def test_ranks_in_any_order(tmp_path_factory, words, samples):
    tokens = TOKENS[:256] + [word.encode() for word in words]
    path = written(tmp_path_factory.mktemp("ranks"), "a.tiktoken", small.ranks(tokens))
    tok = Tokenizer.from_file(path, config={"pat_str": r"\S+"})  # which drops the spaces
    assert_gives(tok, encoder(encoding(tokens, r"\S+")), samples)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "convert --pattern"),
        ({"pat_str": r"a\b"}, r"/pat_str: .*escape `\\b` at position 1"),
        ({"pat_str": ".", "special_tokens": {"<a>": 5}}, "'<a>' has the id 5; expected an unused"),
        ({"pat_str": ".", "special_tokens": {"the": 500}}, "is a token already"),
        ({"pat_str": ".", "special_tokens": {"<é>": 500}}, "would be decoded as other text"),
        ({"pat_str": ".", "special_tokens": ["<a>"]}, "expected ids by token"),
    ],
)
def test_what_ranks_need(tmp_path, config, message):
    with pytest.raises(SpecError, match=message):
        Tokenizer.from_file(written(tmp_path, "a.tiktoken", small.ranks()), config=config)


def test_tekken_cuts_its_ranks_and_finds_no_special_in_text(tmp_path, engine):
    tok = Tokenizer.from_file(written(tmp_path, "any.json", small.tekken()), engine=engine)
    reference = encoding(TOKENS[:-2], json.loads(small.tekken())["config"]["pattern"], {})

    def encode(text):
        return [rank + 6 for rank in reference.encode(text)]

    assert_gives(tok, encode, texts("[INST]", "'s", "\n\n"), tmp_path / "out")
    assert tok.convert_ids_to_tokens([3, 5]) == ["[INST]", "<SPECIAL_5>"]
    assert (tok.bos_token_id, tok.pad_token) == (1, None)
    assert tok.encode("[INST]a", split_special_tokens=False) == [3, 97 + 6]
    assert Tokenizer.from_pretrained(tmp_path / "out").decode([1, 3, 103], True) == "a"


@pytest.mark.parametrize(
    ("changes", "pointer"),
    [
        ({"special_tokens": None}, "/special_tokens"),
        ({"special_tokens": [{"rank": 1, "token_str": "<s>"}]}, "/special_tokens/0/rank"),
        ({"vocab": []}, "/config/default_vocab_size"),
        ({"vocab": [{"rank": 0, "token_bytes": "A"}] * 300}, "/vocab/0/token_bytes"),
        ({"config": {}}, "/config/default_vocab_size"),
    ],
)
def test_a_faulty_tekken_file(tmp_path, changes, pointer):
    with pytest.raises(SpecError, match=r"not a usable tekken\.json") as caught:
        Tokenizer.from_file(written(tmp_path, "tekken.json", small.tekken(**changes)))
    assert caught.value.pointer == pointer
