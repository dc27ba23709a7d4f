"""Run `tok(...)`: tell the shapes of input apart, ask the engine, and shape its answer."""

from __future__ import annotations

from isotok.calls import arguments, infilling, tensors
from isotok.calls.batch_encoding import BatchEncoding
from isotok.calls.rows import Rows
from isotok.request import LITERAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from isotok.engine import Engine
    from isotok.request import Request
    from isotok.tokenizer.encoding import Encoding

_LISTS = (list, tuple)


class PartlyTrusted(str):
    """A text in which special tokens still match under `literal`, inside the `trusted` ranges."""

    trusted: Sequence[tuple[int, int]]


def encode(
    tok: Encoding,
    text: Any,
    text_pair: Any,
    request: Request,
    return_tensors: str | None,
    return_length: bool,
) -> BatchEncoding:
    kind = tensors.kind(return_tensors)
    if infilling.applies(tok, text, text_pair, request.specials == LITERAL):
        tok, text, text_pair = infilling.rearranged(tok, text, request.add_special_tokens)
        if text_pair:  # the markers are put in either way
            request = arguments.changed(request, add_special_tokens=True)
    texts, pairs, batched = _batch(text, text_pair, request.split_into_words)
    request.arrays = kind is not None and _is_rectangular(request, len(texts))
    engine = tok._engine
    answer = _ask(engine, texts, pairs, request)

    data: dict[str, Any] = {column: answer[column] for column in request.columns}
    if return_length:
        data["length"] = list(map(len, answer["input_ids"]))
    if request.overflow:
        data["overflow_to_sample_mapping"] = answer["samples"]
    if kind is not None:
        data = tensors.convert(data, kind)
    elif not batched and not request.overflow:
        data.update({column: answer[column][0] for column in request.columns})

    def more(columns: Sequence[str]) -> dict[str, Any]:
        return _ask(engine, texts, pairs, arguments.changed(request, columns=columns, arrays=False))

    return BatchEncoding(data, Rows(more, pairs))


def _is_rectangular(request: Request, count: int) -> bool:
    """Whether all rows are sure to have one length, so that the engine can fill arrays."""
    if request.pad and (request.pad_length is None or request.max_length is not None):
        return True
    return count == 1 and not request.overflow


def _ask(
    engine: Engine, texts: list[Any], pairs: list[Any] | None, request: Request
) -> dict[str, Any]:
    if texts and isinstance(texts[0], PartlyTrusted):
        return _ask_one_by_one(engine, texts, request)
    return engine.encode_batch(texts, pairs, request)


def _ask_one_by_one(engine: Engine, texts: list[PartlyTrusted], request: Request) -> dict[str, Any]:
    """A Request holds the trusted ranges of one text only."""

    def ask(text: PartlyTrusted, **fields: Any) -> dict[str, Any]:
        single = arguments.changed(request, trusted=text.trusted, arrays=False, **fields)
        return engine.encode_batch([str(text)], None, single)

    length = request.pad_length
    if request.pad and length is None and len(texts) > 1:
        length = max(len(ask(text, columns=["input_ids"])["input_ids"][0]) for text in texts)
    answers = [ask(text, pad_length=length) for text in texts]
    joined: dict[str, Any] = {
        column: [row for answer in answers for row in answer[column]] for column in request.columns
    }
    joined["samples"] = [index for index, answer in enumerate(answers) for _ in answer["samples"]]
    return joined


def _batch(text: Any, pair: Any, words: bool) -> tuple[list[Any], list[Any] | None, bool]:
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
        texts = [_words(item, index) for index, item in enumerate(texts)]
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
    if set(map(type, items)) <= {str}:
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


def _words(item: Any, index: int) -> list[Any]:
    if not isinstance(item, _LISTS):
        found = type(item).__name__
        raise TypeError(
            f"text {index}: with is_split_into_words=True a text is a list of words; found {found}"
        )
    return list(item)
