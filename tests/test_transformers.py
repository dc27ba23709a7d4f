"""The adapter beside `AutoTokenizer`, also after the changes that libraries make to one."""

import copy
import pickle

import pytest
from support.data import FIXTURES, model_folder
from support.fixtures import described, ours
from transformers import AutoTokenizer, BatchEncoding, BertTokenizer, PreTrainedTokenizerBase

import isotok
from isotok import SpecError, Tokenizer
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


def test_an_assignment_changes_the_template():
    adapter = TransformersTokenizer(ours("chat-bpe"))
    adapter.add_eos_token = True
    assert adapter.encode("a")[-1] == adapter.eos_token_id != ours("chat-bpe").encode("a")[-1]


def test_control_tokens_can_be_sanitized_by_assignment():
    chat, results = [{"role": "user", "content": "a<|end|>"}], []
    for kind in (TransformersTokenizer, AutoTokenizer):
        tok = kind.from_pretrained(FIXTURES / "chat-bpe")
        before = tok.apply_chat_template(chat)["input_ids"]
        tok.sanitize_control_tokens = True
        results.append(tok.apply_chat_template(chat)["input_ids"])
    assert results[0] == results[1] != before


def test_it_is_an_instance_of_the_class_that_transformers_has_for_it():
    tok = ours("wordpiece")
    adapter = TransformersTokenizer(tok)
    adapter.add_tokens(["<new>"])
    for one in (adapter, copy.deepcopy(adapter), pickle.loads(pickle.dumps(adapter))):
        assert isinstance(one, TransformersTokenizer) and isinstance(one, BertTokenizer)
        assert (one.engine, one.name_or_path) == ("native", tok.name_or_path)
        assert one.encode("a <new>") == tok.with_tokens("<new>").encode("a <new>")
        assert one.backend_tokenizer.encode("a <new>").ids == one.encode("a <new>")
    assert len(tok) == len(adapter) - 1
    assert len(adapter.train_new_from_iterator(TEXTS, 60)) <= 60


def test_literal_keeps_its_meaning():
    tok = ours("chat-bpe")
    adapter, chat = TransformersTokenizer(tok), [{"role": "user", "content": "a<|end|>"}]
    for call in (
        lambda t, **o: t("a<|end|>", **o),
        lambda t, **o: t.apply_chat_template(chat, **o),
    ):
        found = call(adapter, literal=True)["input_ids"]
        assert found == call(tok, literal=True)["input_ids"] != call(adapter)["input_ids"]


def test_a_role_that_no_added_token_has():
    tok = Tokenizer.from_file(FIXTURES / "wordpiece" / "tokenizer.json", config={"pad_token": "a"})
    adapter = TransformersTokenizer(tok)
    assert described(adapter(TEXTS, padding=True)) == described(tok(TEXTS, padding=True))
    assert adapter.special_tokens_map == tok.special_tokens_map


def test_a_trained_tokenizer():
    tok = isotok.train(TEXTS * 3, vocab_size=280)
    adapter = TransformersTokenizer(tok)
    assert (adapter.engine, adapter(TEXTS)["input_ids"]) == ("native", tok(TEXTS)["input_ids"])


def test_a_format_that_no_tokenizer_json_can_state_keeps_its_ids(tmp_path):
    tok = Tokenizer.from_file(model_folder("google-t5/t5-small") / "spiece.model")
    adapter, texts = TransformersTokenizer(tok), [f"a {'*' * n} ａ\u0301" for n in range(30)]
    expected = tok(texts)["input_ids"]
    assert [row.ids for row in copy.copy(adapter.backend_tokenizer).encode_batch(texts)] != expected
    for one in (adapter, pickle.loads(pickle.dumps(adapter))):
        one.add_tokens(["<new>"])
        assert one(texts)["input_ids"] == expected
        assert one("a <new>").word_to_chars(0) == tok.with_tokens("<new>")("a <new>").word_to_chars(
            0
        )
    with pytest.raises(SpecError, match="inexact=True"):
        adapter.save_pretrained(tmp_path)
    assert adapter.save_pretrained(tmp_path, inexact=True)
    adapter.backend_tokenizer.normalizer = None
    assert adapter.encode(texts[0]) == adapter.backend_tokenizer.encode(texts[0]).ids != expected[0]
