"""Shorten a manifest's lists to one item of each kind, as `jsonschema` is slow on thousands.

Two items are of one kind if no rule of the schema tells them apart. Only the keywords in `KNOWN`
are understood, and a test holds the schema to those.
"""

import re
from collections.abc import Hashable
from typing import Any

KNOWN = {"$ref", "type", "enum", "minimum", "pattern", "items", "properties", "required"}
KNOWN |= {"additionalProperties", "description"}


def sample_of(document: Any, schema: dict[str, Any]) -> Any:
    """It fits the schema if, and only if, the document does."""
    definitions = {f"#/$defs/{name}": rule for name, rule in schema["$defs"].items()}

    def sample(value: Any, rule: dict[str, Any]) -> tuple[Hashable, Any]:
        """Its kind, and what is left of it."""
        rule = definitions[rule["$ref"]] if "$ref" in rule else rule
        if isinstance(value, list):
            items = dict(sample(item, rule.get("items", {})) for item in value)
            return frozenset(items), list(items.values())
        if isinstance(value, dict):
            kinds, members, rules = [], {}, rule.get("properties", {})
            for key, member in value.items():
                kind, members[key] = sample(member, rules.get(key, {}))
                kinds.append((key, kind))
            return tuple(kinds), members
        return (type(value).__name__, _seen_by(rule, value)), value

    return sample(document, schema)[1]


def _seen_by(rule: dict[str, Any], value: Any) -> Any:
    if "enum" in rule:
        return value
    if type(value) is int:
        return value >= rule.get("minimum", value)
    return "pattern" in rule and isinstance(value, str) and bool(re.search(rule["pattern"], value))
