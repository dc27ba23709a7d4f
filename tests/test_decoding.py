"""`decode` and its streaming and bytewise relatives."""

import random

import numpy as np
import pytest
from support.capped import run_capped
from support.decoders import check_random_decoder
from support.fixtures import NAMES, ours, theirs

from isotok.reference import stream_stages as stages
from isotok.reference import text_fixes
from isotok.spec.finishing import Finishing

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
        if name != "byte-fallback" or "\ufffd" not in expected:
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


@pytest.mark.slow
def test_random_decoders_decode_and_stream_as_tokenizers_decodes():
    rng = random.Random(0)
    assert sum(check_random_decoder(rng) for _ in range(150)) > 2500


@pytest.mark.parametrize(
    "finishing",
    [
        Finishing(text_fixes=("word_ends",)),
        Finishing(prompt_bounds=(1, 2), text_fixes=("timestamps",)),
        Finishing(groups_ids=True, blank_id=0),
    ],
)
def test_the_engines_agree_on_what_a_class_does_in_decoding(finishing):
    rng = random.Random(1)
    assert sum(check_random_decoder(rng, finishing) for _ in range(25)) > 400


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


def test_fallback_bytes_come_out_as_soon_as_they_are_a_character(engine):
    tok = ours("byte-fallback", engine)
    ids = tok.convert_tokens_to_ids(["▁the", *(f"<0x{byte:02X}>" for byte in "🦭\n".encode() * 2)])
    assert streamed(tok, ids) == ["the", *["", "", "", "🦭", "\n"] * 2, ""]


def test_bad_fallback_bytes_do_not_take_back_what_was_given(engine):
    tok = ours("byte-fallback", engine)
    ids = tok.convert_tokens_to_ids([f"<0x{byte:02X}>" for byte in b"A\xe2\x82B\xff\xc3"])
    assert streamed(tok, ids) == ["A", "", "", "\ufffd\ufffdB", "\ufffd", "", "\ufffd"]
    assert tok.decode(ids) == theirs("byte-fallback").decode(ids) == "\ufffd" * 6


def test_after_a_prompt_a_word_keeps_its_space(engine):
    tok = ours("byte-fallback", engine)
    the = tok.convert_tokens_to_ids("▁the")
    stream = tok.decode_stream(prompt=np.array([the]))
    assert [stream.step([the, the]), stream.step(np.int64(the))] == [" the the", " the"]
    assert (stream.flush(), stream.step(the)) == ("", "the")


def test_only_what_may_start_a_stop_string_is_held_back(engine):
    tok = ours("chat-bpe", engine)
    stream = tok.decode_stream(stop=["abc", "b!"], prompt=tok.encode("abc a"))
    steps = [(stream.step(id), stream.stopped) for id in tok.convert_tokens_to_ids([*"bcabxab!c"])]
    assert [text for text, _ in steps] == ["", "bc", "", "", "abx", "", "", "a", ""]
    assert [stop for _, stop in steps] == [None] * 7 + ["b!"] * 2
    assert (stream.flush(), stream.stopped) == ("", "b!")
    assert (stream.step(tok.encode("xa")), stream.stopped, stream.flush()) == ("x", None, "a")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("clean_up", [False, True])
@pytest.mark.parametrize("before", ["done", "done ", "is n", "🌊", ""])
def test_a_skipped_special_token_stops_a_stream(name, clean_up, before, engine):
    tok, reference = ours(name, engine), theirs(name)
    options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": clean_up}
    special = reference.eos_token or reference.sep_token or reference.pad_token
    head, tail = (reference.encode(text, add_special_tokens=False) for text in (before, "more"))
    ids = [*head, reference.convert_tokens_to_ids(special), *tail]
    stream = tok.decode_stream(stop=[" more and more", special], **options)
    for steps in (ids[: len(head) + 1], [ids]):
        text = "".join(map(stream.step, steps))
        assert (text, stream.stopped) == (reference.decode(head, **options), special)
        assert stream.step(tail) + stream.flush() == ""


@pytest.mark.parametrize(
    ("text", "stops", "expected", "stopped"),
    [
        ("a<|end|>b<|end|>\nc", ["<|end|>\n"], "ab", "<|end|>\n"),
        ("a<|end|>b\n<|end|>c", ["\n<|end|>"], "ab", "\n<|end|>"),
        ("a<|end|>b<|end|>\n<|turn|>c", ["<|end|>\n<|turn|>"], "ab", "<|end|>\n<|turn|>"),
        ("a <|end|>b <|end|>", ["<|end|>\n"], "a b ", None),
        ("a\n<|end|>\nUser", ["\n\nUser", "<|end|>"], "a\n", "<|end|>"),  # it waits for no other
        ("ab<|end|>", ["<|end|>", "b"], "a", "b"),
        ("a<|turn|>b<|end|>c", ["<|end|>"], "ab", "<|end|>"),
        ("a<|end|>b", ["end", "<|", "|>b"], "ab", None),  # these hold only a part of the token
        ("xa<|end|>b", ["ab", "<|end|>\n"], "x", "ab"),
    ],
)
def test_a_stop_string_sees_the_skipped_tokens_that_it_holds(
    text, stops, expected, stopped, engine
):
    ids = theirs("chat-bpe").encode(text, add_special_tokens=False)
    stream = ours("chat-bpe", engine).decode_stream(True, True, stop=stops)
    for steps in (ids, [ids]):
        assert "".join(map(stream.step, steps)) + stream.flush() == expected
        assert stream.stopped == stopped


def test_a_special_token_in_the_prompt_stops_nothing(engine):
    tok = ours("chat-bpe", engine)
    prompt, ids = tok.encode("a<|end|>"), tok.encode("b<|end|>c")
    assert (
        "".join(streamed(tok, ids, skip_special_tokens=True, prompt=prompt, stop="<|end|>")) == "b"
    )


@pytest.mark.slow
def test_a_step_costs_no_more_after_a_long_stop_string_nearly_matched(engine):
    """Reading what is held back again from each of its places would not fit the cap."""
    token, count = "🌊" * 1000, 600 if engine == "python" else 3000
    tok = ours("chat-bpe", engine).with_tokens([token])
    waves, b, c = tok.convert_tokens_to_ids([token, "b", "c"])
    ids = ([waves] * count + [c]) * 2 + [waves] * (count + 1) + [b, c]

    def check():
        text = "".join(streamed(tok, ids, stop=token * count + "b"))
        assert text == (token * count + "c") * 2 + token

    run_capped(check, seconds=20)


def test_the_kernel_does_not_move_what_it_holds_back_at_each_step():
    pytest.importorskip("isotok._kernel")
    tok, size = ours("chat-bpe", "native"), 2_000_000
    ids = tok.convert_tokens_to_ids(["a"]) * 2 * size

    def check():
        assert "".join(streamed(tok, ids, stop="a" * size + "b")) == "a" * 2 * size

    run_capped(check, seconds=20)


def test_empty_pieces_cost_nothing_after_a_long_number():
    pieces = ["<|", "1" * 10**6, *[""] * 10**5, ".0|>a"]

    def check():
        assert stages.feed(stages.of_fix("timestamps"), pieces, last=True) == "a"

    run_capped(check, seconds=20)


@pytest.mark.parametrize(
    ("options", "ids", "error", "message"),
    [
        ({"stop": [""]}, [], ValueError, "stop 0 is ''"),
        ({"stop": ["a", 5]}, [], TypeError, "stop 1 must be a str"),
        ({"prompt": "text"}, [], TypeError, "prompt takes ids"),
        ({"prompt": [1, -1]}, [], OverflowError, "item 1: -1 is not a token id"),
        ({}, [1, None], TypeError, "item 1: expected a token id"),
        ({}, "a", TypeError, "expected a token id, not str"),
        ({}, -100, OverflowError, "ignored labels"),
    ],
)
def test_mistakes_with_a_stream(options, ids, error, message, engine):
    with pytest.raises(error, match=message):
        ours("chat-bpe", engine).decode_stream(**options).step(ids)


def test_spaces_between_special_tokens_changes_nothing():
    tok, reference = ours("wordpiece"), theirs("wordpiece")
    ids, options = reference.encode("a lamp"), {"spaces_between_special_tokens": False}
    assert tok.decode(ids, **options) == reference.decode(ids, **options)
    assert tok.batch_decode([ids], **options) == reference.batch_decode([ids], **options)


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
    ("ids", "options", "error", "message"),
    [
        ([5, -100], {}, OverflowError, "item 1: -100 is not a token id"),
        ([5, 1.5], {}, TypeError, "item 1: expected a token id, not float"),
        ("text", {}, TypeError, "takes ids, not text"),
        (["text"], {}, TypeError, "sequence 0: decode takes ids"),
        ({"text": [5]}, {}, TypeError, "has no 'input_ids'"),
        ([5], {"errors": "ignore"}, ValueError, "errors is 'ignore'"),
        ([5], {"skip_special": True}, TypeError, "skip_special"),
    ],
)
def test_mistakes(ids, options, error, message, engine):
    with pytest.raises(error, match=message):
        ours("chat-bpe", engine).decode(ids, **options)
