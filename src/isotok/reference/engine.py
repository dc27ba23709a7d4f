"""The calls of `isotok.engine.Engine`, on top of the stages."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from itertools import accumulate, chain
from random import Random
from typing import TYPE_CHECKING, Any

from isotok.reference import decoders, rows, template, truncation
from isotok.reference.pipeline import Pipeline, Token
from isotok.request import Request
from isotok.spec import Spec
from isotok.spec.models import BPE, Unigram

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class ReferenceEngine:
    python_stages: Sequence[str] = ()

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.pipeline = Pipeline(spec)
        self._layout = cache(partial(template.lower, spec.post_processor))
        self._special_contents = {token.content for token in spec.added_tokens if token.special}

    def encode(self, text: str | bytes, add_special_tokens: bool, specials: int) -> list[int]:
        return next(self._each_ids([text], add_special_tokens, specials))

    def encode_flat(
        self, texts: Any, add_special_tokens: bool, specials: int
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        import numpy as np

        ids = [array("I", row) for row in self._each_ids(texts, add_special_tokens, specials)]
        bounds = accumulate(map(len, ids), initial=0)
        return np.fromiter(chain.from_iterable(ids), np.uint32), np.fromiter(bounds, np.int64)

    def count(
        self, texts: Any, add_special_tokens: bool, specials: int, limit: int | None
    ) -> list[int]:
        counts = map(len, self._each_ids(texts, add_special_tokens, specials))
        return [count if limit is None else min(count, limit) for count in counts]

    def encode_batch(
        self, texts: list[Any], pairs: list[Any] | None, request: Request
    ) -> dict[str, Any]:
        self._check_stride(request)
        random = self._random(request.seed)
        found: list[rows.Row] = []
        samples, truncated = [], []
        for index, (text, pair) in enumerate(zip(texts, pairs or [None] * len(texts), strict=True)):
            with naming_text(index):
                inputs = [text] if pair is None else [text, pair]
                sides = [self._tokenize(side, request, random) for side in inputs]
                windows, was_cut = self._rows(sides, request)
            found += windows
            samples += [index] * len(windows)
            truncated += [index] if was_cut else []
        result = rows.columns(rows.padded(found, request), request)
        return result | {"samples": samples, "truncated": truncated}

    def decode(self, ids: Iterable[int], skip_special_tokens: bool) -> str:
        """A token is skipped for its string, not its id, as in `tokenizers`."""
        tokens = [self._strings[id] for id in array("I", iter(ids)) if id in self._strings]
        if skip_special_tokens:
            tokens = [token for token in tokens if token not in self._special_contents]
        return decoders.decode(self.spec.decoder, tokens)

    def tokens(self) -> dict[int, str]:
        return dict(self._strings)

    def vocab(self) -> dict[str, int]:
        added = {token.content: token.id for token in self.spec.added_tokens}
        return {**self.spec.model.vocab, **added}

    @cached_property
    def _strings(self) -> dict[int, str]:
        model = self.spec.model
        if isinstance(model, Unigram):
            strings = dict(enumerate(model.pieces))
        else:
            strings = {id: token for token, id in model.vocab.items()}
        return strings | {token.id: spelling for spelling, token in self.pipeline.spellings}

    def _random(self, seed: int | None) -> Random | None:
        model = self.spec.model
        return Random(seed) if isinstance(model, BPE) and model.dropout else None

    def _each_ids(self, texts: Any, add_special_tokens: bool, specials: int) -> Iterator[list[int]]:
        layout, random = self._layout(add_special_tokens, (False,)), self._random(None)
        for index, text in enumerate(texts.to_pylist() if hasattr(texts, "to_pylist") else texts):
            with naming_text(index):
                tokens = self.pipeline.tokenize(checked_text(text), specials, random=random)
            yield [cell.input_ids for cell in rows.fill(layout, [tokens]).cells]

    def _tokenize(self, text: Any, request: Request, random: Random | None) -> list[Token]:
        def tokenize(part: Any) -> list[Token]:
            return self.pipeline.tokenize(
                checked_text(part), request.specials, request.trusted, random
            )

        if not request.split_into_words:
            return tokenize(text)
        if isinstance(text, str | bytes) or not isinstance(text, Iterable):
            raise TypeError(f"expected a list of words, not {type(text).__name__}")
        return [
            token._replace(word=index)
            for index, word in enumerate(text)
            for token in tokenize(word)
        ]

    def _rows(self, sides: list[list[Token]], request: Request) -> tuple[list[rows.Row], bool]:
        """The rows of one text or pair, and whether it was cut."""
        layout = self._layout(request.add_special_tokens, (False,) * len(sides))
        if request.max_length is None:
            return [rows.fill(layout, sides)], False
        lengths = [len(side) for side in sides]
        room = truncation.budget(request.max_length, layout.special_count)
        sizes = truncation.shares(lengths, room, request.strategy)
        windows = [
            [side[window] for window in truncation.windows(len(side), size, request)]
            for side, size in zip(sides, sizes, strict=True)
        ]
        found = [
            rows.fill(
                self._layout(request.add_special_tokens, tuple(map(bool, chosen))),
                [windows[side][index] for side, index in enumerate(chosen)],
            )
            for chosen in truncation.combinations(list(map(len, windows)), layout.sides)
        ]
        return found, sum(lengths) > room

    def _check_stride(self, request: Request) -> None:
        """`tokenizers` makes this check up front, whatever the texts and `add_special_tokens`."""
        if request.max_length is None:
            return
        room = request.max_length - self._layout(True, (False,)).special_count
        if 0 <= room < request.stride:
            raise ValueError(
                f"stride={request.stride} must be less than the {room} tokens that "
                f"max_length={request.max_length} leaves for the text"
            )


def checked_text(text: object) -> str:
    if isinstance(text, bytes):
        try:
            return text.decode()
        except UnicodeDecodeError as error:
            raise ValueError(f"invalid UTF-8 at byte {error.start}") from None
    if not isinstance(text, str):
        raise TypeError(f"expected str or UTF-8 bytes, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise TypeError(f"character {error.start} is a lone surrogate") from None
    return text


@contextmanager
def naming_text(index: int) -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        raise TypeError(f"text {index}: {error}") from None
    except ValueError as error:
        raise ValueError(f"text {index}: {error}") from None
