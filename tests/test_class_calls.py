"""What a few classes of `transformers` do in a call, beyond running their pipeline."""

import pytest
from support.data import FIXTURES, model_folder
from support.fixtures import described
from transformers import AutoTokenizer

from isotok import SpecError, Tokenizer


def load_as(tokenizer_class, fixture, folder, engine, **overrides):
    (folder / "tokenizer.json").write_bytes((FIXTURES / fixture / "tokenizer.json").read_bytes())
    (folder / "tokenizer_config.json").write_text(f'{{"tokenizer_class": "{tokenizer_class}"}}')
    tok = Tokenizer.from_pretrained(folder, engine=engine, **overrides)
    return tok, AutoTokenizer.from_pretrained(folder, **overrides)


def test_a_target_text_gets_its_own_language(tmp_path, engine):
    languages = {"src_lang": "en_XX", "tgt_lang": "de_DE"}
    tok, reference = load_as("MBartTokenizer", "unigram", tmp_path, engine, **languages)
    result = tok("the ferry", text_target="the ferry")
    assert described(result) == described(reference("the ferry", text_target="the ferry"))
    assert result.labels != result.input_ids


def test_a_wrong_target_language_fails_only_the_call_that_needs_it(tmp_path, engine):
    tok, reference = load_as("MBartTokenizer", "unigram", tmp_path, engine, tgt_lang="Dutch")
    assert tok.encode("the ferry") == reference.encode("the ferry")
    with pytest.raises(SpecError, match="'Dutch' is not a language"):
        tok(text_target="the ferry")


@pytest.mark.parametrize("overrides", [{}, {"add_eos_token": True, "add_bos_token": False}])
@pytest.mark.parametrize("special", [True, False])
def test_infilling(tmp_path, engine, overrides, special):
    tok, _ = load_as("CodeLlamaTokenizer", "byte-fallback", tmp_path, engine, **overrides)
    options = {"add_special_tokens": special}
    details = {"return_offsets_mapping": True, "return_token_type_ids": True, **options}

    def fresh():
        """After one infilling, the reference is left with another normalizer."""
        return AutoTokenizer.from_pretrained(tmp_path, **overrides)

    for text in ["def a(<FILL_ME>  ): </s> b", "<FILL_ME>b", " a <FILL_ME>", "def count"]:
        assert described(tok(text, **details)) == described(fresh()(text, **details))
        assert tok.encode(text, **options) == fresh().encode(text, **options)
        assert tok.tokenize(text, **options) == fresh().tokenize(text, **options)
        assert tok.count(text, special) == len(fresh().encode(text, **options))
    assert tok(["a<FILL_ME>b"], **options) == fresh()(["a<FILL_ME>b"], **options)


def test_an_infilling_marker_as_plain_text(tmp_path, engine):
    tok, _ = load_as("CodeLlamaTokenizer", "byte-fallback", tmp_path, engine)
    assert tok.decode(tok.encode("a <FILL_ME> b", literal=True), True) == "a <FILL_ME> b"
    with pytest.raises(ValueError, match="<FILL_ME> 2 times"):
        tok.encode("a <FILL_ME> b <FILL_ME> c")
    with pytest.raises(ValueError, match=r"<FILL_ME>.*literal=True"):
        tok.chunk("a <FILL_ME> b", 20)


@pytest.mark.parametrize("name", ["LasrTokenizer", "ParakeetTokenizer"])
def test_speech_models_group_their_ids(name, tmp_path, engine):
    tok, reference = load_as(name, "unigram", tmp_path, engine, pad_token="<pad>")
    a, b, *_ = reference.encode("the ferry leaves", add_special_tokens=False)
    ids = [a, a, tok.pad_token_id, a, b, b, b, tok.pad_token_id, tok.pad_token_id]
    stream = tok.decode_stream()
    assert tok.decode(ids) == reference.decode(ids)
    assert tok.batch_decode([ids, [b, b]]) == reference.batch_decode([ids, [b, b]])
    assert "".join([*map(stream.step, ids), stream.flush()]) == reference.decode(ids)


def test_a_negative_limit_counts_only_where_it_is_used(tmp_path, engine):
    tok, reference = load_as("BertTokenizer", "wordpiece", tmp_path, engine, model_max_length=-1)
    assert tok(["the ferry", "a"], padding=True) == reference(["the ferry", "a"], padding=True)
    with pytest.raises(ValueError, match="model_max_length is -1"):
        tok("the ferry", truncation=True)


def test_encode_takes_arguments_in_the_same_order(tmp_path, engine):
    tok, reference = load_as("BertTokenizer", "wordpiece", tmp_path, engine)
    given = ("the ferry", "leaves", True, "max_length", True, 16, 0, "left", "np")
    assert tok.encode(*given).tolist() == reference.encode(*given).tolist()
    assert tok.encode("the ferry", None, True, False, True, 3) == reference.encode(
        "the ferry", None, True, False, True, 3
    )
    for wrong, named in ((*given, 1), {}), (given, {"padding": True}):
        with pytest.raises(TypeError, match=r"at most 9|multiple values.*padding"):
            tok.encode(*wrong, **named)


@pytest.mark.parametrize("skip", [True, False])
def test_whisper_drops_its_prompt_and_timestamps(skip, engine):
    folder = model_folder("openai/whisper-tiny")
    tok, reference = (
        Tokenizer.from_pretrained(folder, engine=engine),
        AutoTokenizer.from_pretrained(folder),
    )
    for text in [
        "<|startofprev|> before<|startoftranscript|><|0.00|> now<|startofprev|> too",
        "<|startofprev|> only a prompt",
        "first<|startofprev|> second",
    ]:
        ids = reference.encode(text, add_special_tokens=False)
        stream = tok.decode_stream(skip)
        assert tok.decode(ids, skip) == reference.decode(ids, skip)
        assert tok.batch_decode([ids], skip) == reference.batch_decode([ids], skip)
        assert "".join([*map(stream.step, ids), stream.flush()]) == reference.decode(ids, skip)
