"""SentencePiece models, opened as files, against the `sentencepiece` library."""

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


@pytest.mark.filterwarnings("ignore:.*ids can differ")
@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_the_trainers_options(model_type, options, tmp_path, engine):
    model = trained(model_type, **options)
    tok = Tokenizer.from_file(written(tmp_path, "m.model", model), engine=engine)
    samples = texts("[C]", "§", "[U]", "[U]x", "<b>", "<pad>", "Ｆｏｘ")
    folder = tmp_path / "out" if engine == "native" else None
    assert_gives(tok, SentencePieceProcessor(model_proto=model).encode, samples, folder)


def test_a_real_unigram_model_differs_only_in_ties():
    path = model_folder("google-t5/t5-small") / "spiece.model"
    reference = SentencePieceProcessor(model_file=str(path))
    with pytest.warns(UserWarning, match="nearly tie.*combining marks"):
        tok = Tokenizer.from_file(path)
    assert_gives(tok, reference.encode, [*PROSE, "a</s>b <pad>", " x ▁"])
    for text in [*sample(), "/" + "*" * 70, "_" * 41]:
        ours, theirs = tok.encode(text), reference.encode(text)
        assert reference.decode(ours) == reference.decode(theirs)
        best = sum(map(reference.get_score, theirs))
        assert best - 1e-9 <= sum(map(reference.get_score, ours)) < best + 0.01


@pytest.mark.parametrize(
    ("pieces", "caveat"),
    [
        ([("qz", 0.5, 1), ("zq", 0.5, 1)], "equal score, such as 'qz' and 'zq'"),
        ([("a😀", 0.5, 1)], "'a😀' has a character that is no piece"),
        ([("qzqz", 0.5, 1), ("[U]", 0, 4)], "just 'qzqz'"),
    ],
)
def test_what_bpe_cannot_reproduce_is_said(tmp_path, pieces, caveat):
    def extend(proto):
        for text, score, kind in pieces:
            proto.pieces.add(piece=text, score=score, type=kind)

    with pytest.warns(UserWarning, match=caveat):
        Tokenizer.from_file(written(tmp_path, "m.model", changed(trained("bpe"), extend)))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: trained("word"), "model_type 3"),
        (lambda: trained("bpe", treat_whitespace_as_suffix=True), "treat_whitespace_as_suffix"),
        (lambda: trained("bpe", control_symbols="§", byte_fallback=True), "reserved piece '§'"),
        (lambda: trained("unigram", control_symbols="§", byte_fallback=True), "reserved piece"),
        (
            lambda: trained("bpe", normalization_rule_name="nfkc", user_defined_symbols="ﬁ"),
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
