"""Copy what the caller gave into plain data, so that a template reaches none of their objects."""

import dataclasses
import inspect
from collections.abc import Mapping
from typing import Any

from isotok.chat.tools import schema_of

Message = dict[str, Any]

# Models disagree on the name of this field, so a message gets the other spellings too.
REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")
_SCALARS: dict[type, Any] = {str: str.__str__, int: int.__int__, float: float.__float__}


def conversations(given: Any) -> tuple[list[list[Message]], bool]:
    """The conversations, and whether `given` was a batch of them."""
    is_list = isinstance(given, list | tuple)
    if is_list and not given:
        raise ValueError("the conversation is empty; give at least one message")
    batched = is_list and (isinstance(given[0], list | tuple) or hasattr(given[0], "messages"))
    chats = [getattr(chat, "messages", chat) for chat in (given if batched else [given])]
    return [[_message(*numbered) for numbered in enumerate(chat)] for chat in chats], batched


def variables(given: Mapping[str, Any]) -> dict[str, Any]:
    tools, documents = given["tools"], given["documents"]
    if tools is not None:
        tools = [_tool(*numbered) for numbered in enumerate(tools)]
    for index, document in enumerate(documents or ()):
        if not isinstance(document, dict):
            raise TypeError(f"document {index} must be a dictionary, with a title and a text")
    return {name: _plain(value) for name, value in {**given, "tools": tools}.items()}


def _message(index: int, given: Any) -> Message:
    message = given.copy() if type(given) is dict else None
    if message is None or not _is_all_text(message):
        fields = _plain(given)
        if not isinstance(fields, dict):
            found = type(given).__name__
            raise TypeError(f"message {index} must be a dictionary with a role; found {found}")
        message = {name: value for name, value in fields.items() if value is not None}
    for name in REASONING_FIELDS:
        if name in message:
            return {"thinking": message[name]} | message | {"reasoning_content": message[name]}
    return message


def _is_all_text(fields: dict[Any, Any]) -> bool:
    for name, value in fields.items():  # faster than `all` with a generator
        if type(name) is not str or type(value) is not str:
            return False
    return True


def _tool(index: int, tool: Any) -> dict[str, Any]:
    if isinstance(tool, dict):
        return tool
    if inspect.isfunction(tool) or inspect.ismethod(tool):
        return schema_of(tool)
    raise ValueError(
        f"tool {index} must be a JSON schema, or a function with hints and a docstring"
    )


def _plain(value: Any) -> Any:
    if value is None or type(value) in (str, int, float, bool):
        return value
    for base, unwrap in _SCALARS.items():
        if isinstance(value, base):
            return unwrap(value)
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_plain(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {part.name: _plain(getattr(value, part.name)) for part in dataclasses.fields(value)}
    if callable(getattr(value, "model_dump", None)):
        return _plain(value.model_dump())
    if any(
        base.__module__ == "numpy" and base.__name__ == "generic" for base in type(value).__mro__
    ):
        return _plain(value.item())
    return f"<{type(value).__name__}>"
