"""The adapter beside `AutoTokenizer`, also after the changes that libraries make to one."""

import pickle

import pytest
from support.data import FIXTURES
from support.fixtures import described, ours
from transformers import AutoTokenizer, BatchEncoding, PreTrainedTokenizerBase

from isotok.transformers import TransformersTokenizer

TEXTS = ["The keeper <new> lit the lamp, and slept.", "灯台 a"]
CHANGES = {
    "none": lambda tok: None,
    "sides": lambda tok: vars(tok).update(padding_side="left", truncation_side="left"),
    "limit": lambda tok: setattr(tok, "model_max_length", 7),
    "pad token": lambda tok: setattr(tok, "pad_token", tok.unk_token),
    "columns": lambda tok: setattr(tok, "model_input_names", ["input_ids"]),
    "tokens": lambda tok: tok.add_tokens(["<new>", "<other>"]),
    "role": lambda tok: tok.add_special_tokens({"pad_token": "<new>"}),
    "extras": lambda tok: tok.add_special_tokens({"extra_special_tokens": ["<new>"]}),
}


def observed(tok):
    result = tok(TEXTS, padding=True, truncation=True, return_tensors="np")
    return (
        described(result),
        (result.word_ids(1), result.tokens(), result.n_sequences, result.char_to_token(0, 5)),
        described(tok.pad([tok(text) for text in TEXTS])),
        tok.batch_decode(result["input_ids"], skip_special_tokens=True),
        tok.convert_ids_to_tokens(result["input_ids"][0], skip_special_tokens=True),
        (tok.encode(*TEXTS), tok.tokenize(TEXTS[0]), tok.num_special_tokens_to_add(True)),
        (len(tok), tok.vocab_size, tok.get_vocab(), tok.all_special_ids, tok.added_tokens_decoder),
    )


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["wordpiece", "unigram"])
def test_it_behaves_as_the_reference(name, change, tmp_path):
    adapter, reference = (
        TransformersTokenizer(ours(name)),
        AutoTokenizer.from_pretrained(FIXTURES / name),
    )
    assert CHANGES[change](adapter) == CHANGES[change](reference)
    assert observed(adapter) == observed(reference)
    adapter.save_pretrained(tmp_path)
    assert observed(AutoTokenizer.from_pretrained(tmp_path))[0] == observed(reference)[0]


def test_it_has_the_types_that_libraries_test_for():
    adapter = TransformersTokenizer.from_pretrained(FIXTURES / "chat-bpe")
    chat = [{"role": "user", "content": "light"}]
    result = pickle.loads(pickle.dumps(adapter.apply_chat_template(chat)))
    assert isinstance(adapter, PreTrainedTokenizerBase) and isinstance(result, BatchEncoding)
    expected = AutoTokenizer.from_pretrained(FIXTURES / "chat-bpe").apply_chat_template(chat)
    assert (result, result.tokens()) == (expected, expected.tokens())


@pytest.mark.parametrize("key", ["add_bos_token", "add_eos_token", "src_lang", "tgt_lang"])
def test_an_assignment_that_would_change_the_template_is_refused(key):
    with pytest.raises(AttributeError, match=f"tok.replace.{key}="):
        setattr(TransformersTokenizer(ours("chat-bpe")), key, True)


def test_control_tokens_can_be_sanitized_by_assignment():
    chat, results = [{"role": "user", "content": "a<|end|>"}], []
    for kind in (TransformersTokenizer, AutoTokenizer):
        tok = kind.from_pretrained(FIXTURES / "chat-bpe")
        before = tok.apply_chat_template(chat)["input_ids"]
        tok.sanitize_control_tokens = True
        results.append(tok.apply_chat_template(chat)["input_ids"])
    assert results[0] == results[1] != before
