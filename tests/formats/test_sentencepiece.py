"""SentencePiece models, opened as files, against the `sentencepiece` library."""

from itertools import product
from random import Random

import pytest
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from support.data import model_folder, sample
from support.other_formats import PROSE, assert_gives, texts, trained, written

from isotok import SpecError, Tokenizer

OPTIONS = [
    {},
    {"byte_fallback": True, "remove_extra_whitespaces": False},
    {"add_dummy_prefix": False, "pad_id": 3, "control_symbols": "[C],the,§"},
    {"user_defined_symbols": "<b>,[U],[U]x,▁▁", "remove_extra_whitespaces": False},
    {"user_defined_symbols": "[U]", "byte_fallback": True, "add_dummy_prefix": False},
    {"split_by_whitespace": False},
    {"normalization_rule_name": "nmt_nfkc_cf"},
]
MARKS = [
    "e\u0323\u0302",
    "Ａ\u0301",
    "\u0301",
    "\u0338",
    "ﬁ",
    "\u1100\u1161\u11a8",
    "ｶﾞ",
    "\x01",
    "\0",
]


def changed(model, change):
    proto = ModelProto.FromString(model)
    change(proto)
    return proto.SerializeToString()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["llama2-sp", "mistral-sp"])
def test_real_bpe_models(name, tmp_path):
    path = model_folder(name) / "tokenizer.model"
    reference, tok = SentencePieceProcessor(model_file=str(path)), Tokenizer.from_file(path)
    runs = [f"a{' ' * length}{end}" for length in range(70) for end in ("", "b", "\n")]
    samples = sample() + texts("[INST]", "[REFERENCE_DOC_1]", "[REFERENCE_DOC_12]") + runs
    assert_gives(tok, reference.encode, samples, tmp_path)
    for ids in reference.encode(samples):
        assert tok.decode([1, *ids], skip_special_tokens=True) == reference.decode(ids)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_the_trainers_options(model_type, options, tmp_path, engine):
    model = trained(model_type, **options)
    tok = Tokenizer.from_file(written(tmp_path, "m.model", model), engine=engine)
    samples = texts("[C]", "§", "[U]", "[U]x", "<b>", "<pad>", "Ｆｏｘ")
    folder = tmp_path / "out" if engine == "native" else None
    encode = SentencePieceProcessor(model_proto=model).encode
    inexact = model_type == "unigram" or "normalization_rule_name" in options
    assert_gives(tok, encode, samples, folder, inexact)


@pytest.mark.filterwarnings("error")
def test_a_real_unigram_model(engine):
    path = model_folder("google-t5/t5-small") / "spiece.model"
    reference = SentencePieceProcessor(model_file=str(path))
    tok = Tokenizer.from_file(path, engine=engine)
    ties = ["/" + "*" * 70, "_" * 41, "x " * 9 + "." * 50]
    documents = sample() if engine == "native" else []
    assert_gives(tok, reference.encode, [*documents, *texts(*MARKS, "<pad>"), *ties])


def test_sums_round_by_their_size_until_they_restart(tmp_path, engine):
    def extend(proto):
        for text, score in {"§": -30000, "α": -1, "β": -1, "αβ": -2.001, "§α": -30002}.items():
            proto.pieces.add(piece=text, score=score)

    model = changed(trained("unigram"), extend)
    reference = SentencePieceProcessor(model_proto=model)
    ends = [reference.encode("§" * count + " αβ", out_type=str)[-1] for count in (0, 3, 4)]
    assert ends == ["β", "αβ", "β"]
    tok = Tokenizer.from_file(written(tmp_path, "m.model", model), engine=engine)
    samples = ["§" * count + end for count in range(10) for end in ("αβ", " αβ")]
    assert_gives(tok, reference.encode, samples)


def test_a_saved_unigram_model_differs_only_as_its_refusal_says(tmp_path):
    path = model_folder("google-t5/t5-small") / "spiece.model"
    reference = SentencePieceProcessor(model_file=str(path))
    tok = Tokenizer.from_file(path)
    with pytest.raises(SpecError, match=r"nearly tie.*combining marks.*pass inexact=True"):
        tok.save_pretrained(tmp_path)
    assert not any(tmp_path.iterdir())
    tok.save_pretrained(tmp_path, inexact=True)
    saved = Tokenizer.from_pretrained(tmp_path)
    assert_gives(saved, reference.encode, [*PROSE, "a</s>b <pad>", " x ▁"])
    for text in [*sample(), "/" + "*" * 70, "_" * 41]:
        ours, theirs = saved.encode(text), reference.encode(text)
        assert reference.decode(ours) == reference.decode(theirs)
        best = sum(map(reference.get_score, theirs))
        assert best - 1e-9 <= sum(map(reference.get_score, ours)) < best + 0.01


@pytest.mark.parametrize("tidies", [True, False])
@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_the_longest_rule_applies_but_not_to_user_defined_pieces(model_type, tidies, tmp_path):
    options = {"normalization_rule_name": "nmt_nfkc", "user_defined_symbols": "ﬁ,<b>"}
    model = trained(model_type, byte_fallback=True, remove_extra_whitespaces=tidies, **options)
    path = written(tmp_path, "m.model", model)
    native, python = (Tokenizer.from_file(path, engine=name) for name in ("native", "python"))
    samples = texts(*MARKS, "<b>")
    assert_gives(native, SentencePieceProcessor(model_proto=model).encode, samples)
    assert native(samples, return_offsets_mapping=True) == python(
        samples, return_offsets_mapping=True
    )
    with pytest.raises(SpecError, match="cannot keep the user-defined piece 'ﬁ' from"):
        native.save_pretrained(tmp_path / "out")


def test_a_control_piece_that_only_a_saved_file_would_find(tmp_path, engine):
    model = trained("unigram", control_symbols="§", byte_fallback=True)
    tok = Tokenizer.from_file(written(tmp_path, "m.model", model), engine=engine)
    assert_gives(tok, SentencePieceProcessor(model_proto=model).encode, texts("§"))
    with pytest.raises(SpecError, match="cannot keep the reserved piece '§' out of text"):
        tok.save_pretrained(tmp_path / "out")


def extended(pieces, **options):
    def extend(proto):
        for text, score, kind in pieces:
            proto.pieces.add(piece=text, score=score, type=kind)

    return changed(trained("bpe", **options), extend)


@pytest.mark.parametrize(
    ("pieces", "difference"),
    [
        ([("qz", 0.5, 1), ("zq", 0.5, 1)], "equal score, such as 'qz' and 'zq'"),
        ([("qz", 0.5, 1), ("jx", 0.5, 1), ("qzj", 1, 1)], "equal score, such as 'jx' and 'qz'"),
        ([("a😀", 0.5, 1)], "'a😀' has a character that is no piece"),
        ([("😀😁😂", 0.5, 1), ("[U]", 0, 4)], "has a character that is no piece"),
    ],
)
def test_what_bpe_cannot_reproduce_is_refused(tmp_path, pieces, difference):
    with pytest.raises(SpecError, match=f"{difference}.*convert --inexact"):
        Tokenizer.from_file(written(tmp_path, "m.model", extended(pieces)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "pieces",
    [
        [("qz", 0.5, 1), ("jx", 0.5, 1)],  # tied, but they never meet
        [("qq😀", 0.5, 1)],  # sentencepiece does not reach it either
        [("qzqz", 0.5, 1), ("zqz", 0.6, 1), ("▁qzqz", 0.7, 1), ("[U]", 0, 4)],
    ],
)
def test_odd_pieces_that_bpe_can_reproduce(tmp_path, pieces, engine):
    model = extended(pieces)
    tok = Tokenizer.from_file(written(tmp_path, "m.model", model), engine=engine)
    spelled = [text for text, _, _ in pieces]
    samples = [*texts(*spelled), *map("".join, product(spelled, repeat=3))]
    assert_gives(tok, SentencePieceProcessor(model_proto=model).encode, samples, tmp_path / "out")


def test_a_random_bpe_model_is_exact_or_refused(tmp_path):
    random, rounds, loaded = Random(4), 80, 0
    samples = ["".join(text) for size in range(1, 6) for text in product("αβγ", repeat=size)]
    samples += ["".join(random.choices("αβγδ§", k=random.randint(4, 14))) for _ in range(100)]
    for _ in range(rounds):
        words = {"".join(random.choices("αβγδ", k=random.choice([2, 2, 3, 4]))) for _ in range(7)}
        pieces = [(text, random.randint(1, 6), 1) for text in sorted(words)]
        pieces += [(character, 0, 1) for character in random.choice(["αβγδ", "αβγδ", "αβγ"])]
        model = extended(pieces + [("§", 0, 4)] * random.randint(0, 1), add_dummy_prefix=False)
        try:
            tok = Tokenizer.from_file(written(tmp_path, "m.model", model), engine="python")
        except SpecError as error:
            assert "cannot give the results of this file's own library" in error.problem
        else:
            assert_gives(tok, SentencePieceProcessor(model_proto=model).encode, samples)
            loaded += 1
    assert rounds / 4 < loaded < rounds


def test_a_denormalizer_is_refused(tmp_path):
    rules = written(tmp_path, "rules.tsv", b"61\t41\n")
    model = trained("bpe", denormalization_rule_tsv=str(rules))
    reference = SentencePieceProcessor(model_proto=model)
    assert reference.decode(reference.encode("a sea")) == "A seA"
    with pytest.raises(SpecError, match="denormalizer_spec rewrites decoded text"):
        Tokenizer.from_file(written(tmp_path, "tokenizer.model", model))
    assert Tokenizer.from_pretrained(tmp_path).tokenize("the") == ["▁the"]  # as in transformers
    idle = changed(model, lambda proto: proto.denormalizer_spec.ClearField("precompiled_charsmap"))
    assert Tokenizer.from_file(written(tmp_path, "idle.model", idle)).tokenize("the") == ["▁the"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: trained("word"), "model_type 3"),
        (lambda: trained("bpe", treat_whitespace_as_suffix=True), "treat_whitespace_as_suffix"),
        (lambda: trained("bpe", control_symbols="§", byte_fallback=True), "reserved piece '§'"),
        (
            lambda: changed(trained("bpe"), lambda m: m.pieces.add(piece="a  b", type=4)),
            "escape normalization",
        ),
        (lambda: changed(trained("bpe"), lambda m: m.pieces.add(piece="qz", type=5)), "unused"),
        (lambda: changed(trained("bpe"), lambda m: m.pieces.add(piece="a")), "a repeat"),
        (lambda: changed(trained("bpe"), lambda m: m.pieces.pop(0)), "UNKNOWN"),
        (lambda: changed(trained("bpe"), lambda m: m.ClearField("normalizer_spec")), "cut off"),
    ],
)
def test_refusals(tmp_path, model, message):
    with pytest.raises(SpecError, match=f"not a usable SentencePiece model: .*{message}"):
        Tokenizer.from_file(written(tmp_path, "m.model", model()))
