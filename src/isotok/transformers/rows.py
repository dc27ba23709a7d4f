"""The rows of a result, which stand in for `tokenizers.Encoding`.

A row's columns come from the engine, when they are first read. For anything more it becomes a real
Encoding: the engine gives the texts' tokens, and `tokenizers` truncates and frames them.
"""

import json
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from tokenizers import Encoding, Tokenizer

from isotok.request import Request
from isotok.transformers.twin import View, framing_backend

# The keys of a pickled Encoding, by the engine's names.
_STATE = {"input_ids": "ids", "tokens": "tokens", "word_ids": "words", "offset_mapping": "offsets"}


class Framer:
    """Makes the real Encodings of one request."""

    def __init__(self, view: View, request: Request) -> None:
        self._request = request
        bare = Request(
            columns=tuple(_STATE),
            specials=request.specials,
            split_into_words=request.split_into_words,
        )
        self._encoder = view.bare_engine.encoder(bare)
        self._backend = framing_backend(view.parts.post_processor)
        if request.max_length is not None:
            side = "left" if request.truncate_left else "right"
            self._backend.enable_truncation(
                request.max_length, stride=request.stride, strategy=request.strategy, direction=side
            )

    def encoding(self, texts: Sequence[Any], length: int) -> Any:
        """Of one text or a pair, padded to `length`."""
        answer, request = self._encoder.batch(texts, None), self._request
        sides = [_bare(answer, side) for side in range(len(texts))]
        whole = self._backend.post_process(*sides, add_special_tokens=request.add_special_tokens)
        if request.pad:
            side = "left" if request.pad_left else "right"
            whole.pad(length, direction=side, pad_id=request.pad_id, pad_token=request.pad_token)
        return whole


def _bare(answer: dict[str, Any], side: int) -> Any:
    state = {key: answer[column][side] for column, key in _STATE.items()}
    count = len(state["ids"])
    state.update(type_ids=[side] * count, attention_mask=[1] * count, overflowing=[])
    state.update(special_tokens_mask=[0] * count, sequence_ranges={})
    encoding: Any = Encoding()
    encoding.__setstate__(json.dumps(state).encode())
    return encoding


class Rows(dict[str, Any]):
    """The columns of one result, by the engine's names. Each is made by encoding once more."""

    __slots__ = ("pairs", "plan", "texts")
    plan: Any
    texts: Sequence[Any]
    pairs: Sequence[Any] | None

    def __missing__(self, name: str) -> Any:
        column = "input_ids" if name == "samples" else name
        answer = self.plan.encoder(column).batch(self.texts, self.pairs)
        self.update({column: answer[column], "samples": answer["samples"]})
        return self[name]

    def encoding(self, index: int) -> Any:
        samples = self["samples"]
        sample, first = samples[index], bisect_left(samples, samples[index])
        windows = self.setdefault("windows", {})
        if sample not in windows:
            texts = [side[sample] for side in (self.texts, self.pairs) if side]
            whole = self.plan.framer.encoding(texts, len(self["input_ids"][first]))
            later = whole.overflowing if self.plan.request.overflow else ()
            windows.setdefault(sample, [whole, *later])
        return windows[sample][index - first]


def _column(name: str, column: str) -> Any:
    def read(row: "Row") -> Any:
        if row._real is None:
            return row._rows[column][row._index].copy()
        return getattr(row._real, name)

    return property(read)


def _of_real(name: str) -> Any:
    return property(lambda row: getattr(row.real(), name))


class Row:
    _real: Any = None

    def __init__(self, rows: Rows, index: int) -> None:
        self._rows, self._index = rows, index

    def real(self) -> Any:
        if self._real is None:
            self._real = self._rows.encoding(self._index)
        return self._real

    ids = _column("ids", "input_ids")
    type_ids = _column("type_ids", "token_type_ids")
    attention_mask = _column("attention_mask", "attention_mask")
    special_tokens_mask = _column("special_tokens_mask", "special_tokens_mask")
    offsets = _column("offsets", "offset_mapping")
    word_ids = _column("word_ids", "word_ids")
    sequence_ids = _column("sequence_ids", "sequence_ids")
    tokens = _column("tokens", "tokens")

    @property
    def n_sequences(self) -> int:
        rows = self._rows
        if self._real is None and not (self._index and rows.plan.request.overflow):
            return int(rows.plan.n_sequences[rows.pairs is not None])
        return int(self.real().n_sequences)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """For `isinstance`."""
        return Encoding

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return repr(self.real())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.real().__reduce_ex__(protocol)


for _name in {*vars(Encoding)} - {*vars(Row), "__new__"}:
    setattr(Row, _name, _of_real(_name))


def admit_rows() -> None:
    """Let the two functions of `tokenizers` that take Encodings take rows as well."""
    Encoding.merge = staticmethod(_admitting(Encoding.merge))  # type: ignore[method-assign]
    Tokenizer.post_process = _admitting(Tokenizer.post_process)  # type: ignore[method-assign]


def _admitting(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def admitting(*arguments: Any, **options: Any) -> Any:
        return function(*map(_real, arguments), **{k: _real(v) for k, v in options.items()})

    return admitting


def _real(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_real(item) for item in value]
    return value.real() if isinstance(value, Row) else value
