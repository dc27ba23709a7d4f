"""What a runtime needs of an engine. The reference engine and the kernel both provide it.

Only type checkers and readers of type hints import this module.

Both engines fail alike. A text is a `str` or UTF-8 `bytes`: anything else, or a lone surrogate, is
a `TypeError`, and invalid UTF-8 a `ValueError`; the message starts with "text N", N being the index
in the batch. Truncation that cannot be done and a missing unk token are a `ValueError`. An id that
is negative or past 32 bits is an `OverflowError`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from isotok.request import Request, Trusted


class Encoder(Protocol):
    """Answers one Request, for any number of texts."""

    def batch(
        self, texts: Sequence[Any], pairs: Sequence[Any] | None, /, trusted: Trusted | None = None
    ) -> dict[str, Any]:
        """Truncate, apply the template and pad. An entry of `pairs` may be None.

        The result has each of `request.columns` with one row per window: lists, or int64 arrays
        if `request.arrays` (rows of unequal length are then a `ValueError`). It also has two lists:
        "samples", the index of each row's text, and "truncated", the indices of the texts that
        were cut. With `request.split_into_words`, each text is a list of words.

        `trusted` has sorted ranges of code points for each of a batch of single texts. Under
        LITERAL, a special token still matches inside those. "passed_over_special" is then false
        only if the texts, as far as they were read, spell none outside them.
        """

    def single(self, text: str | bytes, /) -> dict[str, Any]:
        """The columns of one text without overflow: its row of each, or an array with that row."""

    def first(self, text: str | bytes, /) -> Any:
        """The first column of `single`."""


class DecodeStream(Protocol):
    def step(self, token_id: Any) -> str:
        """The text that an id, or a list of ids, settles. That may be none."""

    def flush(self) -> str:
        """The text that was held back. The next `step` starts a new text."""

    @property
    def stopped(self) -> str | None:
        """The stop string before which the text has ended."""


class Engine(Protocol):
    def encode(
        self, text: str | bytes, add_special_tokens: bool, specials: int, /
    ) -> list[int]: ...

    def encode_flat(
        self, texts: Any, add_special_tokens: bool, specials: int
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """`texts` is a list of texts, or an Arrow string array."""

    def count(
        self, texts: Any, add_special_tokens: bool, specials: int, limit: int | None
    ) -> list[int]:
        """The number of ids of each text, or `limit` where that is less."""

    def count_block(
        self, text: str, start: int, ends: bool, add_special_tokens: bool, specials: int, /
    ) -> tuple[int, int]:
        """The number of ids from `start`, which is 0 or a seam, and where counting stopped.

        That is the end if the text `ends` here, else a late seam, or `start` if there is none.
        """

    def encoder(self, request: Request) -> Encoder:
        """The request must not change afterwards."""

    def decode(self, ids: Iterable[int], options: int, /) -> str:
        """`options` are bits from `isotok.request`."""

    def stream(self, options: int, prompt: Any, stops: Sequence[str]) -> DecodeStream: ...

    def join(self, tokens: Iterable[str], /) -> str:
        """What the decoder alone makes of these strings."""

    def token_bytes(self, token_id: int, /) -> bytes: ...

    def token(self, token_id: int, /) -> str | None:
        """The string that the decoder receives."""

    def token_id(self, token: str, /) -> int | None: ...

    def vocab(self) -> dict[str, int]:
        """A new dictionary of the model's entries and the added tokens' contents."""
