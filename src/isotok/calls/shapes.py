"""Tell a text, a pair, a list of words and a batch of any of them apart."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_LISTS = (list, tuple)


def shaped(text: Any, pair: Any, words: bool) -> tuple[list[Any], list[Any] | None, bool]:
    """The first texts, the second ones, and whether the caller gave a batch.

    The lists are copies, as the result may read them again after the caller has changed theirs.
    """
    _check("text", text)
    if pair is not None:
        _check("text_pair", pair)
    batched = isinstance(text, _LISTS) and (
        not words or (bool(text) and isinstance(text[0], _LISTS))
    )
    pairs: list[Any] | None
    if not batched:
        texts, pairs = [text], [pair] if pair else None
    elif pair is None:
        texts, pairs = _unzipped(text, words)
    elif isinstance(pair, str):
        raise TypeError("text is a batch, so text_pair must be a list of the same length")
    elif len(pair) != len(text):
        raise ValueError(f"text has {len(text)} items, but text_pair has {len(pair)}")
    else:
        texts, pairs = list(text), list(pair)
    if words:
        texts = [
            tuple(item) if type(item) is list else _words(item, index)
            for index, item in enumerate(texts)
        ]
        pairs = pairs and [
            None if item is None else _words(item, i) for i, item in enumerate(pairs)
        ]
    return texts, pairs, batched


def _check(name: str, value: Any) -> None:
    """Only the first text is looked at; the engine names any other that is wrong."""
    first = value
    for _ in range(3):
        if isinstance(first, _LISTS):
            first = first[0] if first else ""
    if not isinstance(first, str):
        place = " in text 0" if isinstance(value, _LISTS) else ""
        raise ValueError(
            f"{name} must be a str, or a list of texts, of pairs or of lists of words; "
            f"found {type(first).__name__}{place}"
        )


def _unzipped(items: Sequence[Any], words: bool) -> tuple[list[Any], list[Any] | None]:
    """The items of a batch may be pairs themselves."""
    kinds = set(map(type, items))
    if words and kinds == {list}:
        kinds = {type(item[0]) for item in items if item}
    if kinds <= {str}:
        return list(items), None
    texts, pairs = [], []
    for index, item in enumerate(items):
        is_pair = isinstance(item, _LISTS) and (not words or (item and isinstance(item[0], _LISTS)))
        if is_pair and len(item) != 2:
            raise TypeError(
                f"text {index} is a list of {len(item)}, not a pair; "
                "for lists of words, pass is_split_into_words=True"
            )
        texts.append(item[0] if is_pair else item)
        pairs.append(item[1] if is_pair else None)
    return texts, pairs if any(pair is not None for pair in pairs) else None


def _words(item: Any, index: int) -> tuple[Any, ...]:
    if not isinstance(item, _LISTS):
        found = type(item).__name__
        raise TypeError(
            f"text {index}: with is_split_into_words=True a text is a list of words; found {found}"
        )
    return tuple(item)
