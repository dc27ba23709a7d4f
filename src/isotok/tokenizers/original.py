"""A tokenizer of another format, to which a backend can only come close."""

from dataclasses import dataclass

from isotok.errors import SpecError
from isotok.source import Source


@dataclass(frozen=True)
class Original:
    """It runs in the backend's place for as long as that has the `outline` which it was given."""

    source: Source
    outline: str


def refusal(source: Source, obstacle: str) -> SpecError:
    return SpecError(source.name, "", f"only isotok gives its ids, but {obstacle}")
