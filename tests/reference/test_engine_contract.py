"""What both engines promise beyond `tokenizers`: clear errors, literal text and seeded dropout."""

import numpy as np
import pyarrow as pa
import pytest
from support.documents import added, bpe, replace, stage, template, unigram, wordpiece
from support.engines import build_engine, encode_batch, spec_of

from isotok.request import LITERAL, MATCH, SPLIT, Request

LETTERS = {"model": bpe("abcé"), "post_processor": template("<s> A <s>", "<s> A <s> B <s>")}
SPECIAL = [added("<s>", "special"), added("<unk>", "special")]


def in_python(**document):
    return build_engine(spec_of(document), "python")


@pytest.fixture
def build(engine):
    return lambda **document: build_engine(spec_of(document), engine)


@pytest.mark.parametrize(
    "text, error",
    [(None, TypeError), (5, TypeError), ("a\ud800", TypeError), (b"\xff", ValueError)],
)
def test_a_bad_text_is_named(build, text, error):
    ours = build(**LETTERS)
    for call in [
        lambda: ours.encode_flat(["a", text], True, MATCH),
        lambda: ours.count(["a", text], True, MATCH, None),
        lambda: encode_batch(ours, ["a", text], None, Request()),
    ]:
        with pytest.raises(error, match=r"^text 1"):
            call()


def test_a_string_is_no_list_of_words(build):
    with pytest.raises(TypeError, match=r"^text 0"):
        encode_batch(build(**LETTERS), ["ab"], None, Request(split_into_words=True))


@pytest.mark.parametrize("kind", [list, pa.array, lambda texts: pa.chunked_array([texts])])
def test_flat_ids_and_counts(build, kind):
    ours, texts = build(**LETTERS), kind(["aé", "", "c"])
    ids, bounds = ours.encode_flat(texts, False, MATCH)
    assert (ids.dtype, ids.tolist()) == (np.uint32, [0, 3, 2])
    assert (bounds.dtype, bounds.tolist()) == (np.int64, [0, 2, 2, 3])
    assert ours.count(texts, True, MATCH, 3) == [3, 2, 3]


def test_an_empty_batch(build):
    result = encode_batch(build(**LETTERS), [], None, Request(pad=True, arrays=True))
    assert (result["input_ids"].shape, result["samples"]) == ((0, 0), [])


@pytest.mark.parametrize(
    "pair, options, cause",
    [
        (None, {"max_length": 1}, "max_length"),
        ("a", {"max_length": 2}, "max_length"),
        (None, {"max_length": 2, "overflow": True}, "max_length"),
        ("a", {"max_length": 4, "overflow": True}, "max_length"),
        (None, {"max_length": 4, "stride": 2}, "stride"),
        (None, {"max_length": 9, "stride": 8}, "stride"),
        ("abc", {"max_length": 7, "stride": 2}, "stride"),
        (None, {"max_length": 4, "strategy": "only_second"}, "only_second"),
        ("abc", {"max_length": 6, "strategy": "only_first"}, "only_first"),
    ],
)
def test_a_limit_that_cannot_be_kept_is_an_error(build, pair, options, cause):
    with pytest.raises(ValueError, match=cause):
        encode_batch(build(**LETTERS), ["abc"], [pair], Request(**options))


@pytest.mark.parametrize(
    "model",
    [
        bpe("a", unk_token="?"),
        unigram({"a": -1.0}, unk_id=None),
        wordpiece("a") | {"unk_token": "?"},
    ],
)
def test_a_missing_unk_fails_only_when_needed(build, model):
    ours = build(model=model)
    assert len(ours.encode("a", True, MATCH)) == 1
    with pytest.raises(ValueError, match="unk"):
        ours.encode("b", True, MATCH)


def test_rewriting_text_that_stands_for_no_input_is_an_error():
    """`tokenizers` gives "bba" here, and panics without the trailing space."""
    steps = [replace("^", "b"), stage("Strip", strip_left=False, strip_right=True)]
    with pytest.raises(ValueError, match="stands for no input"):
        in_python(**LETTERS, normalizer=stage("Sequence", normalizers=steps)).encode(
            "a ", True, MATCH
        )


def test_decode_takes_any_iterable_of_integers(build):
    ours = build(**LETTERS)
    for ids in [iter([0, 1, 77]), range(2), np.array([0, 1], np.int16), (np.int64(0), 1), b"\0\1"]:
        assert ours.decode(ids, False) == "a b"
    for ids, error in [([-1], OverflowError), ([2**32], OverflowError), ([1.0], TypeError)]:
        with pytest.raises(error):
            ours.decode(ids, False)


def strings(ours, text, trusted=None, **options):
    return encode_batch(ours, [text], None, Request(columns=["tokens"], **options), trusted)[
        "tokens"
    ][0]


@pytest.mark.parametrize(
    "model, expected",
    [
        (bpe(["<unk>", *"<s>"], "< s", "<s >", unk_token="<unk>"), ["<s", ">"]),
        (bpe([*"<s>", "<s>"], ignore_merges=True), ["<", "s", ">"]),
        (unigram({"<s>": 0.0, "<": -5.0, "s>": -5.0}), ["<", "s>"]),
        (wordpiece("<s>", "<s", "##>"), ["<s", "##>"]),
        (wordpiece("<s>"), ["<unk>"]),
    ],
)
@pytest.mark.parametrize("text", ["<s>", "＜s＞"])
def test_literal_closes_the_leak_through_the_model(build, model, expected, text):
    ours = build(model=model, added_tokens=SPECIAL, normalizer=stage("NFKC"))
    assert strings(ours, text, specials=SPLIT) == ["<s>"]
    assert strings(ours, text, specials=LITERAL) == expected


@pytest.mark.parametrize("flags", [(), ("normalized",)])
def test_a_special_matches_only_wholly_inside_a_trusted_range(build, flags):
    tokens = [added("<s>", "special", "lstrip", *flags)]
    ours = build(model=bpe("<s> "), added_tokens=tokens, normalizer=stage("Nmt"))
    found = strings(ours, "\x01<s> <s><s>", specials=LITERAL, trusted=[[(1, 3), (5, 9)]])
    assert found == ["<", "s", ">", " <s>", "<", "s", ">"]


def test_dropout_follows_the_seed_and_its_rate():
    ours = in_python(model=bpe("ab", "a b", dropout=0.3), pre_tokenizer=stage("WhitespaceSplit"))
    first, again, other = (strings(ours, "ab " * 1000, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert "".join(first) == "ab" * 1000
    assert 640 < first.count("ab") < 760
