"""Check the derived cuts against the reference engine, on all short strings of class members."""

import json
from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest
from support.data import FIXTURES, ZOO_MODELS, model_folder
from support.engines import build_engine, spec_of
from support.fixtures import NAMES

from isotok.reference.pieces import Piece
from isotok.reference.pipeline import Pipeline
from isotok.request import MATCH
from isotok.spec.models import WordLevel

pytest.importorskip("isotok._kernel")
from isotok.compile import compile_base

HUB = ["openai-community/gpt2", "google-bert/bert-base-uncased", "google/flan-t5-small"]
ALWAYS_TRIED = " \n'sE1é\u0301中▁"
already_checked = set()


def cuts_of(spec):
    return compile_base(spec)[0]["cuts"]


def short_strings(spec):
    rng, classes = Random(0), cuts_of(spec)["classes"][:0xD800]
    members = [np.flatnonzero(classes == number) for number in np.unique(classes)]
    firsts = sorted({chr(chars[0]) for chars in members} | set(ALWAYS_TRIED))
    triples = list(map("".join, product(firsts, repeat=3)))
    alphabet = firsts + [chr(rng.choice(chars)) for chars in members] + [" "] * 8
    longer = ["".join(rng.choices(alphabet, k=rng.randint(4, 7))) for _ in range(1000)]
    return (triples if len(triples) < 12_000 else rng.sample(triples, 12_000)) + longer


def stages_only(document):
    model = {"type": "WordLevel", "vocab": {"": 0}, "unk_token": ""}
    stages = {key: document.get(key) for key in ("normalizer", "pre_tokenizer")}
    return {"version": "1.0", "model": model, **stages}


@pytest.mark.slow
@pytest.mark.parametrize("model", ZOO_MODELS + HUB)
def test_cuts_leave_the_pieces_of_real_pipelines_alone(model):
    """Each right piece gets an id of its own, so that no wrong one can hide."""
    document = stages_only(json.loads((model_folder(model) / "tokenizer.json").read_bytes()))
    if str(document) in already_checked:
        pytest.skip("another model has the same stages")
    already_checked.add(str(document))
    spec = spec_of(document)
    stages, texts, vocab = Pipeline(spec), short_strings(spec), {"": 0}
    expected = [
        [
            vocab.setdefault(piece.text, len(vocab))
            for piece in stages.pre_tokenize(
                stages.find_added(stages.normalize([Piece.of(text)]), True)
            )
        ]
        for text in texts
    ]
    native = build_engine(replace(spec, model=WordLevel(vocab, "")), "native")
    for text, ids in zip(texts, expected, strict=True):
        assert native.encode(text, False, MATCH) == ids, text


@pytest.mark.parametrize("name", NAMES)
def test_cuts_leave_the_ids_of_whole_models_alone(name):
    spec = spec_of(json.loads((FIXTURES / name / "tokenizer.json").read_bytes()))
    native, python = build_engine(spec, "native"), build_engine(spec, "python")
    for text in short_strings(spec)[-4000:]:
        assert native.encode(text, False, MATCH) == python.encode(text, False, MATCH), text


def cut_up(name, text):
    table = cuts_of(spec_of(json.loads((FIXTURES / name / "tokenizer.json").read_bytes())))
    rows = np.frombuffer(table["rules"][128:], np.uint8).reshape(2, 2, 16)
    between, around_space = np.unpackbits(rows, axis=1, bitorder="little")
    classes = [*table["classes"][[ord(char) for char in text]], 0]
    parts = [text[0]]
    for i, char in enumerate(text[1:], 1):
        left, right, after = classes[i - 1] & 15, classes[i] >> 4, classes[i + 1] >> 4
        if between[right, left] or (char == " " and around_space[after, left]):
            parts.append("")
        parts[-1] += char
    return parts


@pytest.mark.parametrize(
    ("name", "snippets"),
    [
        ("embedding-bpe", ["it's", " a", "  ", " word", ",", " слово"]),
        ("byte-fallback", ["the", " the", " the"]),
        ("wordpiece", ["a", " word", ",", "中", "文"]),
        ("unigram", ["a", " word,", " слово"]),
    ],
)
def test_the_cuts_that_speed_depends_on_are_found(name, snippets):
    assert cut_up(name, "".join(snippets)) == snippets
