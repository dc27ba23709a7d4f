"""A chat with marks in place of its texts."""

import copy
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

from isotok.chat.messages import REASONING_FIELDS, Message

ASSISTANT = "assistant"
TAG = r"<[^<>\s]+>|\[/?[A-Z_]+\]"

# Digits pass through any filter. Some templates insist on ids of nine characters.
_FIRST_MARK, _ID_MARK = 73918462050000000, "q7Zx{:05}"
MARK = re.compile(r"(7391846205\d{7}|q7Zx\d{5})")

_IDS = frozenset(("id", "tool_call_id", "name"))
_LABELS = frozenset(("role", "type", *_IDS))  # templates decide by these
_CALLS = frozenset(("tool_calls", "function_call"))
_ANSWER = frozenset(("content", "text", "refusal", "tool_plan", *REASONING_FIELDS))
_LEADING_TAG = re.compile(rf"\s*(?:{TAG})")
_WORD = re.compile(r"(\w+)")


# Texts by their first character, which is found much faster than all of them.
Cues = Mapping[str, Sequence[str]]


class Shadow:
    """It keeps the `cues`, which the template looks for in texts, so that it is treated alike.

    `by_word` also keeps all between the words, for a template that rewrites such characters.
    """

    def __init__(
        self,
        messages: Sequence[Message],
        variables: Mapping[str, Any],
        cues: Cues,
        by_word: bool,
    ) -> None:
        self._cues, self._by_word = cues, by_word
        self._ids: dict[str, str] = {}
        self.texts: dict[str, str] = {}  # what each mark stands for
        self.writers: dict[str, int] = {}  # the index of its message, but for an id
        self.doubts: dict[str, str] = {}  # its field in an answer, if a tool may have written that
        self.cues_given: set[str] = set()  # by other roles
        tools = variables.get("tools")
        self.variables = {**variables, "tools": self._declared(tools)} if tools else variables
        self.messages = []
        for index, message in enumerate(messages):
            self._index, self._is_answer = index, message.get("role") == ASSISTANT
            self.messages.append(self._fields(message, None, False))

    def anchored(self, indices: Iterable[int]) -> Self:
        """A copy in which those messages end in an *anchor*: a mark that stands for no text."""
        other = copy.copy(self)
        other.texts, other.writers = self.texts.copy(), self.writers.copy()
        other.messages = self.messages.copy()
        for index in indices:
            other._index = index
            message, anchor = self.messages[index], other._mark("", None)
            content = message.get("content", "")
            if isinstance(content, str):
                content += anchor
            elif isinstance(content, list | tuple):
                content = [*content, {"type": "text", "text": anchor}]
            other.messages[index] = message | {"content": content}
        return other

    def _declared(self, value: Any) -> Any:
        """Tools that differ only in their names and descriptions are of one shape."""
        if type(value) is list:
            return list(map(self._declared, value))
        if type(value) is not dict:
            return value
        shadow = value.copy()
        for key, item in value.items():
            if type(item) is not str:
                shadow[key] = self._declared(item)
            elif key in ("name", "description"):
                shadow[key] = self._id(item)
        return shadow

    def _fields(self, fields: dict[Any, Any], doubt: str | None, in_call: bool) -> dict[Any, Any]:
        shadow = fields.copy()
        for name, value in fields.items():
            if name in _LABELS and type(value) is str:
                if name in _IDS:
                    shadow[name] = self._id(value)
            elif name in _ANSWER and type(value) is str:
                shadow[name] = self._text(value, doubt)
            elif in_call or name in _CALLS:
                shadow[name] = self._value(value, doubt, True, is_data=name == "arguments")
            else:
                is_sure = name in _ANSWER or not self._is_answer
                shadow[name] = self._value(value, doubt if is_sure else doubt or name, False, False)
        return shadow

    def _value(self, value: Any, doubt: str | None, in_call: bool, is_data: bool) -> Any:
        """In data, such as the arguments of a call, no key is a label."""
        kind = type(value)
        if kind is str:
            return self._text(value, doubt)
        if kind is dict and is_data:
            return {key: self._value(item, doubt, in_call, True) for key, item in value.items()}
        if kind is dict:
            return self._fields(value, doubt, in_call)
        if kind in (list, tuple):
            return kind(self._value(item, doubt, in_call, is_data) for item in value)
        if kind in (int, float) and value and is_data and not self._by_word:
            return int(self._mark(str(value), doubt))
        return value

    def _text(self, text: str, doubt: str | None) -> str:
        cues: list[str] = []
        for initial in self._cues:
            if initial in text:
                cues += [cue for cue in self._cues[initial] if cue in text]
        if cues and not self._is_answer:
            self.cues_given.update(cues)
        elif self._is_answer and (tag := _LEADING_TAG.match(text)):  # a prompt may end in it
            cues.append(tag[0].lstrip())
        if not (cues or self._by_word):
            return self._mark(text, doubt) if text and not text.isspace() else text
        parts = re.split(f"({'|'.join(map(re.escape, cues))})", text) if cues else [text]
        parts[::2] = [self._between_cues(part, doubt) for part in parts[::2]]
        return "".join(parts)

    def _between_cues(self, text: str, doubt: str | None) -> str:
        if self._by_word:
            return _WORD.sub(lambda word: self._mark(word[0], doubt), text)
        core = text.strip()
        return text.replace(core, self._mark(core, doubt), 1) if core else text

    def _mark(self, text: str, doubt: str | None) -> str:
        mark = _numbered(len(self.texts))
        self.texts[mark], self.writers[mark] = text, self._index
        if doubt:
            self.doubts[mark] = doubt
        return mark

    def _id(self, text: str) -> str:
        """A tool, a call and its result may all show it, so it tells nothing of who wrote."""
        if self._by_word or not text:
            return text
        mark = self._ids.setdefault(text, _ID_MARK.format(len(self._ids)))
        self.texts[mark] = text
        return mark


@lru_cache(maxsize=4096)
def _numbered(number: int) -> str:
    return str(_FIRST_MARK + number)


def spellings(text: str) -> Iterator[str]:
    """The ways in which templates print a text."""
    yield text
    yield text.strip()
    yield json.dumps(text, ensure_ascii=False)[1:-1]
    yield from (text.lstrip("\n"), text.strip("\n"), text.rstrip("\n"))
    yield from (text.lstrip(), text.rstrip())
    yield from (json.dumps(text)[1:-1], repr(text)[1:-1])
    yield from (text.upper(), text.lower(), text.capitalize())
