import json
import random
import struct
from dataclasses import replace
from operator import ne

import tokenizers

from isotok.spec import Spec
from isotok.spec.models import Unigram
from isotok.spec.read import read_tokenizer
from isotok.spec.write import write_tokenizer


def unigram_file(literals):
    entries = ", ".join(f'["{at}", {literal}]' for at, literal in enumerate(literals))
    return f'{{"model": {{"vocab": [{entries}]}}}}'.encode()


def scores_in(data):
    return [score for _, score in json.loads(data)["model"]["vocab"]]


def reference_scores(data):
    return scores_in(tokenizers.Tokenizer.from_buffer(data).to_str())


def single_precision_scores(count):
    """As SentencePiece models have them."""
    rng = random.Random(3)
    return [struct.unpack("f", struct.pack("f", -20 * rng.random()))[0] for _ in range(count)]


def random_literals(count):
    rng = random.Random(4)
    for _ in range(count):
        whole = rng.randrange(10 ** rng.choice([1, 2, 2, 19, 20, 25]))
        fraction = "".join(rng.choices("0123456789", k=rng.randrange(25)))
        exponent = rng.choice(["", "", "", f"e{rng.randrange(-340, 280)}", "E+02"])
        yield f"{rng.choice(['', '-'])}{whole}{fraction and '.'}{fraction}{exponent}"


def test_scores_are_read_as_the_reference_reads_them():
    literals = [*map(repr, single_precision_scores(2000)), *random_literals(4000), "0e999", "-0.0"]
    data = unigram_file(literals)
    model = read_tokenizer(data, "t.json").spec.model
    assert model.scores == reference_scores(data) != scores_in(data)
    assert list(map(float, model.literals)) == list(map(float, literals))


def test_scores_that_were_read_keep_both_readings_when_written():
    data = unigram_file(map(repr, single_precision_scores(2000)))
    written = write_tokenizer(read_tokenizer(data, "t.json").spec)
    assert reference_scores(written) == reference_scores(data)
    assert scores_in(written) == scores_in(data)


def test_scores_are_spelled_so_that_the_reference_reads_them_back():
    """A few floats are the quotient of no digits and no power of ten."""
    scores = single_precision_scores(2000)
    model = read_tokenizer(unigram_file(map(repr, scores)), "t.json").spec.model
    assert model.scores != scores
    for literals in (model.literals, ()):
        written = write_tokenizer(Spec(replace(model, scores=scores, literals=literals)))
        assert scores_in(written) == scores
        inexact = sum(map(ne, reference_scores(written), scores))
        assert inexact < len(scores) / 100 < sum(map(ne, model.scores, scores)) / 10


def test_any_score_that_the_reference_can_hold_is_written_exactly():
    scores = reference_scores(unigram_file(random_literals(2000)))
    written = write_tokenizer(Spec(Unigram([str(at) for at in range(len(scores))], scores)))
    assert reference_scores(written) == scores
