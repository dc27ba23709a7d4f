"""Whether a value fits a JSON Schema, for the keywords that the shipped schemas use.

Importing `jsonschema` takes as long as loading a small tokenizer, so it is only asked to explain a
value that does not fit. The tests hold the two to the same verdicts.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

Schema: TypeAlias = dict[str, Any]

_KINDS = {"null": type(None), "boolean": bool, "string": str, "array": list, "object": dict}
_NO_RULE = {"$schema", "$id", "$defs", "$comment", "title", "description", "then", "else"}


class Fitting:
    """`load` gives a schema by its file's name. References that name no file mean `file`."""

    def __init__(self, load: Callable[[str], Schema], file: str) -> None:
        self._load, self._file = load, file

    def fits_reference(self, value: Any, reference: str) -> bool:
        file, _, pointer = reference.partition("#")
        schema = self._load(file or self._file)
        for key in pointer.split("/")[1:]:
            schema = schema[key]
        return (Fitting(self._load, file) if file else self).fits(value, schema)

    def fits(self, value: Any, schema: Schema | bool) -> bool:
        if isinstance(schema, bool):
            return schema
        for keyword, rule in schema.items():
            if keyword not in _NO_RULE and not self._holds(value, keyword, rule, schema):
                return False
        return True

    def _holds(self, value: Any, keyword: str, rule: Any, schema: Schema) -> bool:
        match keyword:
            case "type":
                return any(_is(value, kind) for kind in ([rule] if type(rule) is str else rule))
            case "$ref":
                return self.fits_reference(value, rule)
            case "const":
                return _equal(value, rule)
            case "enum":
                return any(_equal(value, member) for member in rule)
            case "if":
                return self.fits(
                    value, schema.get("then" if self.fits(value, rule) else "else", {})
                )
            case "not":
                return not self.fits(value, rule)
            case "allOf":
                return all(self.fits(value, each) for each in rule)
            case "anyOf":
                return any(self.fits(value, each) for each in rule)
            case "oneOf":
                return sum(self.fits(value, each) for each in rule) == 1
        if keyword in _PARTS:
            kind, parts = _PARTS[keyword]
            return not _is(value, kind) or all(self.fits(*it) for it in parts(value, rule, schema))
        kind, test = _TESTS[keyword]
        return not _is(value, kind) or bool(test(value, rule))


def _is(value: Any, kind: str) -> bool:
    if kind == "integer":  # JSON Schema takes 1.0 for one; `tokenizers` does not
        return type(value) is int
    if kind == "number":
        return isinstance(value, int | float) and not isinstance(value, bool)
    return isinstance(value, _KINDS[kind])


def _equal(left: Any, right: Any) -> bool:
    """In JSON, true is not 1."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_equal(left[key], right[key]) for key in left)
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def _by_pattern(value: Any, rule: Any, _: Schema) -> Iterator[tuple[Any, Any]]:
    return ((value[key], rule[each]) for each in rule for key in value if re.search(each, key))


def _additional(value: Any, rule: Any, schema: Schema) -> Iterator[tuple[Any, Any]]:
    for key in value.keys() - schema.get("properties", {}).keys():
        if not any(re.search(each, key) for each in schema.get("patternProperties", ())):
            yield value[key], rule


# The keywords that only bear on one type. These give pairs of a value and the schema it must fit.
_PARTS: dict[str, tuple[str, Callable[[Any, Any, Schema], Iterator[tuple[Any, Any]]]]] = {
    "properties": ("object", lambda it, rule, _: ((it[k], rule[k]) for k in it if k in rule)),
    "patternProperties": ("object", _by_pattern),
    "additionalProperties": ("object", _additional),
    "propertyNames": ("object", lambda it, rule, _: ((key, rule) for key in it)),
    "dependentSchemas": ("object", lambda it, rule, _: ((it, rule[k]) for k in rule if k in it)),
    "prefixItems": ("array", lambda it, rule, _: zip(it, rule, strict=False)),
    "items": (
        "array",
        lambda it, rule, schema: ((x, rule) for x in it[len(schema.get("prefixItems", ())) :]),
    ),
}
# And these give the verdict.
_TESTS: dict[str, tuple[str, Callable[[Any, Any], object]]] = {
    "required": ("object", lambda it, rule: it.keys() >= set(rule)),
    "dependentRequired": (
        "object",
        lambda it, rule: all(it.keys() >= set(rule[key]) for key in rule if key in it),
    ),
    "minProperties": ("object", lambda it, rule: len(it) >= rule),
    "maxProperties": ("object", lambda it, rule: len(it) <= rule),
    "minItems": ("array", lambda it, rule: len(it) >= rule),
    "maxItems": ("array", lambda it, rule: len(it) <= rule),
    "minLength": ("string", lambda it, rule: len(it) >= rule),
    "maxLength": ("string", lambda it, rule: len(it) <= rule),
    "pattern": ("string", lambda it, rule: re.search(rule, it)),
    "minimum": ("number", lambda it, rule: not it < rule),
    "maximum": ("number", lambda it, rule: not it > rule),
    "exclusiveMinimum": ("number", lambda it, rule: not it <= rule),
}
KEYWORDS = {
    *("type", "$ref", "const", "enum", "if", "not", "allOf", "anyOf", "oneOf"),
    *(*_NO_RULE, *_PARTS, *_TESTS),
}
