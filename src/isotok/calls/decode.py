"""`decode` for all but its plainest case: batches, tensors, clean-up, and strict UTF-8."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby

from isotok.calls import arguments, tensors, text_fixes
from isotok.errors import check_ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from isotok.tokenizer.decoding import Decoding

# Clean-up takes the spaces out of each of these, in this order.
SPACED = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")


def decode(
    tok: Decoding, given: Any, skip_special: bool, clean_up: bool | None, errors: str
) -> str | list[str]:
    strict = arguments.choice("errors", errors, ("replace", "strict")) == "strict"
    cleans = cleans_up(tok, clean_up)
    fixes = tok._settings["text_fixes"]

    def text_of(ids: list[int], place: str = "") -> str:
        if tok._settings["groups_ids"]:
            ids = [token_id for token_id, _ in groupby(ids) if token_id != tok.pad_token_id]
        try:
            refuse_unknown(tok, ids)
            text = tok._decode(ids, skip_special)
        except (TypeError, OverflowError):
            check_ids(ids, place)
            raise
        if strict and "\ufffd" in text:  # which valid bytes can spell too
            tok._token_decoder().check_utf8(tokens_of(tok, ids, skip_special))
        if cleans:
            for spaced in SPACED:
                text = text.replace(spaced, spaced.strip())
        return text_fixes.apply(fixes, text)

    ids = _listed(given["input_ids"] if isinstance(given, Mapping) else given)
    if ids and hasattr(ids[0], "__len__"):
        places = (f"sequence {index}: " for index in range(len(ids)))
        return [text_of(_listed(row, at), at) for row, at in zip(ids, places, strict=True)]
    bounds = tok._settings["prompt_bounds"]
    if skip_special and bounds and ids[:1] == bounds[:1]:
        ids = ids[ids.index(bounds[1]) :] if bounds[1] in ids else []
    return text_of(ids)


def refuse_unknown(tok: Decoding, ids: list[int]) -> None:
    """Only for the formats that ask for it; `transformers` passes over an unknown id."""
    if tok._settings["refuses_unknown_ids"]:
        for token_id in dict.fromkeys(ids):
            if not 0 <= token_id < 1 << 32 or tok._token(token_id) is None:
                raise ValueError(f"no token has the id {token_id}")


def cleans_up(tok: Decoding, asked: bool | None) -> bool:
    wanted = tok.clean_up_tokenization_spaces if asked is None else asked
    return bool(wanted) and tok._settings["clean_up_applies"]


def tokens_of(tok: Decoding, ids: Iterable[int], skip_special: bool) -> list[str]:
    """The strings that the decoder receives for `ids`."""
    return [
        token
        for token_id in ids
        if (token := tok._token(token_id)) is not None
        and not (skip_special and tok._token_decoder().is_special(token))
    ]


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
