"""The calls of `isotok.engine.Engine`, on top of the stages."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from itertools import accumulate, chain
from random import Random
from typing import TYPE_CHECKING, Any

from isotok.errors import checked_id
from isotok.reference import rows, template, truncation
from isotok.reference.decoding import Decoder, DecodeStream
from isotok.reference.pieces import Span
from isotok.reference.pipeline import Pipeline, Token
from isotok.request import LITERAL, Request
from isotok.spec import Spec
from isotok.spec.finishing import NOTHING, Finishing
from isotok.spec.models import BPE, Unigram

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from isotok.request import Trusted


class ReferenceEngine:
    def __init__(self, spec: Spec, finishing: Finishing = NOTHING) -> None:
        self.spec, self._finishing = spec, finishing
        self.pipeline = Pipeline(spec)
        self._layout = cache(partial(template.lower, spec.post_processor))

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

    def count_block(
        self, text: str, start: int, ends: bool, add_special_tokens: bool, specials: int, /
    ) -> tuple[int, int]:
        """It knows no seams, so it waits for the whole text."""
        return (len(self.encode(text, add_special_tokens, specials)), len(text)) if ends else (0, 0)

    def encoder(self, request: Request) -> ReferenceEncoder:
        return ReferenceEncoder(self, request)

    def encode_batch(
        self,
        texts: Sequence[Any],
        pairs: Sequence[Any] | None,
        request: Request,
        trusted: Trusted | None = None,
    ) -> dict[str, Any]:
        self._check_stride(request)
        random = self._random(request.seed)
        found: list[rows.Unpadded] = []
        samples, truncated = [], []
        for index, (text, pair) in enumerate(zip(texts, pairs or [None] * len(texts), strict=True)):
            with naming_text(index):
                inputs = [text] if pair is None else [text, pair]
                ranges = trusted[index] if trusted else ()
                sides = [self._tokenize(side, request, ranges, random) for side in inputs]
                windows, was_cut = self._rows(sides, request)
            found += windows
            samples += [index] * len(windows)
            truncated += [index] if was_cut else []
        result = rows.columns(rows.padded(found, request), request)
        if trusted is not None:
            result["passed_over_special"] = request.specials == LITERAL and any(
                self.pipeline.passes_over_special(checked_text(text), ranges)
                for text, ranges in zip(texts, trusted, strict=True)
            )
        return result | {"samples": samples, "truncated": truncated}

    def decode(self, ids: Iterable[int], options: int) -> str:
        return self._decoder.decode(ids, options)

    def stream(self, options: int, prompt: Any, stops: Sequence[str]) -> DecodeStream:
        return DecodeStream(self._decoder, options, prompt, stops)

    def join(self, tokens: Iterable[str]) -> str:
        return self._decoder.join(tokens)

    def token_bytes(self, token_id: int) -> bytes:
        return self._decoder.token_bytes(token_id)

    def token(self, token_id: int) -> str | None:
        return self._strings.get(checked_id(token_id))

    def token_id(self, token: str) -> int | None:
        return self._ids.get(token)

    def vocab(self) -> dict[str, int]:
        added = {token.content: token.id for token in self.spec.added_tokens}
        return {**self.spec.model.vocab, **added}

    @cached_property
    def _ids(self) -> dict[str, int]:
        return self.vocab()

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.spec, self._finishing, self._strings)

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

    def _tokenize(
        self, text: Any, request: Request, trusted: Sequence[Span], random: Random | None
    ) -> list[Token]:
        def tokenize(part: Any) -> list[Token]:
            return self.pipeline.tokenize(checked_text(part), request.specials, trusted, random)

        if not request.split_into_words:
            return tokenize(text)
        if isinstance(text, str | bytes) or not isinstance(text, Iterable):
            raise TypeError(f"expected a list of words, not {type(text).__name__}")
        return [
            token._replace(word=index)
            for index, word in enumerate(text)
            for token in tokenize(word)
        ]

    def _rows(self, sides: list[list[Token]], request: Request) -> tuple[list[rows.Unpadded], bool]:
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


class ReferenceEncoder:
    def __init__(self, engine: ReferenceEngine, request: Request) -> None:
        self._engine, self._request = engine, request

    def batch(
        self, texts: Sequence[Any], pairs: Sequence[Any] | None, trusted: Trusted | None = None
    ) -> dict[str, Any]:
        return self._engine.encode_batch(texts, pairs, self._request, trusted)

    def single(self, text: str | bytes) -> dict[str, Any]:
        encoded = self.batch([text], None)
        columns = {name: encoded[name] for name in self._request.columns}
        return {name: rows[0] if isinstance(rows, list) else rows for name, rows in columns.items()}

    def first(self, text: str | bytes) -> Any:
        return self.single(text)[self._request.columns[0]]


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
