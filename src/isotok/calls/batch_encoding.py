"""The mapping that `tok(...)` returns."""

from __future__ import annotations

from collections import UserDict

from isotok.calls import tensors
from isotok.calls.rows import Columns, Row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from isotok.calls.rows import Call, CharSpan, TokenSpan


class BatchEncoding(UserDict[str, "Any"]):
    """Columns by name, also as attributes. An integer key gives a row.

    The methods that map between characters, tokens and words take an index into the only row,
    or the index of a row and an index into it.
    """

    _rows: list[Row] | None = None

    def __init__(
        self, data: Any = None, call: Call | None = None, known: dict[str, Any] | None = None
    ) -> None:
        self.data = data if call else dict(data or {})
        self._call, self._known = call, known

    def __getstate__(self) -> dict[str, Any]:
        return {
            "data": self.data,
            "_call": None,
            "_known": self._columns() if self.is_fast else None,
        }

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, str):
            return self.data[key]
        if isinstance(key, slice) and not self.is_fast:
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
        return self._call is not None or self._known is not None

    @property
    def encodings(self) -> list[Row] | None:
        return self._all_rows() if self.is_fast else None

    @property
    def n_sequences(self) -> int | None:
        rows = self.encodings
        return rows[0].n_sequences if rows else None

    def tokens(self, batch_index: int = 0) -> list[str]:
        return list(self._columns()["tokens"][batch_index])

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        return list(self._columns()["word_ids"][batch_index])

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        return list(self._columns()["sequence_ids"][batch_index])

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
            columns = self._columns()
            self._rows = [Row(columns, index) for index in range(len(columns["samples"]))]
        return self._rows

    def _columns(self) -> dict[str, Any]:
        if self._known is None:
            if self._call is None:
                raise ValueError(
                    "this result was made from ids, so it knows no tokens, words or offsets"
                )
            self._known = Columns.beside(self._call, {})
        return self._known
