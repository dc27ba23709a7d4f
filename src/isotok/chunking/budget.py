"""How much text a chunk has room for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from isotok.engine import Engine


class Budget:
    """Of `max_tokens`, the prompt and the special tokens have `taken` some, and `room` is left."""

    def __init__(
        self, engine: Engine, specials: int, max_tokens: int, prompt: str, prefix: str = ""
    ) -> None:
        self.engine, self.specials, self.max_tokens = engine, specials, max_tokens
        self.prompt, self.prefix = prompt + prefix, prefix
        # A space that ends the prompt usually becomes part of the chunk's first token.
        self.taken = len(engine.encode(self.prompt.rstrip(" "), True, specials))
        self.room = max_tokens - self.taken

    def with_prefix(self, headings: Sequence[str], table_head: str) -> Budget:
        """The outer headings are left out until the prefix takes at most half of the room."""
        paths = [" > ".join(headings[first:]) + "\n\n" for first in range(len(headings))]
        with_head = [f"{path}{table_head}\n" for path in [*paths, ""] if table_head]
        for prefix in with_head + paths:
            smaller = Budget(self.engine, self.specials, self.max_tokens, self.prompt, prefix)
            if 2 * smaller.room >= self.room:
                return smaller
        return self

    def ids(self, text: str) -> list[int]:
        return self.engine.encode(self.prompt + text, True, self.specials)

    def holds(self, text: str) -> bool:
        limit = self.max_tokens + 1
        return self.engine.count([self.prompt + text], True, self.specials, limit)[0] < limit

    def sizes(self, texts: list[str], limit: int | None = None) -> list[int]:
        """The tokens of each text alone, counted up to `limit`."""
        return self.engine.count(texts, False, self.specials, limit)
