"""The engine that runs compiled tables in the kernel."""

from __future__ import annotations

import json
from itertools import compress

from isotok._kernel import Machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    import numpy as np
    from numpy.typing import NDArray

    from isotok.compile.tables import Table
    from isotok.request import Request
    from isotok.spec import Spec


class NativeEngine:
    """`literal_tables` gives the tables of the model without its special entries, when needed."""

    def __init__(self, tables: Table, literal_tables: Callable[[], Table], threads: int) -> None:
        self.python_stages: Sequence[str] = ()
        made: list[Machine] = []

        def literal_machine() -> Machine:
            if not made:  # two threads may both make one; all keep the first
                made.append(Machine(literal_tables(), None, threads))
            return made[0]

        self._tables = tables
        self._machine = Machine(
            tables, literal_machine if tables["model_has_specials"] else None, threads
        )
        self.encode = self._machine.encode
        self._finish = tables.get("decoder", {}).get("finish", [])
        self._decode: Callable[[Iterable[int], bool], str] = self._machine.decode

    def leave_to_python(self, spec: Spec, stages: Sequence[str]) -> None:
        self.python_stages = stages
        if "decoder" not in self._tables:
            from isotok.reference import ReferenceEngine

            self._decode = ReferenceEngine(spec).decode

    def encode_flat(
        self, texts: Any, add_special_tokens: bool, specials: int
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        machine = self._machine.for_specials(specials)
        return machine.encode_flat(*_borrowed(texts), add_special_tokens, specials)

    def count(
        self, texts: Any, add_special_tokens: bool, specials: int, limit: int | None
    ) -> list[int]:
        machine, limit = self._machine.for_specials(specials), limit and min(limit, 2**48)
        return machine.count(*_borrowed(texts), add_special_tokens, specials, limit)

    def encode_batch(
        self, texts: list[Any], pairs: list[Any] | None, request: Request
    ) -> dict[str, Any]:
        return self._machine.for_specials(request.specials).encode_batch(texts, pairs, request)

    def decode(self, ids: Iterable[int], skip_special_tokens: bool) -> str:
        text = self._decode(ids, skip_special_tokens)
        for edit in self._finish:
            old = edit["old"]
            text = text.removeprefix(old) if edit["joins"] else text.replace(old, edit["new"])
        return text

    def tokens(self) -> dict[int, str]:
        return {id: token for token, id in self._entries()} | dict(self._added()["spellings"])

    def vocab(self) -> dict[str, int]:
        return {**dict(self._entries()), **self._added()["contents"]}

    def _entries(self) -> Iterable[tuple[str, int]]:
        data = bytes(self._tables["spellings"]["bytes"])
        bounds = memoryview(self._tables["spellings"]["bounds"]).cast("B").cast("I")
        ids = compress(range(len(bounds)), bytes(self._tables["vocabulary"]["in_model"]))
        return ((data[bounds[id] : bounds[id + 1]].decode(), id) for id in ids)

    def _added(self) -> Any:
        return json.loads(bytes(self._tables["vocabulary"]["added"]))


def _borrowed(texts: Any) -> tuple[Sequence[Any], bool]:
    """The texts for the kernel, and whether they are Arrow's buffers."""
    if not hasattr(texts, "to_pylist"):
        return texts, False
    import pyarrow as pa

    text_types = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()
    if texts.null_count or texts.type not in text_types:
        return texts.to_pylist(), False  # the kernel names any item that is no text
    chunks = [chunk.cast(pa.large_binary()) for chunk in getattr(texts, "chunks", [texts])]
    return [
        (chunk.buffers()[1].slice(8 * chunk.offset, 8 * len(chunk) + 8), chunk.buffers()[2] or b"")
        for chunk in chunks
        if len(chunk)
    ], True
