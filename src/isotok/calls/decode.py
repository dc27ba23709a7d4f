"""`decode` for all but its plainest case, and the arguments of a stream."""

from __future__ import annotations

from isotok.calls import arguments, tensors
from isotok.errors import check_ids
from isotok.request import KEEP_PROMPT, SKIP_SPECIAL, STRICT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from isotok.engine import DecodeStream
    from isotok.runtime import Runtime


def decode(
    runtime: Runtime, given: Any, skip_special: bool, clean_up: bool | None, errors: str
) -> str | list[str]:
    options = _options(runtime, skip_special, clean_up)
    if arguments.choice("errors", errors, ("replace", "strict")) == "strict":
        options |= STRICT
    ids = _listed(_ids_in(given))
    if not (ids and hasattr(ids[0], "__len__")):
        return _text_of(runtime, ids, options, "")
    # Whisper's class looks for its prompt at the start of the batch, and so never finds it.
    places = (f"sequence {index}: " for index in range(len(ids)))
    return [
        _text_of(runtime, _listed(row, place), options | KEEP_PROMPT, place)
        for row, place in zip(ids, places, strict=True)
    ]


def stream(
    runtime: Runtime,
    skip_special: bool,
    clean_up: bool | None,
    prompt: Any,
    stop: str | Iterable[str] | None,
) -> DecodeStream:
    if isinstance(prompt, str | bytes):
        raise TypeError("prompt takes ids, not text; pass tok.encode(text)")
    stops = [stop] if isinstance(stop, str) else [] if stop is None else list(stop)
    for index, text in enumerate(stops):
        if not isinstance(text, str):
            raise TypeError(f"stop {index} must be a str; found {type(text).__name__}")
        if not text or text.encode(errors="ignore").decode() != text:
            raise ValueError(f"stop {index} is {text!r}, which no decoded text can end at")
    options = _options(runtime, skip_special, clean_up)
    return runtime.engine.stream(options, () if prompt is None else prompt, stops)


def _options(runtime: Runtime, skip_special: bool, clean_up: bool | None) -> int:
    return (SKIP_SPECIAL if skip_special else 0) | runtime.clean_up(clean_up)


def _text_of(runtime: Runtime, ids: list[Any], options: int, place: str) -> str:
    try:
        return runtime.engine.decode(ids, options)
    except (TypeError, OverflowError) as error:
        if runtime.settings["refuses_unknown_ids"] and isinstance(error, OverflowError):
            unknown = next(token_id for token_id in ids if not 0 <= token_id < 1 << 32)
            raise ValueError(f"no token has the id {unknown}") from None
        check_ids(ids, place)
        raise


def _ids_in(given: Any) -> Any:
    if not hasattr(given, "items") or hasattr(given, "tolist"):
        return given
    if "input_ids" not in given:
        raise TypeError(f"decode takes ids; this {type(given).__name__} has no 'input_ids'")
    return given["input_ids"]


def _listed(ids: Any, place: str = "") -> list[Any]:
    if isinstance(ids, str | bytes):
        raise TypeError(
            f"{place}decode takes ids, not text; convert_tokens_to_string takes token strings"
        )
    if hasattr(ids, "tolist"):
        ids = ids.tolist()
    if isinstance(ids, int):
        return [ids]
    try:
        listed = list(ids)
    except TypeError:
        raise TypeError(f"{place}expected token ids, not {type(ids).__name__}") from None
    return tensors.plain(listed) if listed and getattr(listed[0], "ndim", 1) == 0 else listed
