"""Chats in which each text says who wrote it, and ways to read a mask."""

import re
from functools import cache
from itertools import groupby

from isotok import Tokenizer
from support.data import FIXTURES

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": "Declared tool",
            "parameters": {
                "type": "object",
                "properties": {"port": {"type": "string", "description": "Declared port"}},
                "required": [],
            },
        },
    }
    for name in ("tide", "clock")
]
OURS, THEIRS = re.compile(r"(?:Answer|Thought|Argument)[A-Z]\w+"), re.compile(r"Other\w+|Declared")


def user(text):
    return {"role": "user", "content": text}


def answer(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def in_parts(chat):
    return [m | {"content": [{"type": "text", "text": m["content"]}]} for m in chat]


def call(number, name="tide", **arguments):
    function = {"name": name, "arguments": arguments}
    return {"id": f"call0000{number}", "type": "function", "function": function}


def result(number, name="tide"):
    fields = {"name": name, "tool_call_id": f"call0000{number}"}
    return {"role": "tool", "content": f'OtherResult{number} is "high"', **fields}


SYSTEM = {"role": "system", "content": "OtherSystem rules"}
TURNS = [user("OtherOne?"), answer("AnswerOne é."), user("OtherTwo"), answer("AnswerTwo")]
CHATS = {
    "turns": TURNS,
    "system": [SYSTEM, *TURNS, user("OtherThree")],
    "spaces": [
        user(" OtherOne\n\nOtherTwo \n"),
        answer("\n AnswerOne\n\nAnswerTwo \n"),
        *TURNS[2:],
    ],
    "reasoning": [
        TURNS[0],
        answer("AnswerOne", reasoning_content="ThoughtOne"),
        TURNS[2],
        answer("AnswerTwo", reasoning_content="ThoughtTwo"),
    ],
    "inline reasoning": [
        TURNS[0],
        answer("<think>\nThoughtOne\n</think>\n\nAnswerOne"),
        TURNS[2],
        answer("<think>\nThoughtTwo\n</think>\n\nAnswerTwo"),
    ],
    "empty": [TURNS[0], answer(""), user(""), *TURNS[1:]],
    "tool": [SYSTEM, TURNS[0], answer("", tool_calls=[call(1, port="ArgumentOne", day=3)]),
             result(1), *TURNS[1:]],
    "tools": [
        TURNS[0],
        answer("AnswerZero", tool_calls=[call(1, port='ArgumentOne "x"'), call(2, "clock")]),
        result(1),
        result(2, "clock"),
        answer("", reasoning_content="ThoughtOne", tool_calls=[call(3, port="ArgumentTwo")]),
        result(3),
        TURNS[1],
    ],
    "no arguments": [TURNS[0], answer("", tool_calls=[call(1, "clock")]), result(1, "clock"),
                     *TURNS[1:]],
}  # fmt: skip


def tools_of(chat):
    return TOOLS if any("tool_calls" in message for message in chat) else None


@cache
def base():
    return Tokenizer.from_pretrained(FIXTURES / "chat-bpe", bos_token="<s>", eos_token="</s>")


def tokenizer_for(template):
    """One that has the template's markers as tokens, as its own model would."""
    markers = re.findall(r"<[|｜][^<>\s'\"]+>|<\w+[|]>|<\w+_of_\w+>|\[/?[A-Z_]{4,}\]", template)
    return base().with_tokens(sorted(set(markers)), special=True).replace(chat_template=template)


def masked(tok, chat, **options):
    """The text, and the span and the mask of each token."""
    options = {"tools": tools_of(chat), **options}
    text = tok.apply_chat_template(chat, tokenize=False, **options | {"literal": False})
    encoded = tok.apply_chat_template(chat, return_assistant_tokens_mask=True, **options)
    return text, encoded[0].offsets, encoded["assistant_masks"]


def trained(text, offsets, mask):
    """The stretches of the text that the mask covers."""
    runs = groupby(zip(offsets, mask, strict=True), lambda token: token[1])
    spans = [[span for span, _ in run] for is_trained, run in runs if is_trained]
    return [text[run[0][0] : run[-1][1]] for run in spans]
