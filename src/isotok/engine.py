"""What a Tokenizer needs of an engine. The reference engine and the kernel both provide it.

Only type checkers import this module.

Both engines fail alike. A text is a `str` or UTF-8 `bytes`: anything else, or a lone surrogate, is
a `TypeError`, and invalid UTF-8 a `ValueError`; the message starts with "text N", N being the index
in the batch. Truncation that cannot be done and a missing unk token are a `ValueError`.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isotok.loading.settings import Settings
from isotok.request import Request


class Engine(Protocol):
    @property
    def python_stages(self) -> Sequence[str]:
        """For the kernel, each stage that it leaves to Python and why."""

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

    def encode_batch(
        self, texts: list[Any], pairs: list[Any] | None, request: Request
    ) -> dict[str, Any]:
        """Truncate, apply the template and pad. An entry of `pairs` may be None.

        The result has each of `request.columns` with one row per window: lists, or int64 arrays
        if `request.arrays` (rows of unequal length are then a `ValueError`). It also has two lists:
        "samples", the index of each row's text, and "truncated", the indices of the texts that
        were cut. With `request.split_into_words`, each text is a list of words.
        """

    def decode(self, ids: Iterable[int], skip_special_tokens: bool) -> str:
        """Unknown ids are skipped. One that is negative or past 32 bits is an `OverflowError`."""

    def tokens(self) -> dict[int, str]:
        """The string of each id in use, as the decoder receives it."""

    def vocab(self) -> dict[str, int]:
        """A new dictionary of the model's entries and the added tokens' contents."""


# An engine, what `Tokenizer.engine` calls it, and the settings.
Started: TypeAlias = tuple[Engine, str, Settings]
