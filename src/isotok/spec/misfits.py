"""Word where a value departs from a shipped JSON Schema.

A schema's `description`, where it has one, says what is supported in place of the stock wording.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry, Resource

from isotok.spec.problems import below, shown
from isotok.spec.shipped import load

_TYPES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "an object",
    "string": "a string",
}
_BOUNDS = {
    "minimum": "at least {:,}",
    "maximum": "at most {:,}",
    "exclusiveMinimum": "more than {:,}",
    "minLength": "a length of at least {:,}",
    "maxLength": "a length of at most {:,}",
    "minItems": "a length of at least {:,}",
    "maxItems": "a length of at most {:,}",
    "minProperties": "at least {:,} of its keys",
    "maxProperties": "at most {:,} of its keys",
    "pattern": "text that matches {}",
}


def _members(
    keyword: str, validator: Any, rule: Any, value: Any, schema: Any
) -> Iterator[ValidationError]:
    """Where a rule asks only for a type, as of a model's many words, one member of each tells."""
    if isinstance(value, list | dict) and isinstance(rule, dict) and rule.keys() == {"type"}:
        members = value.values() if isinstance(value, dict) else value
        one_of_each = dict(zip(map(type, members), members, strict=True)).values()
        if all(map(validator.evolve(schema=rule).is_valid, one_of_each)):
            return
    yield from Draft202012Validator.VALIDATORS[keyword](validator, rule, value, schema)


# JSON Schema takes 1.0 for an integer; `tokenizers` does not, nor could it index a list.
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {keyword: partial(_members, keyword) for keyword in ("items", "additionalProperties")},
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine(
        "integer", lambda _, value: type(value) is int
    ),
)


def explained(value: Any, schema_name: str, definition: str, at: str) -> Iterator[tuple[str, str]]:
    seen = set()
    for error in _validator(schema_name, definition).iter_errors(value):
        for pointer, problem in _explain(error, below(at, *error.absolute_path)):
            if (pointer, problem) not in seen:
                seen.add((pointer, problem))
                yield pointer, problem


@cache
def _validator(schema_name: str, definition: str) -> Any:
    registry: Any = Registry(retrieve=_shipped)  # type: ignore[call-arg]
    whole = _Validator(load(schema_name), registry=registry)
    return whole.evolve(schema={"$ref": f"#/$defs/{definition}"}) if definition else whole


def _shipped(file_name: str) -> Resource[Any]:
    """One schema may refer to another by its file name."""
    return Resource.from_contents(load(file_name))


def _explain(error: ValidationError, pointer: str) -> Iterator[tuple[str, str]]:
    rule: Any = error.validator_value
    found: Any = error.instance
    schema = error.schema if isinstance(error.schema, dict) else {}
    if error.validator == "additionalProperties":
        known = schema.get("properties", {})
        supported = ", ".join(known) or "none"
        for key in found:
            if key not in known:
                unknown = f"found the unknown key {shown(key)} with value {shown(found[key])}"
                yield below(pointer, key), f"{unknown}; supported keys: {supported}"
    elif error.validator == "required":
        for key in rule:
            if key not in found:
                yield below(pointer, key), f"the required key {shown(key)} is missing"
    elif error.validator == "dependentRequired":
        for given in filter(found.__contains__, rule):
            for key in rule[given]:
                if key not in found:
                    yield below(pointer, key), f"the key {shown(key)} must come with {shown(given)}"
    else:
        expected = schema.get("description") or _expected(str(error.validator), rule)
        yield (
            pointer,
            f"found {shown(found)}; "
            + (f"expected {expected}" if expected else "this value is not supported"),
        )


def _expected(keyword: str, rule: Any) -> str:
    if keyword == "type":
        return " or ".join(_TYPES[name] for name in ([rule] if isinstance(rule, str) else rule))
    if keyword == "const":
        return shown(rule)
    if keyword == "enum":
        return "one of " + ", ".join(map(shown, rule))
    return _BOUNDS.get(keyword, "").format(rule)
