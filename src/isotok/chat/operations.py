"""A template's operations, within the budget of the rendering and keeping the marks of tracing.

`apply` can run any operation. The others are shortcuts for what templates do with each message.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any

from isotok.chat import tracing
from isotok.chat.budget import Budget
from isotok.chat.tracing import Traced


@dataclass(slots=True)
class Run:
    """The state of one rendering."""

    budget: Budget
    control: re.Pattern[str] | None  # set when tracing
    written: int = 0
    generated: list[tuple[int, int]] = field(default_factory=list)


current: ContextVar[Run] = ContextVar("run")

ARITHMETIC = {"+": operator.add, "*": operator.mul, "**": operator.pow, "%": operator.mod}


def apply(name: str, operation: Callable[..., Any], /, *operands: Any, **named: Any) -> Any:
    """Run an operation that has no side effects."""
    run = current.get()
    values = [*operands, *named.values()]
    if name == "join":  # it may be run twice, and a generator reads only once
        values = [list(each) if isinstance(each, Iterator) else each for each in values]

    def with_names(*given: Any) -> Any:
        count = len(operands)
        return operation(*given[:count], **dict(zip(named, given[count:], strict=True)))

    call = with_names if named else operation
    run.budget.check_operation(name, values)
    result = call(*values) if run.control is None else tracing.followed(call, values, run.control)
    run.budget.check_result(result)
    return result


def checked(result: Any) -> Any:
    """For the result of an operation that writes little more than it reads, and needs no marks."""
    current.get().budget.check_result(result)
    return result


def arithmetic(symbol: str, left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int and symbol in ("+", "%"):
        return checked(ARITHMETIC[symbol](left, right))
    if symbol == "+" and {type(left), type(right)} <= {str, Traced}:
        return concat((left, right))
    return apply(symbol, ARITHMETIC[symbol], left, right)


def total(terms: Sequence[Any]) -> Any:
    """`terms[0] + terms[1] + ...`"""
    size, has_marks = 0, False
    for term in terms:
        if type(term) is Traced:
            has_marks = True
        elif type(term) is not str:
            return reduce(partial(arithmetic, "+"), terms)
        size += len(term)
    current.get().budget.check_size(size)
    return tracing.joined(terms) if has_marks else "".join(terms)


def concat(pieces: Iterable[Any]) -> str:
    run, texts = current.get(), list(map(str, pieces))
    run.budget.check_size(sum(map(len, texts)))
    return tracing.joined(texts) if Traced in map(type, texts) else "".join(texts)
