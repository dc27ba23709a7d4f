"""Turn the arguments of an encoding call into a Request, with the defaults of `transformers`."""

from __future__ import annotations

import operator

from isotok import limits
from isotok.errors import warn
from isotok.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from isotok.runtime import Runtime

NO_LIMIT = 10**20  # a `model_max_length` above this stands for none
_PADDINGS = (False, True, "do_not_pad", "longest", "max_length")
_TRUNCATIONS = (None, False, True, "do_not_truncate", "longest_first", "only_first", "only_second")


def choice(name: str, value: Any, allowed: Sequence[Any]) -> Any:
    """`value` may also be a member of the string enums that `transformers` has for it."""
    if value not in allowed:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, allowed))}")
    return allowed[allowed.index(value)]


def natural(name: str, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; it must be an integer") from None
    if not 0 <= number < 1 << 64:
        raise ValueError(f"{name} is {number}; it must be from 0 to 2**64 - 1")
    return number


def columns(input_names: Sequence[str], **wanted: bool | None) -> list[str]:
    """A column left at None is returned if the model takes it."""
    names = [
        name for name, flag in wanted.items() if (name in input_names if flag is None else flag)
    ]
    return ["input_ids", *names]


def ignores_max_length(padding: Any, truncation: Any, max_length: int | None) -> bool:
    truncates = truncation not in (None, False, "do_not_truncate")
    return max_length is not None and padding in (True,) and not truncates


def lengths(
    runtime: Runtime,
    padding: bool | str,
    truncation: bool | str | None,
    max_length: int | None,
    multiple: int | None,
    padding_side: str | None,
    verbose: bool,
) -> Request:
    """A Request with its truncation and padding filled in."""
    padding = choice("padding", padding, _PADDINGS)
    truncation = choice("truncation", truncation, _TRUNCATIONS)
    if max_length is not None and padding is False and truncation is None:
        truncation = True
    truncates = truncation not in (None, False, "do_not_truncate")
    models_limit = runtime.settings["model_max_length"]
    if max_length is not None:
        max_length = natural("max_length", max_length)
        if verbose and ignores_max_length(padding, truncation, max_length):
            warn('max_length has no effect: add truncation=True or use padding="max_length"')
    elif (truncates or padding == "max_length") and models_limit <= NO_LIMIT:
        max_length = natural("model_max_length", min(models_limit, 2**63))

    request = Request(truncate_left=runtime.settings["truncation_side"] == "left")
    if truncates:
        request.max_length = max_length
        if isinstance(truncation, str):
            request.strategy = truncation  # type: ignore[assignment]
    if padding in (True, "longest"):
        _add_padding(request, runtime, None, multiple, padding_side)
    elif padding == "max_length" and max_length is not None:
        _add_padding(request, runtime, max_length, multiple, padding_side)
    return request


def _add_padding(
    request: Request, runtime: Runtime, length: int | None, multiple: int | None, side: str | None
) -> None:
    pad_token, pad_id = runtime.role("pad_token")
    if pad_token is None or pad_id is None:
        raise ValueError(
            "cannot pad, as this tokenizer has no padding token; "
            "name one, as in tok = tok.replace(pad_token=tok.eos_token)"
        )
    request.pad, request.pad_length = True, length and _paddable("max_length", length)
    request.pad_token, request.pad_id = pad_token, pad_id
    side = side or runtime.settings["padding_side"]
    request.pad_left = choice("padding_side", side, ("left", "right")) == "left"
    request.pad_multiple = _paddable("pad_to_multiple_of", multiple or 1)
    if (request.max_length or 0) % request.pad_multiple:
        raise ValueError(
            f"max_length ({request.max_length}) is not a multiple of pad_to_multiple_of "
            f"({multiple}), so padding would undo the truncation"
        )


def _paddable(name: str, value: Any) -> int:
    if (length := natural(name, value)) > limits.PADDED_LENGTH:
        raise ValueError(
            f"cannot pad to {length:,} tokens; pass a {name} of at most {limits.PADDED_LENGTH:,}"
        )
    return length


def for_target(request: Request, max_target_length: int | None) -> Request:
    """`max_target_length` takes the place of `max_length` wherever that is in use."""
    if max_target_length is None:
        return request
    length = natural("max_target_length", max_target_length)
    return request.changed(
        max_length=None if request.max_length is None else length,
        pad_length=None if request.pad_length is None else _paddable("max_target_length", length),
    )
