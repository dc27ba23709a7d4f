"""Prove that another implementation gives the same ids, or show exactly where it does not."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from isotok.importing import import_lock
from isotok.tokenizer import Tokenizer

__all__ = ["assert_parity"]


def assert_parity(
    model: str | os.PathLike[str] | Tokenizer,
    encode: Callable[[str], Iterable[int] | Mapping[str, Any]],
    *,
    corpus: Iterable[str] = (),
) -> None:
    """Fail with the report of `isotok verify` unless `encode(text)` gives the model's ids.

    `model` is a hub name, a folder, a file or a Tokenizer. The ids include special tokens.
    `encode` may also give a mapping with "ids", and "offsets" or "decoded" to be compared too.
    `corpus` has further texts to try.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    with import_lock:
        from isotok.parity.cases import derive
        from isotok.parity.ports import Function
        from isotok.parity.subject import Subject
        from isotok.parity.verification import verify

    if not callable(encode):
        raise TypeError(f"encode is {encode!r}; it must be a function from a text to its ids")
    if isinstance(corpus, str):
        raise TypeError("corpus holds many texts; put this one in a list")
    if not isinstance(model, Tokenizer):
        model = (Tokenizer.from_file if os.path.isfile(model) else Tokenizer.from_pretrained)(model)
    subject = Subject(model)
    report = verify(subject, derive(subject, corpus), Function(encode, "the port"))
    if not report.agrees:
        raise AssertionError(str(report))
