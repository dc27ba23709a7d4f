"""A Request that is ready to run. Nothing here knows which library's arguments it came from."""

from __future__ import annotations

from isotok.calls import tensors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    from isotok.engine import Encoder, Engine
    from isotok.request import Request, Trusted

    _Kept = TypeVar("_Kept")

_MOST_PLANS = 256
_MASKS = ("attention_mask", "token_type_ids", "special_tokens_mask")


class Plan:
    """`single` gives the result's data for a lone string, if nothing more needs doing then."""

    def __init__(
        self,
        engine: Engine,
        request: Request,
        tensor_kind: str | None = None,
        with_length: bool = False,
    ) -> None:
        self.engine, self.request = engine, request
        self.tensor_kind, self.with_length = tensor_kind, with_length
        self._encoders: dict[object, Encoder] = {}
        # What `run` gives besides. Whoever gives words nearly always asks for their ids.
        self.foreseen: tuple[str, ...] = ("word_ids",) if request.split_into_words else ()
        self.single: Callable[[str], dict[str, Any]] | None = None
        if not (request.overflow or request.split_into_words or with_length):
            single = self.encoder(tuple(request.columns), tensor_kind is not None).single
            self.single = tensors.giving_torch(single) if tensor_kind == "pt" else single

    def encoder(self, columns: tuple[str, ...], arrays: bool = False) -> Encoder:
        encoder = self._encoders.get((columns, arrays))
        if encoder is None:
            request = self.request.changed(columns=columns, arrays=arrays)
            encoder = self._encoders[columns, arrays] = self.engine.encoder(request)
        return encoder

    def first(self, column: str) -> Callable[[str], Any] | None:
        """What gives one column of `single`, if the engine can by itself."""
        if self.single is None or self.tensor_kind == "pt":
            return None
        return self.encoder((column,), self.tensor_kind == "np").first

    def run(
        self, texts: Sequence[Any], pairs: Sequence[Any] | None, trusted: Trusted | None = None
    ) -> dict[str, Any]:
        columns = (*self.request.columns, *self.foreseen)
        arrays = self.tensor_kind is not None and self._is_rectangular(len(texts))
        return self.encoder(columns, arrays).batch(texts, pairs, trusted)

    def foresee(self, column: str) -> None:
        """A result was asked for this column. The next gets it at once, if that costs little."""
        is_new = column not in (*self.request.columns, *self.foreseen)
        if is_new and column in _MASKS and self.tensor_kind is None:
            self.foreseen += (column,)

    def data(self, encoded: dict[str, Any], batched: bool) -> dict[str, Any]:
        """The keys and values of a result, from what `run` has given."""
        request, kind = self.request, self.tensor_kind
        data: dict[str, Any] = {column: encoded[column] for column in request.columns}
        if self.with_length:
            data["length"] = list(map(len, encoded["input_ids"]))
        if request.overflow:
            data["overflow_to_sample_mapping"] = encoded["samples"].copy()
        if kind is not None:
            return tensors.convert(data, kind)
        if not batched and not request.overflow:
            data.update({column: encoded[column][0] for column in request.columns})
        return data

    def changed(self, engine: Engine, request: Request) -> Plan:
        return Plan(engine, request, self.tensor_kind, self.with_length)

    def _is_rectangular(self, count: int) -> bool:
        """Whether all rows are sure to have one length, so that the engine can fill arrays."""
        request = self.request
        if request.pad and (request.pad_length is None or request.max_length is not None):
            return True
        return count == 1 and not request.overflow


def remember(plans: dict[Any, Any], key: object, plan: _Kept, most: int = _MOST_PLANS) -> _Kept:
    if len(plans) >= most:
        plans.clear()
    plans[key] = plan
    return plan
