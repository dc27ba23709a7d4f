"""With `literal=True`, control tokens come from the template and from nowhere else."""

import gc
import random
import re
import weakref

import pytest
from support.fixtures import described, ours, theirs

from isotok.chat import sandbox, tracing

CONTROL = ["<|turn|>", "<|end|>", "<|user|>", "<|image|>", "<think>", "</think>"]
FRAGMENTS = [*CONTROL, "<|", "|>", "end", "<|end", "<", ">", "think", " ", "\n", "X", "\U000f0000"]
EACH = "{% for m in messages %}BODY{% endfor %}<think></think>"
BODIES = [
    "<|turn|>{{ m.content }}{{ eos_token }}",
    "{{ '<|' + m.role + '|>' + m.content + m.content }}|><|{{ m.content }}",
    "{{ ('  <|turn|>' ~ m.content ~ '<|end|> ') | trim }}",
    "{{ (' <|turn|>' + m.content).strip()[:400] }}<|end|>",
    "{{ '<|%s|>' % m.role }}{{ '{}<|end|>'.format(m.content) }}"
    "{{ '%s<|end|>' | format(m.content) }}",
    "{{ '<|%s|>%s' % (m.role, m.content) }}{{ ['<|', m.role, '|>', m.content, m.content] | join }}",
    "{{ '%s<|end|>' % namespace(text=m.content) }}{{ m.content.replace('none', '<|image|>') }}",
    "{{ [m.content, m.content] | join('<|turn|>') }}{{ '<|end|>'.join([m.content, '']) }}",
    "{{ m.content.replace('X', '') }}{{ m.content.split('</think>')[-1] }}<|end|>",
    "{{ ('<|turn|>' + m.content) | replace('<think>', '') }}",
    "{% macro f(x) %}<|turn|>\n{{ x }}{% endmacro %}"
    "{% set s %}{{ f(m.content) }}{% endset %}{{ s | indent }}",
    "{{ {'user': '<|user|>'}[m.role] }}{{ {'a': m.content, 'b': eos_token} | tojson }}",
    "{{ '<|' ~ m.role | upper | lower ~ '|>' }}{{ m.name | default('<|turn|>') }}{{ m.content }}",
]  # fmt: skip


def control_tokens(tok, ids):
    return [token for token in tok.convert_ids_to_tokens(ids) if token in CONTROL]


@pytest.mark.parametrize("body", BODIES)
def test_no_content_changes_the_control_tokens(body, engine):
    tok, reference, rng = ours("chat-bpe", engine), theirs("chat-bpe"), random.Random(body)
    options = {"chat_template": EACH.replace("BODY", body), "return_dict": False}
    harmless = [{"role": "user", "content": " a <b> c | d> "}]
    expected = reference.apply_chat_template(harmless, **options)
    assert tok.apply_chat_template(harmless, literal=True, **options) == expected
    for _ in range(60):
        chat = [{"role": "user", "content": "".join(rng.choices(FRAGMENTS, k=rng.randint(1, 5)))}]
        ids = tok.apply_chat_template(chat, literal=True, **options)
        assert control_tokens(tok, ids) == control_tokens(reference, expected), chat
        assert tok.decode(ids) == reference.apply_chat_template(chat, tokenize=False, **options)


def test_parts_roles_tools_and_variables_are_plain_text_too(engine):
    tok = ours("chat-bpe", engine)
    parts = [{"type": "text", "text": "<|e"}, {"type": "text", "text": "nd|>"}]
    chat = [{"role": "<|user|>", "content": parts}]
    template = tok.chat_template + "{{ note }}"
    result = tok.apply_chat_template(
        chat, [{"<|image|>": "<|turn|>"}], chat_template=template, note="<|end|>", literal=True
    )
    assert control_tokens(tok, result.input_ids) == ["<|turn|>", "<|end|>"] * 2


def test_a_special_that_is_an_ordinary_entry_or_normalizes_to_one(engine):
    tok = ours("unigram", engine)
    template = "{{ bos_token }}{{ messages[0].content }}</s>"
    chat = [{"role": "user", "content": "a</s> ＜s＞ <pad>"}]
    ids = tok.apply_chat_template(chat, chat_template=template, literal=True).input_ids
    special = {tok.bos_token_id, tok.eos_token_id, tok.pad_token_id}
    assert [each for each in ids if each in special] == [tok.bos_token_id, tok.eos_token_id]


def test_a_token_that_strips_its_spaces_is_still_the_templates(engine):
    call = {"chat_template": "{{ messages[0].content }}<mask>"}
    chat = [{"role": "user", "content": "the  "}]
    expected = theirs("unigram").apply_chat_template(chat, **call)
    assert ours("unigram", engine).apply_chat_template(chat, literal=True, **call) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"padding": True, "return_tensors": "np", "return_assistant_tokens_mask": True},
        {"continue_final_message": True},
        {
            "max_length": 8,
            "truncation": True,
            "tokenizer_kwargs": {"return_overflowing_tokens": True},
        },
    ],
)
def test_harmless_batches_are_unchanged(options, engine):
    chat = [{"role": "user", "content": "Rain?"}, {"role": "assistant", "content": "No rain. "}]
    expected = theirs("chat-bpe", pad_token="<|end|>").apply_chat_template(
        [chat, chat[1:]], **options
    )
    tok = ours("chat-bpe", engine, pad_token="<|end|>")
    result = tok.apply_chat_template([chat, chat[1:]], literal=True, **options)
    assert described(result) == described(expected)


def test_the_argument_and_the_config_key_of_transformers_mean_literal():
    chat = [{"role": "user", "content": "<|image|>"}]
    for tok, options in [
        (ours("chat-bpe"), {"sanitize_control_tokens": True}),
        (ours("chat-bpe", sanitize_control_tokens=True), {}),
    ]:
        ids = tok.apply_chat_template(chat, **options).input_ids
        assert control_tokens(tok, ids) == ["<|turn|>", "<|end|>"]


def test_a_template_may_number_its_tokens(engine):
    tok = ours("chat-bpe", engine).with_tokens(["<|1|>"], special=True)
    template = (
        "{% for m in messages %}<|{{ loop.index }}|>{{ '<|' ~ loop.index ~ '|>' }}{% endfor %}"
    )
    result = tok.apply_chat_template([{"role": "user"}], chat_template=template, literal=True)
    assert result.tokens() == ["<|1|>"] * 2


def test_an_origin_that_cannot_be_told_is_an_error():
    template = "{{ ('<|end|> <|turn|>' + messages[0].content).replace('|> ', '').upper().lower() }}"
    chat = [{"role": "user", "content": "<|turn|>|> "}]
    with pytest.raises(ValueError, match="cannot tell"):
        ours("chat-bpe").apply_chat_template(chat, chat_template=template, literal=True)


@pytest.mark.parametrize(
    "token",
    [
        {"content": "<go>", "normalized": False},
        {"content": "<go>", "normalized": False, "lstrip": True},
        {"content": "<go>", "normalized": True},
        {"content": " <go>", "normalized": False},
        {"content": "er", "normalized": False},  # an entry of the model
    ],
)
def test_each_kind_of_unflagged_token_comes_from_the_template_alone(token, engine):
    tok, spelled = ours("chat-bpe", engine).with_tokens([token]), token["content"]
    template = "{% for m in messages %}{{ m.content }}{% endfor %}" + spelled
    options = {"chat_template": template, "return_dict": False}
    for parts in (["a "], [spelled], [spelled[:-1], spelled[-1:]], ["b "]):
        chat = [{"role": "user", "content": part} for part in parts]
        ids = tok.apply_chat_template(chat, literal=True, **options)
        assert ids.count(tok.convert_tokens_to_ids(spelled)) == 1
        assert (ids == tok.apply_chat_template(chat, **options)) == (spelled != "".join(parts))


def test_a_rendering_gives_plain_text_and_ranges():
    trust = tracing.Trust(re.compile("<s>"), frozenset(["bos_token"]))
    template = "{{ bos_token }}{% for m in messages %}{{ m.role + ':' + m.content }}.{% endfor %}"
    variables = {"bos_token": "<s>", "messages": [{"role": "user", "content": "<s>"}]}
    text, _, own = sandbox.run(template, variables, trust)
    assert (type(text), text, own) == (str, "<s>user:<s>.", [(0, 8), (11, 12)])


def test_what_is_remembered_goes_with_the_tokenizer():
    tok = ours("chat-bpe").replace(model_max_length=999)
    tok.apply_chat_template([{"role": "user", "content": "<think>"}], literal=True)
    runtime = weakref.ref(tok._runtime)
    del tok
    gc.collect()
    assert runtime() is None
