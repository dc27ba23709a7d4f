"""Every zoo and hub model against the reference, on corpus samples and generated texts."""

import os

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from support.data import HUB_MODELS, ZOO_MODELS, model_folder, sample
from support.engines import COLUMNS, ENGINES
from tokenizers.decoders import DecodeStream
from transformers import AutoTokenizer

from isotok import Tokenizer

NEED_REMOTE_CODE = ["chatglm3", "internlm2"]
WHOLE_ZOO = bool(os.environ.get("ISOTOK_WHOLE_ZOO"))
# These have the vocabulary and the kinds of step of another model in the list.
REPEATS = [
    "facebook/bart-large-cnn",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "google/flan-t5-small",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "intfloat/e5-small-v2",
    "Xenova/all-MiniLM-L6-v2",
]
MODELS = ZOO_MODELS + HUB_MODELS

FRAGMENTS = [
    " ", "  ", "\n", "\r\n", "\t", "\xa0", "\u3000", "▁", "Ġ", "'s", "'LL", " n't", " .", "1",
    "2019", "٣", "the", " The", "HELLO", "é", "e\u0301", "İ", "ß", "ﬁ", "Ａ", "한", "灯台",
    "👩\u200d👧", "\x00", "\x7f", "\u200b", "\ufeff", "\ufffd", "<0x41>", "##", "</w>", "<|1.20|>",
]  # fmt: skip
RESULT_KEYS = [key for key in COLUMNS if key not in ("word_ids", "sequence_ids", "tokens")]
DETAILS = {"return_special_tokens_mask": True, "return_offsets_mapping": True}
CHAT = [
    {"role": "user", "content": " Größe of 灯台?\n"},
    {"role": "assistant", "content": "Tall. "},
    {"role": "user", "content": "Thanks <3"},
]


def on_real_and_generated_texts(check, added):
    """Call `check(text, pair)`."""
    added = sorted(added)
    parts = [st.sampled_from(FRAGMENTS), st.characters(codec="utf-8")]
    parts += [st.sampled_from(added[:8] + added[-8:])] if added else []
    texts = st.lists(st.one_of(parts), max_size=12).map("".join)
    for text in sample(2, 600):
        check(text, None)
    settings(max_examples=25)(given(texts, st.none() | texts.filter(bool))(check))()


def assert_streams_alike(tok, reference, prompt, ids, skip):
    """Step by step. Ours is ahead only while theirs waits because the text ends in U+FFFD."""
    if reference.decode(prompt, skip).endswith("\ufffd"):
        return  # theirs then gives the prompt's text again
    ours, theirs = tok.decode_stream(skip, False, prompt=prompt), DecodeStream(prompt, skip)
    try:  # one more id shows whether what theirs gave last can stand
        steps = [theirs.step(reference, id) for id in [*ids, reference.token_to_id("a") or 0]]
    except Exception as error:
        assert "Invalid prefix" in str(error)
        return
    ahead = ""
    for count, (id, expected) in enumerate(zip(ids, steps, strict=False), 1):
        ahead += ours.step(id)
        if expected is not None:
            assert ahead == expected
            ahead = ""
        elif ahead:
            assert reference.decode(prompt + ids[:count], skip).endswith("\ufffd")


@pytest.mark.slow
@pytest.mark.parametrize("model", [name for name in MODELS if WHOLE_ZOO or name not in REPEATS])
def test_as_written(model):
    folder = model_folder(model)
    reference = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    reference.no_padding(), reference.no_truncation()
    loaded = [Tokenizer.from_pretrained(folder, as_written=True, engine=name) for name in ENGINES]
    kinds = ["python", "mixed" if model == "nougat" else "native"]  # it has a backreference
    assert [tok.engine for tok in loaded] == kinds[: len(loaded)]

    def check(text, pair):
        expected = reference.encode(text, pair)
        for tok in loaded:
            result = tok(
                text, pair, return_token_type_ids=True, return_attention_mask=True, **DETAILS
            )
            assert result == {key: getattr(expected, COLUMNS[key]) for key in RESULT_KEYS}
            assert tok.encode(text, pair) == expected.ids
            for skip in (False, True):
                assert tok.decode(expected.ids, skip, False) == reference.decode(expected.ids, skip)
            for cut in (0, len(expected.ids) // 2):
                assert_streams_alike(
                    tok, reference, expected.ids[:cut], expected.ids[cut:], cut % 2 == 1
                )

    on_real_and_generated_texts(check, map(str, reference.get_added_tokens_decoder().values()))


@pytest.mark.slow
@pytest.mark.parametrize("model", [model for model in MODELS if model not in NEED_REMOTE_CODE])
def test_as_transformers_loads_it(model):
    folder = model_folder(model)
    reference = AutoTokenizer.from_pretrained(folder)
    engines = ENGINES if WHOLE_ZOO else ENGINES[-1:]  # the loading rules are the same for both
    loaded = [Tokenizer.from_pretrained(folder, engine=name) for name in engines]
    assert model == "nougat" or [tok.engine for tok in loaded] == engines

    def check(text, pair):
        expected = reference(text, pair, **DETAILS)
        for tok in loaded:
            result = tok(text, pair, **DETAILS)
            assert (result, result.word_ids()) == (expected, expected.word_ids())
            assert tok.encode(text, pair) == expected.input_ids
            for skip in (False, True):
                assert tok.decode(result.input_ids, skip) == reference.decode(
                    result.input_ids, skip
                )
        stream = tok.decode_stream()
        pieces = [*map(stream.step, result.input_ids), stream.flush()]
        assert "".join(pieces) == reference.decode(result.input_ids)

    on_real_and_generated_texts(check, reference.get_added_vocab())
    if reference.chat_template:
        expected = reference.apply_chat_template(CHAT, add_generation_prompt=True)
        for tok in loaded:
            for literal in (False, True):
                assert (
                    tok.apply_chat_template(CHAT, add_generation_prompt=True, literal=literal)
                    == expected
                )
