"""What the loading rules start from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from isotok.formats.file import Opened
from isotok.loading.options import Options
from isotok.spec.read import TokenizerFile


@dataclass(frozen=True)
class Stored:
    file: TokenizerFile
    opened: Opened
    # What `transformers` changes in the class's arguments while it converts a file.
    amend: Callable[[Options], Options] = lambda options: options

    @classmethod
    def of(cls, opened: Opened) -> Self:
        return cls(TokenizerFile(opened.spec, (), None, None), opened)
