"""Names for chunks that outlast edits to the rest of their file, and a move of the whole folder.

Indexes store them, so the way to them must never change.
"""

import json
from collections import Counter
from hashlib import blake2b

from isotok.chunking.result import Chunk


def content_of(chunk: Chunk) -> str:
    """A digest that equal chunks share."""
    return _digest(chunk.prefix, chunk.text)


class ChunkIds:
    """Those of one file, whose chunks are told in order."""

    def __init__(self, path_in_input: str) -> None:
        self._path = path_in_input
        self._seen: Counter[str] = Counter()

    def next(self, content: str) -> str:
        before = self._seen[content]
        self._seen[content] += 1
        return _digest(self._path, content, before)


def _digest(*values: str | int) -> str:
    return blake2b(json.dumps(values).encode(), digest_size=16).hexdigest()
