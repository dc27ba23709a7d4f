"""Everything about the rows of a result that the call itself did not ask for.

It is computed by encoding the texts once more, the first time that it is needed.
"""

from __future__ import annotations

from collections import namedtuple

from isotok.request import COLUMNS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

CharSpan = namedtuple("CharSpan", ["start", "end"])
TokenSpan = namedtuple("TokenSpan", ["start", "end"])


class Row:
    """One row, under the names of `tokenizers.Encoding`."""

    def __init__(self, columns: dict[str, Any], index: int, n_sequences: int) -> None:
        self.ids: list[int] = columns["input_ids"][index]
        self.type_ids: list[int] = columns["token_type_ids"][index]
        self.attention_mask: list[int] = columns["attention_mask"][index]
        self.special_tokens_mask: list[int] = columns["special_tokens_mask"][index]
        self.offsets: list[tuple[int, int]] = columns["offset_mapping"][index]
        self.word_ids: list[int | None] = columns["word_ids"][index]
        self.sequence_ids: list[int | None] = columns["sequence_ids"][index]
        self.tokens: list[str] = columns["tokens"][index]
        self.n_sequences = n_sequences

    def __len__(self) -> int:
        return len(self.ids)

    def token_to_sequence(self, token_index: int) -> int | None:
        return self.sequence_ids[token_index] if token_index < len(self) else None

    def token_to_word(self, token_index: int) -> int | None:
        return None if self.token_to_sequence(token_index) is None else self.word_ids[token_index]

    def token_to_chars(self, token_index: int) -> CharSpan | None:
        if self.token_to_sequence(token_index) is None:
            return None
        return CharSpan(*self.offsets[token_index])

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        for token_index, (start, end) in enumerate(self.offsets):
            if start <= char_pos < end and self._is_in(token_index, sequence_index):
                return token_index
        return None

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token_index = self.char_to_token(char_pos, sequence_index)
        return None if token_index is None else self.token_to_word(token_index)

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> TokenSpan | None:
        found = [
            token_index
            for token_index, word in enumerate(self.word_ids)
            if word == word_index and self._is_in(token_index, sequence_index)
        ]
        return TokenSpan(found[0], found[-1] + 1) if found else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> CharSpan | None:
        span = self.word_to_tokens(word_index, sequence_index)
        if span is None:
            return None
        return CharSpan(self.offsets[span.start][0], self.offsets[span.end - 1][1])

    def _is_in(self, token_index: int, sequence_index: int) -> bool:
        """As in `tokenizers`, a sequence that the row does not have stands for the whole row."""
        return (
            sequence_index >= self.n_sequences or self.sequence_ids[token_index] == sequence_index
        )


class Rows:
    """The rows of one result. A pickle holds the rows themselves, not the tokenizer."""

    def __init__(
        self, ask: Callable[[Sequence[str]], dict[str, Any]], pairs: list[Any] | None
    ) -> None:
        self._ask, self._pairs = ask, pairs
        self._rows: list[Row] | None = None

    def get(self) -> list[Row]:
        if self._rows is None:
            columns, pairs = self._ask(COLUMNS), self._pairs
            self._rows = [
                Row(columns, index, 2 if pairs and pairs[sample] is not None else 1)
                for index, sample in enumerate(columns["samples"])
            ]
        return self._rows

    def __getstate__(self) -> dict[str, Any]:
        return {"_rows": self.get()}
