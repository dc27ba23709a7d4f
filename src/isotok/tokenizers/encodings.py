"""Results that stand in for `tokenizers.Encoding`.

Their columns come from the engine, when they are first read. For anything more one becomes a real
Encoding: the engine gives the texts' tokens, and the library truncates and frames them.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property
from itertools import accumulate, repeat
from typing import Any

from tokenizers import Encoding, Tokenizer, processors

from isotok.calls.plan import Plan
from isotok.calls.rows import Columns
from isotok.request import COLUMNS, Request, Trusted
from isotok.standin.replacements import Method, Replacements
from isotok.tokenizers.parts import with_stages
from isotok.tokenizers.state import State

# The keys of a pickled Encoding, by the engine's names.
_FIELDS = {"input_ids": "ids", "tokens": "tokens", "word_ids": "words", "offset_mapping": "offsets"}
_new: Callable[[type], Any] = object.__new__


class Details(Enum):
    """Which a method of the library gives. The value is the columns that the engine has alike."""

    CHARACTERS = frozenset(COLUMNS)
    BYTES = frozenset(COLUMNS) - {"offset_mapping"}
    NONE = frozenset(COLUMNS) - {"offset_mapping", "tokens", "word_ids"}


class Framer:
    """Makes the Encodings of one plan."""

    def __init__(self, state: State, plan: Plan, details: Details = Details.CHARACTERS) -> None:
        self.plan, self.details, self.columns = plan, details, details.value
        self.first_ids = plan.first("input_ids")
        framed = plan.request.add_special_tokens
        self.n_sequences = state.n_sequences[framed, False], state.n_sequences[framed, True]
        self._state = state

    def encodings(
        self, texts: Sequence[Any], pairs: Sequence[Any] | None, trusted: Trusted | None = None
    ) -> list["LazyEncoding"]:
        if pairs and self.details is Details.NONE and self._state.parts.post_processor == b"null":
            raise ValueError("the library gives both texts the same type")
        columns = Columns(self.plan.run(texts, pairs, trusted))
        columns.call = self.plan, texts, pairs, trusted
        return self.rows(columns)

    def encoding(self, text: str) -> "LazyEncoding":
        """As `encodings` for one text, but sooner."""
        plan, texts = self.plan, (text,)
        if plan.foreseen:
            columns = Columns(plan.run(texts, None))
        else:
            columns = Columns()
            columns["input_ids"] = (self.first_ids(text),)  # type: ignore[misc]
        columns.call = plan, texts, None, None
        return LazyEncoding(self, columns, 0)

    def unread(self, text: str) -> "LazyEncoding":
        """Most are never read, so this one does not even have its columns yet."""
        row: LazyEncoding = _new(LazyEncoding)
        row._framer, row._text = self, text
        return row

    def rows(self, columns: Columns) -> list["LazyEncoding"]:
        count = len(columns["samples"])
        return list(map(LazyEncoding, repeat(self), repeat(columns), range(count)))

    def later_windows(self, columns: Columns, sample: int) -> list["LazyEncoding"]:
        if "windows" not in columns:
            windows = Columns()
            windows.call = self._with_windows.plan, *columns.call[1:]
            columns["windows"] = windows
        windows = columns["windows"]
        rows = range(
            bisect_left(windows["samples"], sample), bisect_right(windows["samples"], sample)
        )
        return [LazyEncoding(self._with_windows, windows, index) for index in rows[1:]]

    def real(self, columns: Columns, index: int) -> Any:
        """A text's windows are made together. Each is given out once, as it may be changed."""
        spare = columns.setdefault("spare", {})
        if (encoding := spare.pop(index, None)) is not None:
            return encoding
        sample = columns["samples"][index]
        first = bisect_left(columns["samples"], sample)
        whole = self._framed(columns, sample, len(columns["input_ids"][first]))
        made = dict(enumerate([whole, *(whole.overflowing if self.has_windows else ())], first))
        encoding = made.pop(index)
        spare.update(made)
        return encoding

    @property
    def has_windows(self) -> bool:
        return self.plan.request.overflow

    @cached_property
    def _with_windows(self) -> "Framer":
        plan = Plan(self._state.engine, self.plan.request.changed(overflow=True))
        return Framer(self._state, plan, self.details)

    @cached_property
    def _bare_encoder(self) -> Any:
        request = self.plan.request
        bare = Request(specials=request.specials, split_into_words=request.split_into_words)
        return self._state.bare_engine.encoder(bare.changed(columns=tuple(_FIELDS)))

    @cached_property
    def _framing(self) -> Any:
        request = self.plan.request
        backend = with_stages(post_processor=self._state.parts.post_processor)
        if request.max_length is not None:
            side = "left" if request.truncate_left else "right"
            backend.enable_truncation(
                request.max_length, stride=request.stride, strategy=request.strategy, direction=side
            )
        return backend

    def _framed(self, columns: Columns, sample: int, length: int) -> Any:
        """Of one text or a pair, padded to `length`."""
        (_, firsts, seconds, trusted), request = columns.call, self.plan.request
        texts = [side[sample] for side in (firsts, seconds) if side and side[sample] is not None]
        encoded = self._bare_encoder.batch(texts, None, trusted and [trusted[sample]])
        sides = [self._bare(encoded, side, text) for side, text in enumerate(texts)]
        whole = self._framing.post_process(*sides, add_special_tokens=request.add_special_tokens)
        if request.pad:
            if request.pad_length is not None:  # the first window may be longer than that
                length = request.pad_length + -request.pad_length % request.pad_multiple
            whole.pad(
                length,
                direction="left" if request.pad_left else "right",
                pad_id=request.pad_id,
                pad_type_id=request.pad_type_id,
                pad_token=request.pad_token,
            )
        return whole

    def _bare(self, encoded: dict[str, Any], side: int, text: Any) -> Any:
        fields = {key: encoded[column][side] for column, key in _FIELDS.items()}
        count = len(fields["ids"])
        fields.update(type_ids=[side] * count, attention_mask=[1] * count, overflowing=[])
        fields.update(special_tokens_mask=[0] * count, sequence_ranges={})
        if self.details is Details.NONE:
            fields.update(type_ids=[0] * count, tokens=[""] * count, words=[None] * count)
            fields.update(offsets=[(0, 0)] * count)
        elif self.details is Details.BYTES:
            fields.update(offsets=_in_bytes(fields["offsets"], fields["words"], text))
        encoding: Any = Encoding()
        encoding.__setstate__(json.dumps(fields).encode())
        return encoding


def _in_bytes(offsets: list[tuple[int, int]], words: list[int], text: Any) -> list[tuple[int, int]]:
    """In a list of words, offsets count from the start of each."""
    is_whole = isinstance(text, str)
    starts = [
        list(accumulate((len(character.encode()) for character in each), initial=0))
        for each in ([text] if is_whole else text)
    ]
    tables = (starts[0 if is_whole else word] for word in words)
    return [(at[start], at[end]) for at, (start, end) in zip(tables, offsets, strict=True)]


def _column(name: str, column: str) -> Any:
    def read(row: "LazyEncoding") -> Any:
        if row._real is None and column in row._framer.columns:
            return row._columns[column][row._index].copy()
        return getattr(row._made_real(), name)

    return property(read)


def _of_real(name: str) -> Any:
    return property(lambda row: getattr(row._made_real(), name))


class LazyEncoding:
    _real: Any = None
    _index = 0
    _text: str

    def __init__(self, framer: Framer, columns: Columns, index: int) -> None:
        self._framer = framer
        self._columns = columns
        self._index = index

    @cached_property
    def _columns(self) -> Columns:
        return Columns.beside((self._framer.plan, (self._text,), None, None), {})

    def _made_real(self) -> Any:
        if self._real is None:
            self._real = self._framer.real(self._columns, self._index)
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
        framer = self._framer
        if self._real is not None or (self._index and framer.has_windows):
            return int(self._made_real().n_sequences)
        pairs = self._columns.call[2]
        return int(framer.n_sequences[pairs is not None and pairs[self._index] is not None])

    @property
    def overflowing(self) -> Any:
        framer = self._framer
        if self._real is None and framer.plan.request.max_length is None:
            return []
        if self._real is None and not framer.has_windows and framer.details is not Details.NONE:
            with suppress(ValueError):  # the engine has no windows for a text that gets no room
                return framer.later_windows(self._columns, self._index)
        return self._made_real().overflowing

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """For `isinstance`."""
        return Encoding

    def __len__(self) -> int:
        return len(self._columns["input_ids"][self._index] if self._real is None else self._real)

    def __repr__(self) -> str:
        return repr(self._made_real())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._made_real().__reduce_ex__(protocol)


for _name in {*vars(Encoding)} - {*vars(LazyEncoding), "__new__"}:
    setattr(LazyEncoding, _name, _of_real(_name))


def admit(hooks: Replacements) -> None:
    """Let the functions of the library that take Encodings take lazy ones as well."""
    hooks.wrap(Encoding, "merge", _admitting)
    hooks.wrap(Tokenizer, "post_process", _admitting)
    hooks.wrap(processors.PostProcessor, "process", _admitting)


def _admitting(theirs: Method) -> Method:
    def function(*arguments: Any, **options: Any) -> Any:
        return theirs(*map(_real, arguments), **{k: _real(v) for k, v in options.items()})

    return function


def _real(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_real(item) for item in value]
    return value._made_real() if type(value) is LazyEncoding else value
