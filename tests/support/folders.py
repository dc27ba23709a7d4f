"""Small model folders, and a comparison of what isotok and `AutoTokenizer` make of one."""

import json
from dataclasses import replace

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import AutoTokenizer

from isotok.loading.rules import load
from isotok.source import Source
from isotok.spec.models import Unigram
from isotok.spec.normalizers import BertNormalizer
from isotok.spec.read import read_tokenizer

LETTERS = [*"abcdehlorw.▁Ġ", "he", "ll", "hell", "hello", "▁w", "##l", "##o", "o</w>"]
MERGES = [("h", "e"), ("l", "l"), ("he", "ll"), ("hell", "o"), ("▁", "w")]
VOCABULARY = ["<s>", "<pad>", "</s>", "<unk>", "[UNK]", "[CLS]", "[SEP]", "en_XX", *LETTERS]
# The two ways of reading a score disagree on these digits.
SCORE = -9.038961410522461


def small_tokenizer(kind="BPE", normalizer=None, added=(), template=True):
    """A pipeline that no class would build, so that keeping any part of it shows."""
    ids = {token: index for index, token in enumerate(VOCABULARY)}
    scores = [(token, 0.0 if index < 8 else SCORE) for token, index in ids.items()]
    padding = [(f"<{index}>", -20.0) for index in range(100)]
    tokenizer = Tokenizer(
        {
            "BPE": lambda: models.BPE(ids, MERGES, unk_token="[UNK]", ignore_merges=True),
            "WordPiece": lambda: models.WordPiece(ids, max_input_chars_per_word=7),
            "Unigram": lambda: models.Unigram(scores + padding, 4, byte_fallback=True),
        }[kind]()
    )
    tokenizer.normalizer = normalizer or normalizers.NFD()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.decoder = decoders.Fuse()
    if template:
        tokenizer.post_processor = processors.BertProcessing(("a", 8), ("b", 9))
    tokenizer.add_tokens(list(added))
    return tokenizer


def write_folder(folder, tokenizer=None, **documents):
    """Each keyword is the stem of a JSON file; None leaves the file out."""
    folder.mkdir(parents=True, exist_ok=True)
    (tokenizer or small_tokenizer()).save(str(folder / "tokenizer.json"))
    for stem, document in documents.items():
        if document is not None:
            (folder / f"{stem}.json").write_text(json.dumps(document), encoding="utf-8")
    return folder


def snapshot(folder):
    """All that is in `folder`, hidden or not; None stands for a folder."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {name: None if path.is_dir() else path.read_bytes() for name, path in paths.items()}


def reference(folder, **overrides):
    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False, **overrides)


def assert_loads_as_reference(folder, **overrides):
    expected = reference(folder, **overrides)
    assert_same(Source.pretrained(folder, overrides=overrides), expected)
    return expected


def assert_same(source, expected):
    loaded = load(source)
    spec, settings = loaded.spec, loaded.settings
    assert_same_pipeline(spec, expected.backend_tokenizer)
    facts = _facts(expected)
    assert {key: settings[key] for key in facts} == facts


def assert_same_pipeline(spec, backend):
    """Part by part, which says more than any texts could."""
    expected = read_tokenizer(backend.to_str().encode(), "reference").spec
    model = expected.model
    if isinstance(model, Unigram):  # the digits that `to_str` writes are exact for Python
        model = replace(model, scores=list(map(float, model.literals)))
        assert list(spec.model.scores) == model.scores
        model = replace(model, scores=spec.model.scores)
    if spec.model != model:
        raise AssertionError(f"{spec.model} differs from {model}")
    for stage in ("normalizer", "pre_tokenizer", "post_processor", "decoder"):
        assert _steps(getattr(spec, stage)) == _steps(getattr(expected, stage))
    added = {
        token.id: (token.content, token.single_word, token.lstrip, token.rstrip, token.normalized)
        for token in spec.added_tokens
    }
    assert added == {
        token_id: (token.content, token.single_word, token.lstrip, token.rstrip, token.normalized)
        for token_id, token in backend.get_added_tokens_decoder().items()
    }
    plain = [token for token in spec.added_tokens if not token.normalized]
    assert [token.special for token in plain] == [
        backend.decode([token.id], True) != backend.decode([token.id], False) for token in plain
    ]
    flagged = backend.get_added_tokens_decoder()
    for token in spec.added_tokens:
        assert not token.normalized or token.special >= flagged[token.id].special


def _steps(stage):
    if type(stage).__name__ == "Sequence":
        return [step for inner in getattr(stage, stage.__match_args__[0]) for step in _steps(inner)]
    if isinstance(stage, BertNormalizer) and stage.strip_accents is None:
        return [replace(stage, strip_accents=stage.lowercase)]
    return [] if stage is None else [stage]


def _facts(tokenizer):
    plain = (
        *("vocab_size", "model_max_length", "model_input_names", "padding_side"),
        *("truncation_side", "split_special_tokens", "clean_up_tokenization_spaces"),
        *("chat_template", "extra_special_tokens"),
    )
    return {key: getattr(tokenizer, key) for key in plain} | {
        "tokenizer_class": type(tokenizer).__name__,
        "length": len(tokenizer),
        "special_tokens": tokenizer.special_tokens_map,
        "special_ids": dict(
            zip(tokenizer.all_special_tokens, tokenizer.all_special_ids, strict=True)
        ),
    }
