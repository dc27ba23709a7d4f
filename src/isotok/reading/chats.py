"""The values of a row that holds a chat."""

import json
import reprlib
from typing import Any

DEFAULT_FIELD = "messages"


def messages_in(value: Any, field: str) -> list[dict[str, Any]]:
    messages = structured(value, field, list)
    if not messages:
        raise ValueError(f"the field {field!r} has no messages")
    for index, message in enumerate(messages):
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            raise ValueError(f"{field}[{index}] has no role: {reprlib.repr(message)}")
    return list(messages)


def structured(value: Any, field: str, kind: type) -> Any:
    """A list, an object or None. Tables, and often Parquet, hold those as JSON in a string."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.strip() else None
        except (ValueError, RecursionError) as error:
            found = reprlib.repr(value)
            raise ValueError(f"the field {field!r} is {found}, which is no JSON: {error}") from None
    if value is not None and not isinstance(value, kind):
        wanted = "a list" if kind is list else "an object"
        raise ValueError(f"the field {field!r} is {reprlib.repr(value)}, not {wanted}")
    return value
