"""The engine that runs compiled tables in the kernel."""

from __future__ import annotations

from isotok import _kernel, added
from isotok.native.bases import LiteralBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    import numpy as np
    from numpy.typing import NDArray

    from isotok.engine import DecodeStream, Engine
    from isotok.request import Request
    from isotok.source import Source


class NativeEngine:
    """`base` lies in the cache under `base_key`. A `decoder` does what the kernel cannot."""

    def __init__(
        self,
        machine: _kernel.Machine,
        base: _kernel.Base,
        base_key: str,
        decoder: Engine | None = None,
    ) -> None:
        self.base, self.base_key = base, base_key
        self._machine, self._decoder = machine, decoder
        # The kernel's own methods, as a short call cannot afford one more in Python.
        self.encode, self.vocab = machine.encode, machine.vocab
        self.token, self.token_id = machine.token, machine.token_id
        self.count_block = machine.count_block
        decoding = decoder or machine
        self.decode, self.join = decoding.decode, decoding.join
        self.token_bytes = decoding.token_bytes

    def with_added(
        self, tokens: Sequence[Mapping[str, Any]], source: Source
    ) -> NativeEngine | None:
        """With these in place of its added tokens. None if one would have no definite id.

        `source` is that of the result.
        """
        machine = self._machine.with_added(added.table(tokens), LiteralBase(source))
        if machine.has_ambiguous_tokens():
            return None
        return NativeEngine(machine, self.base, self.base_key)

    def encode_flat(
        self, texts: Any, add_special_tokens: bool, specials: int
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        return self._machine.encode_flat(*_borrowed(texts), add_special_tokens, specials)

    def count(
        self, texts: Any, add_special_tokens: bool, specials: int, limit: int | None
    ) -> list[int]:
        limit = limit and min(limit, 2**48)
        return self._machine.count(*_borrowed(texts), add_special_tokens, specials, limit)

    def encoder(self, request: Request) -> _kernel.Encoder:
        return _kernel.Encoder(self._machine, request)

    def stream(self, options: int, prompt: Any, stops: Sequence[str]) -> DecodeStream:
        if self._decoder:
            return self._decoder.stream(options, prompt, stops)
        return _kernel.DecodeStream(self._machine, options, prompt, stops)


def _borrowed(texts: Any) -> tuple[Sequence[Any], bool]:
    """The texts for the kernel, and whether they are Arrow's buffers."""
    if not hasattr(texts, "to_pylist"):
        return texts, False
    import numpy as np
    import pyarrow as pa

    text_types = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()
    if texts.null_count or texts.type not in text_types:
        return texts.to_pylist(), False  # the kernel names any item that is no text
    width = np.dtype(np.int32 if texts.type in (pa.string(), pa.binary()) else np.int64)

    def buffers(chunk: Any) -> tuple[Any, Any]:  # a cast would import `pyarrow.compute`
        _, offsets, data = chunk.buffers()
        bounds = np.frombuffer(offsets, width, len(chunk) + 1, width.itemsize * chunk.offset)
        return bounds.astype(np.int64, copy=False), data or b""

    return [buffers(chunk) for chunk in getattr(texts, "chunks", [texts]) if len(chunk)], True
