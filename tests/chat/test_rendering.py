"""`apply_chat_template` against `transformers`, and the limits of a rendering."""

import dataclasses
import datetime
import enum

import numpy as np
import pytest
from jinja2 import TemplateError
from support.fixtures import described, ours, theirs

from isotok.chat import budget


@dataclasses.dataclass
class Turn:
    role: str
    content: str
    name: str | None = None


class Mood(enum.StrEnum):
    CALM = "calm"


@pytest.mark.parametrize(
    "template",
    [
        "{{ '{name} {text} {_a}'.format(name=1, text=2, _a=3) }}",
        "{% for m in messages %}{{ '{operation}{_a}'.format(operation=1, _a=m.role) }}{% endfor %}",
        "{{ '%(name)s %(operation)s' | format(name=1, operation=2) }}",
    ],
)
def test_a_keyword_in_a_template_may_have_any_name(template):
    chat, options = [{"role": "user"}], {"chat_template": template, "return_dict": False}
    expected = theirs("chat-bpe").apply_chat_template(chat, **options)
    for literal in (False, True):
        assert ours("chat-bpe").apply_chat_template(chat, literal=literal, **options) == expected


CHAT = [
    {"role": "system", "content": " Be brief. "},
    {
        "role": "user",
        "content": [{"type": "text", "text": "Größe "}, {"type": "text", "text": "🌊?"}],
    },
    {"role": "assistant", "content": "<think>hm</think>Two. ", "thinking": "count", "name": None},
    Turn("user", "And <|end|> now?"),
    {"role": "assistant", "content": "It is "},
]
TOOL = {"name": "size", "description": "w < 5 & 'h' > 箱", "parameters": {"z": 1.0, "a": None}}
LEFT = {"pad_token": "<|end|>", "padding_side": "left"}


@pytest.mark.parametrize("conversation", [CHAT, CHAT[:4], [CHAT, CHAT[3:]]])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tokenize": False, "tools": [TOOL], "add_generation_prompt": True},
        {"tokenize": False, "continue_final_message": True},
        {"return_dict": False, "truncation": True, "max_length": 9},
        {"return_assistant_tokens_mask": True},
        {"return_assistant_tokens_mask": True, "padding": True, "return_tensors": "np"},
        {"tokenizer_kwargs": {"return_offsets_mapping": True}},
    ],
)
def test_calls(conversation, options, engine):
    result = ours("chat-bpe", engine, **LEFT).apply_chat_template(conversation, **options)
    expected = theirs("chat-bpe", **LEFT).apply_chat_template(conversation, **options)
    assert described(result) == described(expected)


@pytest.mark.parametrize(
    "template",
    [
        "{{ messages }} {{ tools }} {{ documents }} {{ extra }} "
        "{{ image_token }} {{ bos_token }}\n",
        "{{ tools | tojson(indent=2) }} {{ tools[0] | tojson(true, sort_keys=true) }}",
        "{% for m in messages %}\r\n  {% if loop.index > 3 %}{% break %}{% endif %}\r\n"
        "{{ loop.length }}{{ loop.last }}{{ loop.revindex }}{{ loop.nextitem.role }}{% endfor %}",
        "{% for m in messages if m.role == 'none' %}x{% else %}"
        "{{ 2 ** 3 ~ 7 % 4 ~ 'a' * 2 }}{% endfor %}",
        "{% for x in [[1, [2]], 3] recursive %}{{ loop(x) if x is iterable else x }}{% endfor %}",
        "{% set ns = namespace(n=[]) %}{% for m in messages[::-1] %}"
        "{% set ns.n = ns.n + [m.role[0]] %}{% endfor %}{{ ns.n | join('-') | upper }}",
        "{% macro f(a, b='<') %}{{ a ~ b }}{{ caller() if caller }}{% endmacro %}"
        "{{ f(1) }}{% call f(2, b=none) %}c{% endcall %}{% set s | trim %} d {% endset %}{{ s }}",
        "{% filter replace('a', 'b') %}banana{% endfilter %}{{ 'x\ny' | indent(2, first=true) }}",
        "{% for i in [1] %}{% set k = 1 %}"
        "{{ '{}-{b:>3}'.format(k, b=2) }}{{ '%03d' % 5 }}{% endfor %}",
        "{{ messages | selectattr('role', 'eq', 'user') | "
        "map(attribute='role') | map('title') | list }}",
        "{{ '<a>' | safe + '<b>' }}{{ '<' | e ~ '<' }}"
        "{{ dict(a=1) | items | list }}{{ nothing | default('d') }}",
        "{{ ', '.join(messages | map(attribute='role')) }}{{ 'a b'.split(' ', maxsplit=1) }}",
        "{{ strftime_now('%Y') }}{{ undefined_name }}{{ undefined_name ~ 'x' }}{{ ''.__class__ }}",
        "{% for x in undefined_name %}x{% endfor %}"
        "{{ 'ab'.startswith(('a', 'c')) }}{{ 3 is string }}",
        "{% set d = {'items': 1, 'pop': 2, '_x': 3} %}{{ d.items() | list }}{{ d.pop }}{{ d._x }}"
        "{{ d.nothing is defined }}{{ d.get('pop') }}{{ d['pop'] }}",
        "{% set ns = namespace(a=none) %}{{ ns.a }}{{ ns.b is defined }}{{ ns._Namespace__attrs }}"
        "{% for m in 'ab' %}{{ loop._iterable }}{{ loop.cycle(1, 2) }}{{ m._marks }}{% endfor %}",
        "{{ 1 + 2.5 + true }}{{ [1] + [2] + [] }}{{ 'a' + ('b' + 'c') + '<' | safe + '<' }}"
        "{{ -7 % 3 }}{{ 'a'._marks }}{{ 'xax' | trim('x') }}{{ 5 | trim }}",
        "{% for m in messages if m.role != 'user' %}{% if loop.first %}{% continue %}{% endif %}"
        "{{ loop.revindex }}{{ m.role.split('s', maxsplit=1) }}{{ m.role | length }}{% endfor %}",
    ],
)  # fmt: skip
def test_templates_render_alike_and_tracing_changes_nothing(template):
    options = {
        "chat_template": template,
        "tools": [TOOL],
        "documents": [{"title": "t", "text": "x"}],
        "extra": (Mood.CALM, np.float32(0.5), datetime.date.min),
    }
    tok = ours("chat-bpe")
    expected = theirs("chat-bpe").apply_chat_template(CHAT, tokenize=False, **options)
    assert tok.apply_chat_template(CHAT, tokenize=False, **options) == expected
    assert tok.decode(tok.apply_chat_template(CHAT, literal=True, **options)) == expected


@pytest.mark.parametrize(("last", "field"), [(2, "thinking"), (1, True), (0, "content")])
def test_continuing_a_field_or_a_part(last, field):
    template = "{% for m in messages %}{{ m.thinking }}|{{ m.content }}.{% endfor %}"
    call = {"chat_template": template, "tokenize": False, "continue_final_message": field}
    expected = theirs("chat-bpe").apply_chat_template(CHAT[: last + 1], **call)
    assert ours("chat-bpe").apply_chat_template(CHAT[: last + 1], **call) == expected
    assert "CONTINUE" not in str(CHAT)


def test_named_templates():
    named = {"default": "plain", "tool_use": "tools", "rag": "documents"}
    tok = ours("chat-bpe").replace(chat_template=named)
    calls = [{}, {"tools": []}, {"chat_template": "rag"}, {"chat_template": "given"}]
    rendered = [tok.apply_chat_template(CHAT, tokenize=False, **call) for call in calls]
    assert rendered == ["plain", "tools", "documents", "given"]
    with pytest.raises(ValueError, match="rag"):
        tok.replace(chat_template={"rag": "documents"}).apply_chat_template(CHAT)


@pytest.mark.parametrize(
    ("conversation", "options", "error", "words"),
    [
        ([], {}, ValueError, "empty"),
        (["hello"], {}, TypeError, "message 0"),
        (CHAT, {"tools": ["size"]}, ValueError, "tool 0"),
        (CHAT, {"documents": ["text"]}, TypeError, "document 0"),
        (CHAT, {"continue_final_message": 1, "add_generation_prompt": 1}, ValueError, "exclude"),
        (CHAT, {"continue_final_message": True, "chat_template": "content"}, ValueError, "drops"),
        (CHAT, {"return_assistant_tokens_mask": True, "tokenize": False}, ValueError, "tokenize"),
        (CHAT, {"literal": True, "tokenize": False}, ValueError, "tokenize=True"),
        (CHAT, {"chat_template": "{{ raise_exception('no') }}"}, TemplateError, "no"),
        (CHAT, {"chat_template": "{{ messages.pop() }}"}, TemplateError, "unsafe"),
        (CHAT, {"chat_template": "{{ ''.__class__.__mro__ }}"}, TemplateError, "unsafe"),
        (CHAT, {"chat_template": "{{ '{0.__class__.x}'.format('') }}"}, TemplateError, "unsafe"),
        (CHAT, {"chat_template": "{{ ['a'] | map('<own>') | list }}"}, TemplateError, "no filter"),
        (CHAT, {"chat_template": "{{ namespace(__html__=1) }}"}, TemplateError, "__html__"),
    ],
)  # fmt: skip
def test_mistakes(conversation, options, error, words):
    with pytest.raises(error, match=words):
        ours("chat-bpe").apply_chat_template(conversation, **options)


@pytest.mark.parametrize("literal", [False, True])
@pytest.mark.parametrize("aside", ["", "{# {% generation %} #}", "{{ '{% generation %}' }}"])
def test_the_name_of_a_generation_block_is_none(aside, literal):
    template = aside + "{% for m in messages %}{{ m.content }}<|end|>{% endfor %}"
    chat = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]
    result = ours("chat-bpe").apply_chat_template(
        chat, chat_template=template, return_assistant_tokens_mask=True, literal=literal
    )
    assert result["assistant_masks"][-4:] == [0, 0, 1, 1]


def test_a_chat_without_the_assistant_has_a_mask_of_zeros():
    result = ours("chat-bpe").apply_chat_template(CHAT[:2], return_assistant_tokens_mask=True)
    assert set(result["assistant_masks"]) == {0}


def test_a_tokenizer_without_a_template_says_so():
    with pytest.raises(ValueError, match="no chat template"):
        ours("unigram").apply_chat_template(CHAT)


def repeated(start, step):
    return (
        f"{{% set ns = namespace(x={start}) %}}"
        f"{{% for _ in range(99) %}}{{% set ns.x = {step} %}}{{% endfor %}}"
    )


@pytest.mark.parametrize(
    "template",
    [
        "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% for a in range(99999) %}{% for b in range(99999) %}text{% endfor %}{% endfor %}",
        "{% set r = range(99999) | list %}{% for a in r if -1 in r %}{% endfor %}",
        "{% set r = range(99999) | list %}{% for a in r %}{% if loop.length and -1 in r %}"
        "{% endif %}{% endfor %}",
        "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) ~ f(n - 1) }}{% endif %}{% endmacro %}{{ f(50) }}",
        "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}",
        repeated("'a'", "ns.x + ns.x"),
        repeated("'a'", "'<' + ns.x + ns.x + '>'"),
        repeated("2 ** 65500", "ns.x + ns.x"),
        repeated("'a'", "ns.x ~ ns.x"),
        repeated("[1]", "ns.x + ns.x"),
        repeated("3", "ns.x * ns.x"),
        repeated("'aa'", "ns.x.replace('a', ns.x)"),
        repeated("'aa'", "ns.x | join(ns.x)"),
        "{{ 'a' * 10 ** 12 }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'a' | center(1000000000000) }}",
        "{{ 'a'.ljust(1000000000000) }}",
        "{{ '%1000000000000s' % 'a' }}",
        "{{ '{:>1000000000000}'.format('a') }}",
        "{{ [1] | tojson(indent=1000000000000) }}",
        "{{ lipsum(1000000000000) }}",
    ],
)
@pytest.mark.parametrize("literal", [False, True])
def test_a_template_without_end_is_stopped(template, literal, monkeypatch):
    monkeypatch.setattr(budget, "SECONDS", 0.1)
    monkeypatch.setattr(budget, "CHARACTERS", 1 << 16)
    with pytest.raises(ValueError, match="the chat template was stopped"):
        ours("chat-bpe").apply_chat_template(CHAT, chat_template=template, literal=literal)


def test_the_limits_grow_with_the_conversation(monkeypatch):
    monkeypatch.setattr(budget, "CHARACTERS", 0)
    monkeypatch.setattr(budget, "SECONDS", 0)
    chat = [{"role": "user", "content": "x" * 1000}] * 500
    expected = theirs("chat-bpe").apply_chat_template(chat, tokenize=False)
    assert ours("chat-bpe").apply_chat_template(chat, tokenize=False) == expected
