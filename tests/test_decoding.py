"""`decode` and its streaming and bytewise relatives."""

import json
import random

import numpy as np
import pytest
import tokenizers
from support import random_stages
from support.fixtures import NAMES, ours, theirs

from isotok import Tokenizer
from isotok.calls import text_fixes
from isotok.streaming import stages

TEXT = "Der Fährmann isn't here , is he ? 灯台 🌊 𝔘"


def streamed(tok, ids, **options):
    stream = tok.decode_stream(**options)
    return [*map(stream.step, ids), stream.flush()]


@pytest.mark.parametrize("name", NAMES)
def test_random_ids_decode_and_stream_as_the_reference_decodes(name, engine):
    tok, reference, rng = ours(name, engine), theirs(name), random.Random(name)
    likely = reference.encode(TEXT + " n ' t 's") + reference.all_special_ids
    for _ in range(300):
        ids = rng.choices(rng.choice([likely, range(len(tok) + 3)]), k=rng.randint(0, 12))
        options = {
            "skip_special_tokens": rng.random() < 0.5,
            "clean_up_tokenization_spaces": rng.choice([None, True, False]),
        }
        expected = reference.decode(ids, **options)
        assert tok.decode(ids, **options) == expected, (ids, options)
        assert "".join(streamed(tok, ids, **options)) == expected, (ids, options)


@pytest.mark.parametrize(
    "ids",
    [9, np.int64(9), (9, 40), np.array([9, 40]), [np.int32(9)], [[9], [], [40, 41]], [[]], [],
     np.array([[9], [40]]), [np.array([9]), np.array([40, 41])], {"input_ids": [9, 40]}],
)  # fmt: skip
def test_shapes_of_ids(ids, engine):
    tok, reference = ours("wordpiece", engine), theirs("wordpiece")
    assert tok.decode(ids) == reference.decode(ids)
    if not np.isscalar(ids):
        assert tok.batch_decode(ids) == reference.batch_decode(ids)


def test_a_stream_joins_to_the_text_under_any_decoder(tmp_path):
    tokens = [
        "a",
        "b",
        " ",
        "▁",
        "▁a",
        "##a",
        "a</w>",
        "<pad>",
        "|",
        ".",
        "'",
        "n't",
        "Ġ",
        "Ã",
        "©",
    ]
    tokens += ["<0x41>", "<0xC3>", "<0xA9>", "<0x20>", "é", "aa", "ab", "-", "<"]
    model = {"type": "WordLevel", "vocab": {t: i for i, t in enumerate(tokens)}, "unk_token": "a"}
    rng, compared = random.Random(0), 0
    for _ in range(150):
        steps = [random_stages.decoder(rng) for _ in range(rng.randint(1, 3))]
        if rng.random() < 0.5:
            steps.insert(rng.randrange(len(steps)), {"type": "Fuse"})
        decoder = {"type": "Sequence", "decoders": list(filter(None, steps))}
        text = json.dumps({"version": "1.0", "model": model, "decoder": decoder})
        (tmp_path / "tokenizer.json").write_text(text)
        tok = Tokenizer.from_file(tmp_path / "tokenizer.json", engine="python")
        reference = tokenizers.Tokenizer.from_str(text)
        for _ in range(20):
            ids = rng.choices(range(len(tokens)), k=rng.randint(1, 8))
            try:
                tok.decode(ids)
            except ValueError:  # where the reference panics
                continue
            assert "".join(streamed(tok, ids)) == reference.decode(ids), (decoder, ids)
            compared += 1
    assert compared > 2000


@pytest.mark.parametrize("fix", ["word_ends", "timestamps"])
def test_text_fixes_stream_alike(fix):
    parts = [
        "<",
        "|",
        ">",
        "<|",
        "|>",
        "1",
        ".",
        "20",
        "<|1.20|>",
        "</w>",
        "</",
        "w>",
        " ",
        "a",
        "",
    ]
    rng = random.Random(fix)
    for _ in range(3000):
        pieces = rng.choices(parts, k=rng.randint(0, 10))
        expected = text_fixes.apply([fix], "".join(pieces))
        assert stages.feed(stages.of_fix(fix), pieces, last=True) == expected, pieces


def test_a_stream_gives_text_as_soon_as_it_is_whole_and_can_start_again(engine):
    tok = ours("chat-bpe", engine)
    ids = tok.convert_tokens_to_ids(["a", "Ã", "©", "b", "Ã"])
    stream = tok.decode_stream()
    for _ in range(2):
        assert [*map(stream.step, ids), stream.flush()] == ["a", "", "é", "b", "", "\ufffd"]


def test_a_run_of_byte_tokens_waits_since_a_later_byte_can_spoil_it(engine):
    tok = ours("byte-fallback", engine)
    ids = tok.convert_tokens_to_ids(["▁the", "<0xC3>", "<0xA9>", "▁the", "<0x41>", "<0xE2>"])
    assert streamed(tok, ids) == ["the", "", "", "é the", "", "", "\ufffd\ufffd"]


@pytest.mark.parametrize(("name", "start"), [("chat-bpe", ""), ("byte-fallback", " ")])
def test_token_bytes_join_to_the_text(name, start, engine):
    tok = ours(name, engine)
    ids = tok.encode(TEXT, add_special_tokens=False)
    assert b"".join(map(tok.token_bytes, ids)) == (start + TEXT).encode()
    assert tok.token_bytes(tok.eos_token_id) == tok.eos_token.encode()
    with pytest.raises(ValueError, match="no token has the id 99999"):
        tok.token_bytes(99999)


@pytest.mark.parametrize("name", ["chat-bpe", "byte-fallback"])
def test_strict_decoding_refuses_broken_bytes_but_not_a_real_replacement_character(name, engine):
    tok = ours(name, engine)
    ids = tok.encode("a\ufffd𝔘", add_special_tokens=False)
    assert tok.decode(ids, errors="strict") == "a\ufffd𝔘"
    with pytest.raises(UnicodeDecodeError):
        tok.batch_decode([ids, ids[:-1]], errors="strict")


@pytest.mark.parametrize(
    ("ids", "options", "error"),
    [
        ([5, -100], {}, OverflowError),
        ([5, 1.5], {}, TypeError),
        ("text", {}, TypeError),
        (["text"], {}, TypeError),
        ([5], {"errors": "ignore"}, ValueError),
        ([5], {"skip_special": True}, TypeError),
    ],
)
def test_mistakes(ids, options, error, engine):
    with pytest.raises(error):
        ours("chat-bpe", engine).decode(ids, **options)
