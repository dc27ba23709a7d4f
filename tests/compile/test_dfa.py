"""The DFA against `tokenizers`, on random patterns."""

from itertools import product
from random import Random

import pytest
from support.engines import build_engine, encode_batch, spec_of
from tokenizers import Regex, pre_tokenizers

from isotok import SpecError
from isotok.request import MATCH, Request

pytest.importorskip("isotok._kernel")
from isotok.compile import compile_base

ATOMS = ["a", "b", " ", "[ab]", "[^a]", r"\s", r"\S", r"\w", ".", "é", r"\n", "(?i:a)"]
PEEKS = [r"(?!\S)", "(?=a)", "(?!b)", "(?<=a)", "(?<! )", "^", "$", r"\A", r"\z"]
COUNTS = ["", "", "", "+", "*", "?", "{1,3}", "{2}", "+?", "*?", "++", "*+", "?+"]


def random_pattern(rng, depth=1):
    def item():
        if depth and rng.random() < 0.15:
            return f"(?:{rng.choice(ATOMS)}(?:{random_pattern(rng, 0)})){rng.choice(COUNTS[:9])}"
        return rng.choice(PEEKS) if rng.random() < 0.1 else rng.choice(ATOMS) + rng.choice(COUNTS)

    return "|".join(
        "".join(item() for _ in range(rng.randint(1, 3))) for _ in range(rng.randint(1, 3))
    )


def splitting(pattern, vocab):
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": ""}
    return spec_of({"version": "1.0", "pre_tokenizer": split | {"invert": False}, "model": model})


def test_random_patterns_split_as_in_tokenizers():
    rng, accepted = Random(0), 0
    for _ in range(250):
        pattern, vocab = random_pattern(rng), {"": 0}
        texts = ["".join(rng.choices("aabbA  \né!", k=rng.randint(1, 12))) for _ in range(40)]
        reference = pre_tokenizers.Split(Regex(pattern), "isolated")
        pieces = [reference.pre_tokenize_str(text) for text in texts]
        ids = [[vocab.setdefault(piece, len(vocab)) for piece, _ in row] for row in pieces]
        try:
            spec = splitting(pattern, vocab)
        except SpecError:
            continue
        accepted += 1
        assert compile_base(spec)[1] == [], pattern
        engine = build_engine(spec, "native")
        assert [engine.encode(text, False, MATCH) for text in texts] == ids, pattern
        offsets = encode_batch(engine, texts, None, Request(columns=["offset_mapping"]))
        assert offsets["offset_mapping"] == [[span for _, span in row] for row in pieces], pattern
    assert accepted > 200


@pytest.mark.parametrize(
    "pattern", [" ?[a-z]+", "[a-z]{1,5}", "[A-Z]?[a-z]+|.", "a+b?", r"\w+(?=!)|\w", "(?:aa)+", "b*"]
)
def test_a_word_is_one_match_only_if_it_is_in_tokenizers(pattern):
    """The kernel skips over the letters that keep a pattern in one state."""
    texts = ["".join(chars) for size in range(1, 7) for chars in product("abA é!", repeat=size)]
    texts = (
        texts[:2000] + texts[2000::17] + ["a" * size + end for size in range(70) for end in "ab!"]
    )
    reference, vocab = pre_tokenizers.Split(Regex(pattern), "isolated"), {"": 0}
    ids = [
        [vocab.setdefault(piece, len(vocab)) for piece, _ in reference.pre_tokenize_str(text)]
        for text in texts
    ]
    engine = build_engine(splitting(pattern, vocab), "native")
    assert encode_batch(engine, texts, None, Request())["input_ids"] == ids


@pytest.mark.parametrize(
    ("pattern", "reason", "text", "pieces"),
    [
        (r"(.)\1*", "backreference", "ééa", ["éé", "a"]),
        ("é(?=bc)", "look-around", "ébcéb", ["é", "bcéb"]),
        ("(?>ab|a)b", "atomic group", "ababb", ["ab", "abb"]),
        ("[ab]*a[ab]{20}", "too large", "b" * 30 + "é", ["b" * 30 + "é"]),
    ],
)
def test_a_pattern_without_a_dfa_runs_in_python_and_says_so(pattern, reason, text, pieces):
    spec = splitting(pattern, {"": 0} | {piece: id for id, piece in enumerate(pieces, 1)})
    (stage,), engine = compile_base(spec)[1], build_engine(spec, "native")
    assert reason in stage
    assert engine.encode(text, False, MATCH) == list(range(1, len(pieces) + 1))
