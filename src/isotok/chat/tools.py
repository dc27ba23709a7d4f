"""Describe a Python function as a tool, from its type hints and its Google-style docstring.

Templates print the schema, so the order of its keys is part of the result.
"""

import enum
import inspect
import json
import re
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

Schema = dict[str, Any]

_SCALARS = {int: "integer", float: "number", str: "string", bool: "boolean", type(None): "null"}
_TYPES = {**_SCALARS, list: "array", tuple: "array", dict: "object"}
_MEDIA = {"PIL.Image.Image": "image", "torch.Tensor": "audio"}  # by name, to import neither
_ARGUMENT = re.compile(r"(?P<indent>[ \t]*)(?P<name>\w+)(?:[ \t]*\([^()]*\))?:(?P<text>.*)")
_CHOICES = re.compile(r"\(choices:\s*(.*?)\)\s*$", re.IGNORECASE)


def schema_of(function: Callable[..., Any]) -> Schema:
    try:
        return {"type": "function", "function": _described(function)}
    except ValueError as error:
        raise ValueError(f"cannot describe the tool {function.__name__}: {error}") from None


def _described(function: Callable[..., Any]) -> Schema:
    doc = (inspect.getdoc(function) or "").strip()
    if not doc:
        raise ValueError("it has no docstring")
    hints = typing.get_type_hints(function)
    described = {
        "name": function.__name__,
        "description": re.split("Args:|Returns:|Raises:", doc)[0].strip(),
        "parameters": _parameters(function, hints, _section(doc, "Args:\n", "Returns:|Raises:")),
    }
    try:
        result = _type_schema(hints["return"])
    except (KeyError, ValueError):
        return described
    if (text := _section(doc, "Returns:\n", "Raises:")) is not None:
        result["description"] = text.strip()
    return described | {"return": result}


def _section(doc: str, heading: str, later_headings: str) -> str | None:
    parts = re.split(rf"\n\s*{heading}", doc, maxsplit=1)
    return re.split(later_headings, parts[1])[0] if len(parts) > 1 else None


def _parameters(function: Callable[..., Any], hints: dict[str, Any], doc: str | None) -> Schema:
    parameters = list(inspect.signature(function).parameters.values())
    if parameters and parameters[0].name in ("self", "cls") and parameters[0].name not in hints:
        del parameters[0]
    names = [parameter.name for parameter in parameters]
    descriptions = _descriptions(doc or "")
    for name in names:
        if name not in hints:
            raise ValueError(f"its argument {name} has no type hint")
        if name not in descriptions:
            raise ValueError(f"its docstring does not describe {name} under Args:")
    properties = {
        name: _type_schema(hint) | _description_schema(descriptions[name])
        for name, hint in hints.items()
        if name in names
    }
    required = [each.name for each in parameters if each.default is inspect.Parameter.empty]
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


def _descriptions(section: str) -> dict[str, str]:
    """A description runs on until a line that names an argument and is not indented further."""
    lines: dict[str, list[str]] = {}
    current: list[str] = []
    deeper: tuple[str, ...] = ()
    for line in section.split("\n"):
        start = _ARGUMENT.match(line)
        if start and not line.startswith(deeper):
            current = lines[start["name"]] = [start["text"]]
            deeper = (start["indent"] + " ", start["indent"] + "\t")
        else:
            current.append(line)
    return {name: " ".join(filter(None, map(str.strip, text))) for name, text in lines.items()}


def _description_schema(text: str) -> Schema:
    choices = _CHOICES.search(text)
    if not choices:
        return {"description": text}
    values = [each.strip() if isinstance(each, str) else each for each in json.loads(choices[1])]
    return {"enum": values, "description": text[: choices.start()].strip()}


def _type_schema(hint: Any) -> Schema:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return _union_schema(parts)
    if origin is typing.Literal:
        return _enum_schema(parts)
    if isinstance(hint, enum.EnumType):
        return _enum_schema([member.value for member in hint])  # type: ignore[var-annotated]
    if hint is Any:
        return {}
    qualified = f"{getattr(hint, '__module__', '')}.{getattr(hint, '__name__', '')}"
    name = _TYPES.get(origin or hint) or _MEDIA.get(qualified)
    if name is None or (origin is tuple and (len(parts) == 1 or ... in parts)):
        raise ValueError(f"the type hint {hint} has no JSON schema")
    schema: Schema = {"type": name}
    if origin is list and parts:
        schema["items"] = _type_schema(parts[0])
    elif origin is tuple and parts:
        schema["prefixItems"] = [_type_schema(part) for part in parts]
    elif origin is dict and len(parts) == 2:
        schema["additionalProperties"] = _type_schema(parts[1])
    return schema


def _union_schema(parts: Sequence[Any]) -> Schema:
    options = [_type_schema(part) for part in parts if part is not type(None)]
    if len(options) == 1:
        schema = options[0]
    elif all(list(each) == ["type"] and isinstance(each["type"], str) for each in options):
        schema = _typed(sorted({each["type"] for each in options}))
    else:
        schema = {"anyOf": options}
    return schema | {"nullable": True} if len(options) < len(parts) else schema


def _enum_schema(values: Sequence[Any]) -> Schema:
    if not values or any(type(value) not in _SCALARS for value in values):
        raise ValueError(f"the choices {values} must be strings, numbers, booleans or None")
    names = dict.fromkeys(_SCALARS[type(value)] for value in values)
    return _typed(list(names)) | {"enum": list(values)}


def _typed(names: list[str]) -> Schema:
    return {"type": names[0] if len(names) == 1 else names}
