"""What a few classes of `transformers` do in a call, beyond running their pipeline."""

import pytest
from support.data import FIXTURES, model_folder
from support.fixtures import described
from transformers import AutoTokenizer

from isotok import Tokenizer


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


def test_an_infilling_marker_is_refused_unless_literal(tmp_path, engine):
    tok, reference = load_as("CodeLlamaTokenizer", "byte-fallback", tmp_path, engine)
    assert tok.encode("def count") == reference.encode("def count")
    with pytest.raises(ValueError, match="<FILL_ME>"):
        tok.encode("def <FILL_ME> count")
    assert tok.decode(tok.encode("a <FILL_ME>", literal=True), True) == "a <FILL_ME>"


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
