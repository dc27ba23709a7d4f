"""Read the files of lines that users hand to the parity tools."""

import json
from collections.abc import Iterator
from typing import Any

from isotok.errors import SpecError
from isotok.spec import schema
from isotok.spec.documents import parse_json
from isotok.spec.problems import shown


def numbered_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, counted from 1."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            for number, line in enumerate(file, start=1):
                if line.strip():
                    yield number, line.removesuffix("\n")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8; save it as UTF-8") from None


def json_lines(path: str) -> Iterator[tuple[str, Any]]:
    """Each line's value, after its place for messages."""
    for number, line in numbered_lines(path):
        place = f"{path}, line {number}"
        try:
            yield place, parse_json(line.encode(), place)
        except SpecError as error:  # bad input, not an unsupported tokenizer
            problem = error.problem if error.pointer else f"{shown(line)} is not a JSON value"
            raise ValueError(f"{place}: {problem}") from None


def checked(place: str, value: Any, schema_name: str, definition: str) -> dict[str, Any]:
    for pointer, problem in schema.misfits(value, schema_name, definition):
        raise ValueError(": ".join(filter(None, (place, pointer, problem))))
    return dict(value)


def read_corpus(path: str) -> Iterator[str]:
    """A text for each line: its "text" in a .jsonl file, or else the line itself."""
    if not path.lower().endswith((".jsonl", ".ndjson")):
        yield from (line for _, line in numbered_lines(path))
        return
    for place, record in json_lines(path):
        text = record.get("text") if isinstance(record, dict) else record
        if not isinstance(text, str):
            raise ValueError(f'{place}: found {shown(record)}; expected {{"text": "..."}}')
        yield text


def as_line(value: object) -> str:
    """ASCII only, so that no reader takes U+2028 or U+0085 for the end of the line."""
    return json.dumps(value, separators=(",", ":")) + "\n"
