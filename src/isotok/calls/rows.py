"""Everything about the rows of a result that the call itself did not ask for.

Each column is made when it is first needed, by encoding the texts once more. Their words are in
the cache by then.
"""

from __future__ import annotations

from collections import namedtuple

from isotok.request import COLUMNS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, TypeAlias

    from isotok.calls.plan import Plan
    from isotok.request import Trusted

    Call: TypeAlias = tuple[Plan, Sequence[Any], Sequence[Any] | None, Trusted | None]

CharSpan = namedtuple("CharSpan", ["start", "end"])
TokenSpan = namedtuple("TokenSpan", ["start", "end"])


class Columns(dict[str, "Any"]):
    """By the engine's names. A pickle holds them all, and not the tokenizer."""

    __slots__ = ("call",)
    call: Call  # set by whoever makes one, as a constructor in Python would slow a short call

    @classmethod
    def beside(cls, call: Call, encoded: dict[str, Any]) -> Columns:
        """With what the call has encoded anyway, but for the lists that its caller may change."""
        columns = cls({name: encoded[name] for name in encoded.keys() - call[0].request.columns})
        columns.call = call
        return columns

    def __missing__(self, name: str) -> Any:
        plan, texts, pairs, trusted = self.call
        if name == "n_sequences":
            self[name] = [2 if pairs and pairs[i] is not None else 1 for i in self["samples"]]
        else:
            column = name if name in COLUMNS else "input_ids"
            plan.foresee(column)
            encoded = plan.encoder((column,)).batch(texts, pairs, trusted)
            self.update({key: encoded[key] for key in (column, "samples") if key not in self})
        return self[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ({name: self[name] for name in (*COLUMNS, "samples", "n_sequences")},)


def _column(name: str) -> Any:
    return property(lambda row: row._columns[name][row._index])


class Row:
    """One row, under the names of `tokenizers.Encoding`."""

    ids: list[int] = _column("input_ids")
    type_ids: list[int] = _column("token_type_ids")
    attention_mask: list[int] = _column("attention_mask")
    special_tokens_mask: list[int] = _column("special_tokens_mask")
    offsets: list[tuple[int, int]] = _column("offset_mapping")
    word_ids: list[int | None] = _column("word_ids")
    sequence_ids: list[int | None] = _column("sequence_ids")
    tokens: list[str] = _column("tokens")
    n_sequences: int = _column("n_sequences")

    def __init__(self, columns: dict[str, Any], index: int) -> None:
        self._columns, self._index = columns, index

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
