"""The mapping that `tok(...)` returns."""

from __future__ import annotations

from collections import UserDict

from isotok.calls import tensors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Self

    from isotok.calls.rows import CharSpan, Row, Rows, TokenSpan


class BatchEncoding(UserDict[str, "Any"]):
    """Columns by name, also as attributes. An integer key gives a row.

    The methods that map between characters, tokens and words take an index into the only row,
    or the index of a row and an index into it.
    """

    def __init__(self, data: Mapping[str, Any] | None = None, rows: Rows | None = None) -> None:
        self.data = dict(data or {})
        self._rows = rows

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, str):
            return self.data[key]
        if self._rows is None and isinstance(key, slice):
            return {name: column[key] for name, column in self.data.items()}
        return self._all_rows()[key]

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["data"][name]
        except KeyError:
            raise AttributeError(f"the result has no {name!r}") from None

    def to(self, device: Any, *, non_blocking: bool = False) -> Self:
        """Move the PyTorch tensors to `device`."""
        for name, column in self.data.items():
            if hasattr(column, "to"):
                self.data[name] = column.to(device=device, non_blocking=non_blocking)
        return self

    def convert_to_tensors(
        self, tensor_type: str | None = None, prepend_batch_axis: bool = False
    ) -> Self:
        if kind := tensors.kind(tensor_type):
            if prepend_batch_axis:
                self.data = {name: [column] for name, column in self.data.items()}
            self.data = tensors.convert(self.data, kind)
        return self

    @property
    def is_fast(self) -> bool:
        return self._rows is not None

    @property
    def encodings(self) -> list[Row] | None:
        return None if self._rows is None else self._rows.get()

    @property
    def n_sequences(self) -> int | None:
        rows = self.encodings
        return rows[0].n_sequences if rows else None

    def tokens(self, batch_index: int = 0) -> list[str]:
        return list(self._all_rows()[batch_index].tokens)

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        return list(self._all_rows()[batch_index].word_ids)

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        return list(self._all_rows()[batch_index].sequence_ids)

    def token_to_sequence(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> int | None:
        row, index = self._locate(batch_or_token_index, token_index)
        return row.token_to_sequence(index)

    def token_to_word(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> int | None:
        row, index = self._locate(batch_or_token_index, token_index)
        return row.token_to_word(index)

    def token_to_chars(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> CharSpan | None:
        row, index = self._locate(batch_or_token_index, token_index)
        return row.token_to_chars(index)

    def char_to_token(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        row, index = self._locate(batch_or_char_index, char_index)
        return row.char_to_token(index, sequence_index)

    def char_to_word(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        row, index = self._locate(batch_or_char_index, char_index)
        return row.char_to_word(index, sequence_index)

    def word_to_tokens(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> TokenSpan | None:
        row, index = self._locate(batch_or_word_index, word_index)
        return row.word_to_tokens(index, sequence_index)

    def word_to_chars(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> CharSpan | None:
        row, index = self._locate(batch_or_word_index, word_index)
        return row.word_to_chars(index, sequence_index)

    def _locate(self, first: int, second: int | None) -> tuple[Row, int]:
        rows = self._all_rows()
        return (rows[0], first) if second is None else (rows[first], second)

    def _all_rows(self) -> list[Row]:
        if self._rows is None:
            raise ValueError(
                "this result was made from ids, so it knows no tokens, words or offsets"
            )
        return self._rows.get()
