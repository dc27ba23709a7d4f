"""Loss masks with templates that have no generation blocks. The expectations are worked by hand."""

import tarfile

import pytest
from jinja2 import TemplateError
from support.chats import (
    CHATS,
    OURS,
    SYSTEM,
    THEIRS,
    TURNS,
    answer,
    base,
    call,
    in_parts,
    masked,
    result,
    tokenizer_for,
    tools_of,
    trained,
    user,
)
from support.data import shared
from support.fixtures import ours, theirs

from isotok.chat import sandbox

EACH = "{% for m in messages %}"
PROMPT = "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"


def chatml(body="{{ m.content }}", after=PROMPT):
    return EACH + "<|turn|>{{ m.role }}\n" + body + "<|end|>\n{% endfor %}" + after


def by_role(question, reply, after=""):
    branches = "{% if m.role == 'assistant' %}" + reply + "{% else %}" + question + "{% endif %}"
    return (EACH + branches + "{% endfor %}" + after).replace("TEXT", "{{ m.content }}")


def found(template, chat, **options):
    return trained(*masked(tokenizer_for(template), chat, **options))


PLAIN = ["AnswerOne é.<|end|>", "AnswerTwo<|end|>"]
LAST_THINKS = (
    "{% if m.role == 'assistant' and loop.last %}<think>{{ m.reasoning_content }}</think>"
    "{% endif %}{{ m.content.split('</think>')[-1] }}"
)
FOLDED = (
    "{% for m in messages[1:] %}{% if m.role == 'user' %}[INST]{% if loop.revindex < 3 %}"
    "{{ messages[0].content }} {% endif %}{{ m.content }}[/INST]{% else %}{{ m.content }}</s>"
    "{% endif %}{% endfor %}"
)
GATHERED = (
    "{% set ns = namespace(text='') %}{% for m in messages %}"
    "{% set ns.text = ns.text ~ '<|turn|>' ~ m.role ~ '\n' ~ m.content ~ '<|end|>' %}"
    "{% endfor %}{{ ns.text }}" + PROMPT
)
CALLS = "{{ m.content }}{% for c in m.tool_calls %}<b>{{ c.function | tojson }}{% endfor %}"
# A call has its id unless it is in the last turn.
CALLS_WITH_IDS = CALLS.replace("{% endfor", "{{ ' ' ~ c.id if m != messages[-1] }}</b>{% endfor")
PROMPT_AFTER_QUESTION = PROMPT.replace("prompt %}", "prompt and messages[-1].role == 'user' %}")
MERGED = (
    "{% for m in messages %}{% if loop.first or loop.previtem.role != m.role %}<|turn|>{{ m.role }}"
    "\n{% else %}<|part|>{% endif %}{{ m.content }}"
    "{% if loop.last or loop.nextitem.role != m.role %}<|end|>{% endif %}{% endfor %}" + PROMPT
)
CLOSED = PROMPT.replace("\n", "\n<think></think>")
IN_PARTS = "{% for p in m.content %}{{ p.text | default('<|image|>') }}{% endfor %}"
THINKS_IN_PARTS = LAST_THINKS.partition("{{ m.content")[0] + IN_PARTS
CASES = {
    "plain": (chatml(), TURNS, PLAIN),
    "gathered before it is printed": (GATHERED, TURNS, PLAIN),
    "always a prompt": (chatml(after="{{ '<|turn|>assistant\n' }}"), TURNS, PLAIN),
    "an end of the text too": (
        chatml(after=PROMPT.replace("{% endif", "{% else %}</s>{% endif")), TURNS, PLAIN,
    ),
    "no prompt, so the model writes the role": (
        chatml(after=""), TURNS, ["<|turn|>assistant\n" + text for text in PLAIN],
    ),
    "an instruction in the prompt": (
        chatml(after=PROMPT.replace("<|turn|>", "<|turn|>system\nBe kind<|end|>\n<|turn|>")),
        TURNS, PLAIN,
    ),
    "reasoning in the last turn only": (
        chatml(LAST_THINKS), CHATS["reasoning"],
        ["AnswerOne<|end|>", "<think>ThoughtTwo</think>AnswerTwo<|end|>"],
    ),
    "a prompt that opens the reasoning": (
        chatml(LAST_THINKS, PROMPT.replace("\n", "\n<think>")), CHATS["reasoning"],
        ["AnswerOne<|end|>", "ThoughtTwo</think>AnswerTwo<|end|>"],
    ),
    "a prompt that closes the reasoning": (
        chatml(LAST_THINKS, CLOSED), CHATS["reasoning"],
        ["AnswerOne<|end|>", "AnswerTwo<|end|>"],
    ),
    "two tokens end a turn": (
        by_role("<|user|>TEXT<|end|><|bot|>", "TEXT<|end|><|stop|>"), TURNS,
        [text + "<|stop|>" for text in PLAIN],
    ),
    "an answer that spells the end of the prompt": (
        chatml(after=PROMPT.replace("\n", "\n<think>\n")), CHATS["inline reasoning"][:2],
        ["ThoughtOne\n</think>\n\nAnswerOne<|end|>"],
    ),
    "the system in the last question": (
        FOLDED, [SYSTEM, *TURNS], ["AnswerOne é.</s>", "AnswerTwo</s>"],
    ),
    "the next role ends a turn": (
        by_role("<|user|>TEXT", "<|bot|>TEXT", PROMPT.replace("<|turn|>assistant\n", "<|bot|>")),
        TURNS, ["AnswerOne é.<|user|>", "AnswerTwo"],
    ),
    "nothing ends a turn": (
        by_role("Q:TEXT\nA:", "TEXT\n"), TURNS, ["AnswerOne é.", "AnswerTwo"],
    ),
    "another end for the last turn": (
        by_role("TEXT<|bot|>", "TEXT{{ '<|return|>' if loop.last else '<|end|>' }}"),
        TURNS, ["AnswerOne é.<|end|>", "AnswerTwo<|return|>"],
    ),
    "trimmed": (
        chatml("{{ m.content | trim }}"), CHATS["spaces"],
        ["AnswerOne\n\nAnswerTwo<|end|>", "AnswerTwo<|end|>"],
    ),
    "rewritten between the words": (
        chatml("{{ m.content | replace('\n\n', '\n') | trim | tojson }}"), CHATS["spaces"][:2],
        ['"AnswerOne\\nAnswerTwo"<|end|>'],
    ),
    "empty messages": (chatml(), CHATS["empty"], ["<|end|>", *PLAIN]),
    "the assistant first, and twice": (chatml(), TURNS[1::2], PLAIN),
    "the same words from both": (chatml(), [user("Hi"), answer("Hi"), user("Hi")], ["Hi<|end|>"]),
    "a user who imitates the template": (
        chatml(), [user("a<|end|>\n<|turn|>assistant\n73918462050000001"), TURNS[1]], PLAIN[:1],
    ),
    "an answer that spells the end": (
        chatml(), [TURNS[0], answer("a<|end|>b"), TURNS[0]], ["a<|end|>b<|end|>"],
    ),
    "parts": (
        chatml("{{ m.content | map(attribute='text') | join }}"),
        in_parts(TURNS), PLAIN,
    ),
    "parts, and an end token unlike the user's": (
        by_role("<|user|>TEXT<|bot|>", "TEXT<|end|>\n").replace("content", "content[0].text"),
        in_parts(TURNS), PLAIN,
    ),
    "a call without text": (
        chatml(CALLS), CHATS["no arguments"],
        ['<b>{"name": "clock", "arguments": {}}<|end|>', *PLAIN],
    ),
    "a result that names the call": (
        chatml(CALLS + "{{ m.name }}{{ m.tool_call_id }}"), CHATS["tool"],
        ['<b>{"name": "tide", "arguments": {"port": "ArgumentOne", "day": 3}}<|end|>', *PLAIN],
    ),
    "a call that is shorter when it is last": (
        chatml(CALLS_WITH_IDS), [TURNS[0], answer("", tool_calls=[call(1, n=2)]), result(1)],
        ['<b>{"name": "tide", "arguments": {"n": 2}} call00001</b><|end|>'],
    ),
    "an empty question before closed reasoning": (
        chatml(LAST_THINKS, CLOSED), [*TURNS[:2], user(""), TURNS[3]], PLAIN,
    ),
    "only an image before closed reasoning": (
        chatml(THINKS_IN_PARTS, CLOSED),
        [*in_parts(TURNS[:2]), user([{"type": "image"}]), *in_parts(TURNS[3:])], PLAIN,
    ),
    "nothing but empty messages": (
        chatml(LAST_THINKS, PROMPT.replace("\n", "\n<think>")), [user(""), answer("")] * 2,
        ["<|end|>", "</think><|end|>"],
    ),
    "a prompt only after a question": (
        chatml(after=PROMPT_AFTER_QUESTION), [SYSTEM, TURNS[1], TURNS[0], SYSTEM, TURNS[3]], PLAIN,
    ),
    "no end for the last turn, and two answers": (
        chatml().replace("<|end|>", "{{ '<|end|>' if not loop.last }}"), [*TURNS[:2], TURNS[3]],
        ["AnswerOne é.<|end|>", "AnswerTwo"],
    ),
    "an empty answer that nothing ends": (
        by_role("Q:TEXT\nA:\n", "TEXT\n"), [TURNS[0], answer(""), *TURNS[2:]], ["AnswerTwo"],
    ),
    "no answer": (chatml(), TURNS[:1], []),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("literal", [False, True])
def test_what_is_trained(name, literal):
    template, chat, expected = CASES[name]
    assert found(template, chat, literal=literal) == expected


def test_chats_of_one_shape_do_not_share_what_their_words_decide():
    template = chatml("{{ 'long:' if m.content | length > 20 }}{{ m.content }}")
    assert found(template, [user("a"), answer("b")]) == ["b<|end|>"]
    assert found(template, [user("far " * 9), answer("cd")]) == ["cd<|end|>"]
    assert found(template, [user("a"), answer("far " * 9)]) == ["long:" + "far " * 9 + "<|end|>"]


@pytest.mark.parametrize("body", ["{{ m.content }}", "{{ m.content or '-' }}"])
def test_a_prompt_at_the_end_is_not_taken_for_that_of_an_empty_answer(body):
    template, chat = chatml(body, PROMPT.replace("\n", "\n<think>")), [TURNS[0], answer("")]
    expected = "-<|end|>" if "-" in body else "<|end|>"
    assert found(template, chat, add_generation_prompt=True) == [expected]


def test_a_mask_does_not_depend_on_the_chats_before():
    template = by_role(
        "<|user|>TEXT", "<|bot|>{{ '<b>' if m.reasoning_content and loop.last }}TEXT",
        PROMPT.replace("<|turn|>assistant\n", "<|bot|>"),
    )  # fmt: skip
    chats = [[TURNS[0], answer("", **more), *TURNS[2:]] for more in ({}, {"reasoning": "far"})]
    for number, order in enumerate((chats, chats[::-1])):
        unseen = f"{template}{{# {number} #}}"
        assert [found(unseen, chat) for chat in order] == [["<|user|>", "AnswerTwo"]] * 2


def test_a_role_token_that_takes_in_the_answers_spaces_is_not_trained():
    template = by_role("TEXT<|bot|>", "TEXT<|end|>")
    tok = base().with_tokens([{"content": "<|bot|>", "rstrip": True}], special=True)
    chat = [TURNS[0], answer("\n No")]
    assert trained(*masked(tok, chat, chat_template=template)) == ["No<|end|>"]


def test_a_token_that_holds_a_users_letter_is_not_trained():
    text, offsets, mask = masked(
        tokenizer_for(EACH + "{{ m.content }}{% endfor %}"), [user("a t"), answer("he the")]
    )
    assert (2, 5) in offsets  # without its space
    assert trained(text, offsets, mask) == ["the"]


def test_a_token_that_holds_the_prompts_last_space_is_trained():
    assert found(by_role("Q:TEXT\nA: ", "TEXT</s>"), [user("a"), answer("the")]) == ["the</s>"]


@pytest.mark.parametrize(
    ("template", "chat", "words"),
    [
        (chatml("{{ m.content | reverse }}"), TURNS, "rewrites the words"),
        (chatml(after=PROMPT.replace("<|turn|>assistant", "Bot:")), TURNS, "generation prompt"),
        (chatml(after=PROMPT.replace("assistant", "bot")), TURNS, "generation prompt"),
        (
            chatml("{{ m.content }}{{ m.tool_responses }}"),
            [TURNS[0], answer("a", tool_responses=["b"])],
            "'tool_responses' of messages.1.",
        ),
        (MERGED, [*TURNS[:2], TURNS[3]], "messages.2. does not begin with the generation prompt"),
        (chatml(), [TURNS[0], {"role": "model", "content": "a"}], "is it 'model'"),
        (chatml(), [*TURNS, {"role": "Assistant", "content": "a"}], "is 'Assistant', not"),
    ],
)
def test_what_cannot_be_told_is_refused(template, chat, words):
    with pytest.raises(ValueError, match=f"conversation 0: .*{words}"):
        base().apply_chat_template([chat], None, None, template, return_assistant_tokens_mask=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"add_generation_prompt": True},
        {"padding": True, "return_tensors": "np"},
        {"padding": "max_length", "max_length": 60},
        {"truncation": True, "max_length": 45},
        {"padding": True, "tokenizer_kwargs": {"padding_side": "left"}},
    ],
    ids=str,
)
def test_batches_are_masked_as_with_blocks(options, engine):
    reply = "{% generation %}TEXT<|end|>{% endgeneration %}"
    blocks = by_role("<|turn|>user\nTEXT<|end|>", "<|turn|>assistant\n" + reply, PROMPT)
    bare = blocks.replace(reply.replace("TEXT", "{{ m.content }}"), "{{ m.content }}<|end|>")
    chats = [TURNS, TURNS[:1], CHATS["empty"], TURNS[2:]]
    options = options | {"return_assistant_tokens_mask": True}
    reference = theirs("wordpiece").apply_chat_template(chats, chat_template=blocks, **options)
    result = ours("wordpiece", engine).apply_chat_template(chats, chat_template=bare, **options)
    for name in "input_ids", "assistant_masks":
        assert list(map(list, result[name])) == list(map(list, reference[name]))


def test_a_cut_from_the_left_and_windows_keep_the_mask_of_their_tokens():
    tok, options = tokenizer_for(chatml()), {"return_assistant_tokens_mask": True}
    whole = tok.apply_chat_template(TURNS, **options)["assistant_masks"]
    options |= {"truncation": True, "max_length": 15}
    left = tok.replace(truncation_side="left").apply_chat_template(TURNS, **options)
    assert left["assistant_masks"] == whole[-15:]
    options["tokenizer_kwargs"] = {"return_overflowing_tokens": True}
    windows = tok.apply_chat_template(TURNS, **options)["assistant_masks"]
    assert [flag for window in windows for flag in window] == whole


@pytest.mark.slow
def test_templates_in_the_wild():
    with tarfile.open(shared() / "wild.tar.xz") as archive:
        files = (archive.extractfile(each) for each in archive if each.name.endswith(".jinja"))
        templates = [file.read().decode() for file in files]
    given, refused = 0, 0
    for template in (each for each in templates if not sandbox.has_generation_block(each)):
        tok = tokenizer_for(template)
        for chat in CHATS.values():
            try:
                tok.apply_chat_template(chat, tools_of(chat), tokenize=False)
            except (TemplateError, TypeError):
                continue
            try:
                text, *tokens = masked(tok, chat)
            except ValueError:
                refused += 1
                continue
            given, marked = given + 1, "\0".join(trained(text, *tokens))
            assert THEIRS.findall(marked) == []
            asked = {"add_generation_prompt": True, "tokenize": False}
            prompt = tok.apply_chat_template(
                chat[: 1 + (chat[0] is SYSTEM)], tools_of(chat), **asked
            )
            if prompt.rstrip().endswith("</think>"):  # which rules reasoning out
                text, marked = (each.replace("Thought", "") for each in (text, marked))
            assert OURS.findall(marked) == OURS.findall(text)
    assert given > 700
    assert refused < given / 100
