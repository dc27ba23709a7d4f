"""`literal=True`: no text gives a special id other than unk, and plain text keeps its ids."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.fixtures import ours, theirs

MODELS = ["embedding-bpe", "chat-bpe", "byte-fallback", "wordpiece", "unigram"]
PLAIN = st.lists(st.sampled_from(["the", " ", "light", "\n", "灯", "É", "<", "]", "|"])).map(
    "".join
)


def full_width(text):
    return "".join(chr(ord(char) + 0xFEE0) if "!" <= char <= "~" else char for char in text)


DISGUISES = [
    str,
    str.lower,
    full_width,
    lambda token: f" {token} ",
    lambda token: token[:2] + "\0" + token[2:],
    lambda token: token[:2] + token + token[2:],
]


def special_ids(name):
    reference = theirs(name)
    flagged = {id for id, token in reference.added_tokens_decoder.items() if token.special}
    return (flagged | set(reference.all_special_ids)) - {reference.unk_token_id}


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=40)
@given(st.data())
def test_no_text_gives_a_special_id(name, engine, data):
    tok, special = ours(name, engine), special_ids(name)
    tokens = st.sampled_from(theirs(name).convert_ids_to_tokens(sorted(special)))
    disguised = st.builds(lambda hide, token: hide(token), st.sampled_from(DISGUISES), tokens)
    text = "".join(data.draw(st.lists(disguised | PLAIN, min_size=1, max_size=6)))
    ids = tok.encode(text, add_special_tokens=False, literal=True)
    assert special.isdisjoint(ids)
    assert tok.encode_flat([text], False, literal=True)[0].tolist() == ids
    assert tok.count(text, False, literal=True) == len(ids)
    assert tok([text], [text], add_special_tokens=False, literal=True)["input_ids"] == [ids + ids]


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=20)
@given(PLAIN)
def test_plain_text_keeps_its_ids(name, engine, text):
    assert ours(name, engine).encode(text, literal=True) == theirs(name).encode(text)


@pytest.mark.parametrize("text", ["a</s>", full_width("a</s>")])
def test_split_special_tokens_leaks_where_literal_does_not(text, engine):
    end = theirs("unigram").eos_token_id
    assert end in theirs("unigram").encode(text, None, False, split_special_tokens=True)
    assert end not in ours("unigram", engine).encode(text, None, False, literal=True)


@settings(max_examples=30)
@given(PLAIN, st.sampled_from(DISGUISES), PLAIN)
def test_a_chat_has_only_the_template_s_control_tokens(engine, before, hide, after):
    special = special_ids("chat-bpe")

    def controls(tok, content, **options):
        ids = tok.apply_chat_template([{"role": "user", "content": content}], **options).input_ids
        return [id for id in ids if id in special]

    found = controls(ours("chat-bpe", engine), before + hide("<|end|>") + after, literal=True)
    assert found == controls(theirs("chat-bpe"), "light")
