"""Hold the cuts inside long words to `tokenizers`, on models trained on a few wide characters.

ISOTOK_PIPELINES says how many; a quarter of them are tried here.
"""

import json
import os
from random import Random

import numpy as np
import pytest
from support import random_stages
from support.documents import added, bpe, byte_level, metaspace, replace, split, stage
from support.engines import build_engine, spec_of
from tokenizers import Tokenizer, pre_tokenizers, trainers

from isotok.request import MATCH, Request

pytest.importorskip("isotok._kernel")
from isotok.compile import compile_base

COUNT = int(os.environ.get("ISOTOK_PIPELINES", 600)) // 4
DETAILS = Request(columns=("offset_mapping", "word_ids"))
# Many share a lead byte or a last byte. Some compose, fold or count as digits or spaces.
WIDE = "中丰丱文斈灯台守のかがカｶ가각\u1100\u1161\u11a8\u3099กิ่。、１ＡⅣ▁\u3000"
OTHER = ["a", "A", " ", " ", "\n", "1", "'s", "é", "\u0301", "😀", "<s>"]
PATTERNS = [
    r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+(?!\S)|\s+",
    r"[\p{Lu}\p{Lo}\p{M}]*[\p{Ll}\p{Lo}\p{M}]+(?:'s)?|[\p{Lu}\p{Lo}]+\p{Ll}*|\S|\s+",
    *[r"\p{Han}+", r"\p{Han}+a?", r"\p{Han}\p{L}*", r"\p{L}{1,3}", r"\p{L}+(?=a)"],
    *[r"\p{L}+$", r"^\p{L}+", r"a\p{L}*", r"\s"],
]
NORMALIZERS = [
    *map(stage, ["NFC", "NFC", "NFD", "NFKC", "Lowercase"]),
    replace(" ", "▁"),
    replace("中文", "の"),
    stage("Prepend", prepend="▁"),
]


def test_members_are_spelled_and_left_alone_by_every_step():
    document = {"model": bpe("中文字", "中 文"), "normalizer": replace("字", "中")}
    cuts = compile_base(spec_of(document))[0]["cuts"]
    members = np.unpackbits(cuts["inner"][0]["members"], bitorder="little")
    assert "".join(map(chr, np.flatnonzero(members))) == "中文"
    engine = build_engine(spec_of(document), "native")
    assert engine.encode("文中文文中中文字文", False, MATCH) == [1, 3, 1, 0, 3, 3]


@pytest.mark.parametrize("merges", [["ä ¸", "ä¸ Ń", "ä¸Ń æ"], ["æ ĸ", "æĸ ĩ", "Ń æĸĩ"], ["Ń æ"]])
def test_a_merge_may_reach_into_a_character(merges):
    """中 is spelled ä¸Ń, and 文 is æĸĩ."""
    document = {"model": bpe(pre_tokenizers.ByteLevel.alphabet(), *merges)}
    document["pre_tokenizer"] = byte_level()
    expected = Tokenizer.from_str(json.dumps(document)).encode("中文" * 5)
    assert expected.tokens.count(merges[-1].replace(" ", "")) == 5
    assert (
        build_engine(spec_of(document), "native").encode("中文" * 5, False, MATCH) == expected.ids
    )


def random_stages_for(rng):
    splits = [
        split(rng.choice(PATTERNS), rng.choice(["Isolated"] * 5 + random_stages.BEHAVIORS))
        for _ in range(rng.choice([0, 1, 1, 1, 2]))
    ]
    ends = [byte_level() | {"use_regex": False}] * 4 + [byte_level(rng.random() < 0.5)]
    ends += [metaspace("first"), metaspace(), stage("WhitespaceSplit")]
    return {
        "normalizer": rng.choice([None] * 6 + NORMALIZERS),
        "pre_tokenizer": stage("Sequence", pretokenizers=[*splits, rng.choice(ends)]),
    }


def random_texts(rng):
    letters = rng.sample(WIDE, rng.randint(2, 9))
    parts = letters * rng.choice([1, 4, 12]) + rng.sample(OTHER, 4)
    return ["".join(rng.choices(parts, k=rng.randint(5, 60))) for _ in range(60)], letters


def random_model(rng, texts, letters):
    stages = random_stages_for(rng)
    of_bytes = "ByteLevel" in str(stages)
    tok = Tokenizer.from_str(json.dumps({"model": bpe(""), **stages}))
    alphabet = pre_tokenizers.ByteLevel.alphabet() if of_bytes and rng.random() < 0.8 else []
    size = len(alphabet) + rng.randint(10, 90)
    tok.train_from_iterator(
        texts[: rng.choice([1, 10])],
        trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False),
    )
    document = json.loads(tok.to_str())
    model = document["model"]
    extra = []
    if rng.random() < 0.4:  # entries that no merge makes
        model["ignore_merges"] = True
        words = ("".join(rng.choices(letters, k=rng.randint(1, 6))) for _ in range(3))
        extra = [piece for word in words for piece, _ in tok.pre_tokenizer.pre_tokenize_str(word)]
    if not of_bytes and rng.random() < 0.7:
        model |= {"unk_token": "?", "fuse_unk": rng.random() < 0.5}
        extra.append("?")
    for token in extra:
        model["vocab"].setdefault(token, len(model["vocab"]))
    tokens = ["<s>", "".join(rng.choices(letters, k=2))][: rng.choice([0, 1, 1, 2])]
    flags = rng.sample(["single_word", "lstrip", "rstrip", "normalized"], rng.choice([0, 1, 2]))
    return document | {"added_tokens": [added(token, *flags) for token in tokens]}


@pytest.mark.slow
def test_random_models_equal_tokenizers():
    with_cuts = 0
    for seed in range(COUNT):
        rng = Random(seed)
        texts, letters = random_texts(rng)
        document = random_model(rng, texts, letters)
        spec, reference = spec_of(document), Tokenizer.from_str(json.dumps(document))
        with_cuts += bool(compile_base(spec)[0]["cuts"]["inner"])
        engine = build_engine(spec, "native")
        for text in texts:
            expected = reference.encode(text)
            assert engine.encode(text, False, MATCH) == expected.ids, (seed, text)
            found = engine.encoder(DETAILS).single(text)
            assert found["offset_mapping"] == expected.offsets, (seed, text)
            assert found["word_ids"] == expected.word_ids, (seed, text)
    assert with_cuts >= COUNT // 3
