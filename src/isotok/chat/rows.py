"""The rows of a data set of chats, as TRL lays them out."""

from collections.abc import Mapping
from typing import Any

from isotok.chat import Chats, Example, choose_template, sandbox
from isotok.reading.chats import structured
from isotok.runtime import Runtime

VARIABLES = "chat_template_kwargs"
_RESERVED = frozenset(("messages", "add_generation_prompt", "tools", "documents"))


def example_of(
    runtime: Runtime, specials: Mapping[str, str], row: Mapping[str, Any], field: str, literal: bool
) -> Example:
    """Any fault of the row is a ValueError. `field` has its messages, as a list."""
    tools = structured(row.get("tools"), "tools", list) or None
    template = choose_template(runtime.settings["chat_template"], None, tools is not None)
    read = sandbox.variables_read(template)
    named = (row.keys() & read) - _RESERVED - specials.keys() - {field}
    documents = structured(row.get("documents"), "documents", list) if "documents" in read else None
    variables = {
        "tools": tools,
        "documents": documents,
        "add_generation_prompt": False,
        **{name: row[name] for name in sorted(named) if row[name] is not None},
        **(structured(row.get(VARIABLES), VARIABLES, dict) or {}),
    }
    literal = literal or runtime.settings["sanitize_control_tokens"]
    try:
        return Chats(runtime, specials, row[field], template, variables, False, literal).example()
    except sandbox.RENDERING_ERRORS as error:
        raise ValueError(f"the chat cannot be rendered and encoded: {error}") from None
    except RecursionError:
        raise ValueError("the chat is nested too deeply") from None
