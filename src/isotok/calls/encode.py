"""Run `tok(...)`: tell the shapes of input apart, ask the engine, and shape its answer."""

from __future__ import annotations

from isotok.calls import arguments, infilling
from isotok.calls.batch_encoding import BatchEncoding
from isotok.calls.plan import plan_for
from isotok.calls.rows import Columns
from isotok.errors import refuse_table
from isotok.request import LITERAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from isotok.calls.plan import Plan
    from isotok.request import Trusted
    from isotok.runtime import Runtime

_LISTS = (list, tuple)


def call(runtime: Runtime, text: Any, text_pair: Any, given: Mapping[str, Any]) -> BatchEncoding:
    """`given` has any of the other arguments of `tok(...)`."""
    options = {**given, **(given.get("tokenizer_kwargs") or {})}
    options.pop("tokenizer_kwargs", None)
    text, text_pair = options.pop("text", text), options.pop("text_pair", text_pair)
    targets = options.pop("text_target", None), options.pop("text_pair_target", None)
    max_target_length = options.pop("max_target_length", None)
    plan = plan_for(runtime, options)
    if targets[0] is None:
        return encode(runtime, plan, text, text_pair)
    variant = runtime.variant("target")
    for_targets = plan.changed(
        variant.engine, arguments.for_target(plan.request, max_target_length)
    )
    labels = encode(variant, for_targets, *targets)
    if text is None:
        return labels
    inputs = encode(runtime, plan, text, text_pair)
    inputs["labels"] = labels["input_ids"]
    return inputs


def encode(
    runtime: Runtime, plan: Plan, text: Any, text_pair: Any, trusted: Trusted | None = None
) -> BatchEncoding:
    request = plan.request
    if infilling.applies(runtime, text, text_pair, request.specials == LITERAL):
        runtime, text, text_pair = infilling.rearranged(runtime, text, request.add_special_tokens)
        if text_pair:  # the markers are put in either way
            plan = plan.changed(runtime.engine, request.changed(add_special_tokens=True))
    texts, pairs, batched = shaped(text, text_pair, request.split_into_words)
    answer = plan.answer(texts, pairs, trusted)
    call = plan, texts, pairs, trusted
    words = Columns(call, word_ids=answer["word_ids"]) if request.split_into_words else None
    return BatchEncoding(plan.data(answer, batched), call, words)


def tokenize(runtime: Runtime, text: Any, pair: Any, options: Mapping[str, Any]) -> list[str]:
    if any(map(options.get, ("truncation", "max_length", "padding"))):
        raise ValueError("tokenize neither truncates nor pads; use tok(text, ...).tokens()")
    if infilling.applies(runtime, text, pair, options.get("literal", False)):
        runtime, text, pair = infilling.rearranged(runtime, text, framed=False)
    return call(runtime, text, pair, options).tokens()


def many_texts(texts: Any) -> Any:
    """A list, unless `texts` is an Arrow array, which the engines read in place."""
    if type(texts) is list:
        return texts
    refuse_table(texts)
    return texts if type(texts).__module__.startswith("pyarrow") else list(texts)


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
