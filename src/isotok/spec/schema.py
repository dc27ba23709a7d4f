"""Hold a document against one of the shipped JSON Schemas."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from isotok import limits
from isotok.errors import SpecError
from isotok.importing import import_lock
from isotok.spec.shipped import load

__all__ = ["check", "load", "misfits", "problems"]


def check(document: Any, schema_name: str, file: str) -> None:
    """Raise the first of `problems`."""
    for pointer, problem in misfits(document, schema_name):
        raise SpecError(file, pointer, problem)


def problems(document: Any, schema_name: str, file: str) -> list[SpecError]:
    """Where `document` departs from the schema in schemas/`schema_name`.schema.json."""
    found = islice(misfits(document, schema_name), limits.PROBLEMS)
    return [SpecError(file, pointer, problem) for pointer, problem in found]


def misfits(
    value: Any, schema_name: str, definition: str = "", at: str = ""
) -> Iterator[tuple[str, str]]:
    """(pointer, problem) pairs for the `value` found `at` a pointer, by one of `$defs` if named."""
    with import_lock:  # `jsonschema` is slow to import, and `load` does without it
        from isotok.spec.misfits import explained

    return explained(value, schema_name, definition, at)
