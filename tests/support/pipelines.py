"""Seeded random cases: a small tokenizer.json of any components, with texts and requests for it."""

import json
from dataclasses import dataclass
from random import Random

from tokenizers import Tokenizer

from isotok.request import MATCH, SPLIT, Request
from support import random_models, random_stages
from support.engines import COLUMNS

WORDS = ["a", "b", "ab", "aaa", "abab", "the", "The", "cat", "do", "not", "HELLO", "iPhone", "x_y"]
FRAGMENTS = [
    WORDS,
    [" ", "  ", "   ", "\n", "\n\n", "\t", "\r\n", "\r", " \n "],
    [*"\x0b\x0c\x1c\x85\xa0\u1680\u180e\u2003\u200b\u2028\u202f\u3000\ufeff▁Ġ"],
    ["0", "1", "12", "1234", "1234567", *"²½Ⅷ٣１"],
    ["'s", "'t", "'re", "'ll", "'M", "n't", " ' ", "''", "'ſ"],
    [*".,!?-_$<>#/", "--", "...", "##", "</w>", "<0x41>", *"…。¿\u2e43\u166d"],
    [*"\u0301\u0308\u0323\u0345\u0344\u0903\u20dd\u0f73\u1df6", "e\u0301", "e\u0301\u0323"],
    [*"éÉñÅ\u212bßẞİıΣςǅﬁＡ¨\u212a\u1e69\u0958\ufdfa\u0b4b", "ΟΣ", "Ａ\u0301", "\u0b47\u0b3e"],
    [*"가각한\u1100\u1161\u11a8\u11a7ㄱ", "\u1100\u1161", "\u1100\u1161\u11a8"],
    [*"一中文あがカーｶﾞ\uf900\U00020000\U0002b820яאก", "क्षि"],
    ["😀", "👍🏽", "👩\u200d💻", "🇩🇪", "❤\ufe0f", "\u200d", "\U0010ffff", "\U000e0001"],
    [*"\x00\x01\x08\x1f\x7f\x9f\xad\ufffd\ue000\u0378\u0600"],
]
ADDED = [
    "<s>", "</s>", "<unk>", "<mask>", "[X]", "<s>a", "ab", "b", "the", "The", " b", "a ", "  ",
    "\n", "é", "e\u0301", "ﬁ", "中", "😀", "12", "▁a", "<0x61>",
]  # fmt: skip
DISGUISED = ["＜s＞", "<S>", "<\x01s>", "<s", "s>"]


@dataclass
class Case:
    document: dict
    texts: list[str]
    rng: Random  # for what a test draws next


def random_case(seed):
    rng = Random(seed)
    pre_tokenizer = random_stages.pre_tokenizer(rng)
    document = {
        "version": "1.0",
        "normalizer": random_stages.normalizer(rng, "ByteLevel" in str(pre_tokenizer)),
        "pre_tokenizer": pre_tokenizer,
        "model": {"type": "WordLevel", "vocab": {}, "unk_token": ""},
    }
    stages = Tokenizer.from_str(json.dumps(document))
    added = _added_tokens(rng, stages)
    contents = [token["content"] for token in added]
    texts = _texts(rng, contents)
    document |= {
        "added_tokens": added,
        "model": random_models.model(rng, _words(stages, texts), contents),
        "post_processor": random_stages.post_processor(rng),
        "decoder": random_stages.decoder(rng),
    }
    return Case(document, texts, rng)


def random_call(case):
    """The arguments of one `encode_batch`."""
    rng = case.rng
    request = Request(
        columns=[name for name in COLUMNS if rng.random() < 0.9],
        add_special_tokens=rng.random() < 0.75,
        specials=rng.choice([MATCH, MATCH, SPLIT]),
        split_into_words=rng.random() < 0.15,
    )
    if rng.random() < 0.25:  # engines take a shorter way when no offsets are wanted
        request.columns = ["input_ids", "token_type_ids", "attention_mask"]
    if rng.random() < 0.7:
        request.max_length = rng.choice([rng.randrange(8), rng.randint(6, 16), rng.randint(10, 60)])
        request.strategy = rng.choice(["longest_first"] * 4 + ["only_first", "only_second"])
        request.truncate_left, request.overflow = rng.random() < 0.35, rng.random() < 0.5
        request.stride = rng.choice([0, 0, 0, 1, 2, 3])
    if rng.random() < 0.5:
        request.pad, request.pad_left = True, rng.random() < 0.4
        request.pad_length = rng.choice([None, None, request.max_length, rng.randrange(30)])
        request.pad_multiple = rng.choice([1, 1, 3, 8])
        request.pad_id, request.pad_token = rng.randrange(5), "<pad>"

    def draw():
        text = rng.choice(case.texts)
        if request.max_length is not None:  # the windows of a pair multiply
            text = text[: rng.choice([40, 40, 3 * request.max_length])]
        return text.split(rng.choice(" a")) if request.split_into_words else text

    texts = [draw() for _ in range(rng.randint(1, 3))]
    pairs = [draw() if rng.random() < 0.85 else None for _ in texts]
    return texts, pairs if rng.random() < 0.5 else None, request


def _normalized(stages, text):
    return stages.normalizer.normalize_str(text) if stages.normalizer else text


def _added_tokens(rng, stages):
    """No two are sought as the same string, since `tokenizers` would pick either."""
    tokens = {}
    for content in rng.sample(ADDED, rng.choice([0, 1, 2, 3, 5, 8])):
        token = {"id": rng.randrange(100), "content": content, "special": rng.random() < 0.5}
        for flag in ["single_word", "lstrip", "rstrip", "normalized"]:
            token[flag] = rng.random() < (0.4 if flag == "normalized" else 0.2)
        if sought := _normalized(stages, content) if token["normalized"] else content:
            tokens[token["normalized"], sought] = token
    return list(tokens.values())


def _texts(rng, contents):
    """Each case draws on few kinds of fragment, so that they meet often."""
    kinds = [WORDS, *rng.sample(FRAGMENTS, rng.choice([1, 2, 4, 12]))]
    kinds += [[" "], contents + rng.sample(DISGUISED, 1)]

    def text(fragments):
        return "".join(rng.choice(rng.choice(kinds)) for _ in range(fragments))

    texts = [text(rng.choice([0, 1, 2, 4])), *(text(rng.randint(3, 16)) for _ in range(3))]
    if rng.random() < 0.5:
        words = [text(rng.randint(1, 3)) for _ in range(6)] + rng.sample(WORDS, 3)
        texts.append(
            rng.choice([" ", " ", " ", ""]).join(rng.choices(words, k=rng.randint(30, 90)))
        )
    if rng.random() < 0.1:
        texts.append(text(1) + text(1) * rng.randint(20, 140) + text(2))
    return texts


def _words(stages, texts):
    texts = [text for text in (_normalized(stages, text[:120]) for text in texts) if text]
    if not stages.pre_tokenizer:
        return texts
    return [word for text in texts for word, _ in stages.pre_tokenizer.pre_tokenize_str(text)]
