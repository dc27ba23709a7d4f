"""From what a backend is given and has stored to a Request, by the rules of `tokenizers`.

Whatever is odd raises one of `DECLINED`, so that the library's errors stay its own.
"""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from isotok import limits
from isotok.calls.shapes import shaped
from isotok.request import Request
from isotok.tokenizers.state import State

Settings = Mapping[str, Any] | None  # as `Tokenizer.truncation` and `Tokenizer.padding` give them


def request_for(state: State, truncation: Settings, padding: Settings, **fields: Any) -> Request:
    request = Request(**fields)
    if truncation:
        if state.miscounts_template:
            raise ValueError("the backend truncates for a template that it no longer has")
        request.max_length, request.stride = truncation["max_length"], truncation["stride"]
        request.strategy = truncation["strategy"]
        request.truncate_left = truncation["direction"] == "left"
    if padding:
        request.pad, request.pad_left = True, padding["direction"] == "left"
        request.pad_length = padding["length"]
        request.pad_multiple = padding["pad_to_multiple_of"] or 1
        request.pad_id, request.pad_type_id = padding["pad_id"], padding["pad_type_id"]
        request.pad_token = padding["pad_token"]
        if max(request.pad_length or 0, request.pad_multiple) > limits.PADDED_LENGTH:
            raise ValueError(f"isotok pads to at most {limits.PADDED_LENGTH:,} tokens")
    return request


def flag(value: Any) -> bool:
    if type(value) is not bool:
        raise TypeError(f"expected True or False; found {value!r}")
    return value


def texts_of(text: Any, pair: Any, words: bool) -> tuple[list[Any], list[Any] | None, bool]:
    """As `shaped`, which takes more than a backend: bytes, no texts at all, and None in a pair."""
    texts, pairs, batched = shaped(text, pair, words)
    items = texts + pairs if pairs else texts
    if batched and pair is None and (pairs or _has_none(text, texts, words)):  # items are pairs
        items = [side for item in text for side in (item if _is_pair(item, words) else [item])]
    kinds = set(map(type, chain.from_iterable(items) if words else items))
    if not texts or not all(issubclass(kind, str) for kind in kinds):
        raise TypeError("expected texts as str, and at least one")
    return texts, pairs, batched


def ids_of(ids: Any) -> Any:
    if type(ids) is list or type(ids) is tuple:
        return ids
    if type(ids).__name__ != "ndarray" or ids.dtype == bool:
        raise TypeError(f"expected a list of ids; found {type(ids).__name__}")
    return ids.tolist()


def _has_none(items: Any, texts: list[Any], words: bool) -> bool:
    """Whether `shaped` may have made `texts` of pairs whose second is None."""
    return any(item and item[-1] is None for item in items) if words else texts != items


def _is_pair(item: Any, words: bool) -> bool:
    return not isinstance(item[0] if words and item else item, str)
