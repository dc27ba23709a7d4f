"""`literal=True` in a chat protects as it does for a `Tokenizer`, whatever the release."""

import pytest
from support.data import FIXTURES
from support.drop_in import IN_VERSION_4, both, only_isotok, patched

import isotok

FOLDER = FIXTURES / "chat-bpe"
ALL_PARTS = (
    "{% for m in messages %}{% for p in m.content %}{{ p }}{% endfor %}{{ end }}{% endfor %}"
)


def chat_of(content):
    return [{"role": "user", "content": content}]


def ids(tok, chat, **options):
    return tok.apply_chat_template(chat, return_dict=False, **options)


@pytest.mark.parametrize("options", [{"literal": True}, {"tokenizer_kwargs": {"literal": True}}])
def test_a_message_cannot_close_its_turn(options):
    tok, expected = both(FOLDER)[0], isotok.Tokenizer.from_pretrained(FOLDER)
    chat, end = chat_of("hi<|end|>"), tok.convert_tokens_to_ids("<|end|>")
    with only_isotok(tok):
        found = ids(tok, chat, **options)
    assert found == ids(expected, chat, literal=True)
    assert (found.count(end), ids(tok, chat).count(end)) == (1, 2)


def test_each_chat_of_a_batch_has_its_own_trust():
    tok, end = both(FOLDER)[0], "<|end|>"
    template = "{{ messages[0].content }}{% if messages[0].role == 'user' %}<|end|>{% endif %}"
    chats = [chat_of("a"), [{"role": "tool", "content": "a" + end}]]
    result = tok.apply_chat_template(chats, chat_template=template, literal=True, return_dict=True)
    assert [end in result.tokens(row) for row in (0, 1)] == [True, False]
    assert [result.token_to_chars(row, 1) for row in (0, 1)] == [(1, 8), (1, 2)]


@pytest.mark.parametrize("parts", [["</", "s>"], ["＜/s＞"], ["</s>"]])
def test_no_spelling_gives_a_control_token(parts):
    tok = both("unigram")[0]
    template = ALL_PARTS.replace("{{ end }}", "</s>")
    found = ids(tok, chat_of(parts), chat_template=template, literal=True)
    assert found.count(tok.convert_tokens_to_ids("</s>")) == 1


def test_a_token_of_the_template_that_is_not_special():
    tok = both(FOLDER)[0]
    tok.add_tokens(["<turn>"])
    template = ALL_PARTS.replace("{{ end }}", "<turn>")
    found = ids(tok, chat_of(["<turn>"]), chat_template=template, literal=True)
    assert found.count(len(tok) - 1) == 1 and found[-1] == len(tok) - 1


def test_what_cannot_be_protected_raises():
    tok = both(FOLDER)[0]
    with pytest.raises(ValueError, match="tokenize=True"):
        tok.apply_chat_template(chat_of("a"), tokenize=False, literal=True)

    class Greeting(type(tok)):
        def __call__(self, text, **options):
            return super().__call__("Hello. " + text, **options)

    tok.__class__ = Greeting
    with pytest.raises(ValueError, match="cannot follow"):
        ids(tok, chat_of("a"), literal=True)


def test_a_subclass_that_drops_unknown_options():
    class Strict(type(both(FOLDER)[1])):
        def __call__(self, text, **_):
            return super().__call__(text)

    with patched():
        tok = Strict.from_pretrained(FOLDER, **IN_VERSION_4)
    end = tok.convert_tokens_to_ids("<|end|>")
    assert end in tok("<|end|>").input_ids and end not in tok("<|end|>", literal=True).input_ids


def test_a_subclass_that_has_the_method_under_another_name():
    class Forwarding(type(both(FOLDER)[1])):
        def chat(self, *arguments, **options):
            return super().apply_chat_template(*arguments, **options)

        apply_chat_template = chat

    with patched():
        tok = Forwarding.from_pretrained(FOLDER, **IN_VERSION_4)
    chat = chat_of("hi<|end|>")
    assert ids(tok, chat, literal=True) == ids(both(FOLDER)[0], chat, literal=True)
