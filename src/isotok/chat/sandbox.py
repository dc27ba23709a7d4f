"""Jinja's sandbox, set up as `transformers` sets it up, with a budget and optional tracing.

Every loop, call, filter and operator of a template passes through here, and so does its output.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from isotok.chat import tracing
from isotok.chat.budget import Budget, TemplateLimitError


@dataclass
class _Run:
    budget: Budget
    control: re.Pattern[str] | None  # set when tracing
    written: int = 0
    generated: list[tuple[int, int]] = field(default_factory=list)


_run: ContextVar[_Run] = ContextVar("run")
_JINJAS_OWN = ("_loop_vars", "_block_vars")  # arguments that it adds to a call


def run(
    template: str, variables: Mapping[str, Any], control: re.Pattern[str] | None
) -> tuple[str, list[tuple[int, int]]]:
    """The text, traced if `control` is given, and the spans of its `generation` blocks."""
    compiled = _compiled(template, traced=control is not None)
    state = _Run(Budget(variables), control)
    token = _run.set(state)
    try:
        pieces = []
        for piece in compiled.generate(variables):
            pieces.append(piece)
            state.written += len(piece)
            state.budget.check_size(state.written)
    except RecursionError:
        raise TemplateLimitError(
            "the chat template was stopped for calling itself too deep"
        ) from None
    finally:
        _run.reset(token)
    return tracing.joined(pieces), state.generated


@lru_cache(maxsize=64)
def constants(template: str) -> str:
    """All the text that stands in a template, with NULs between its parts."""
    tree = _ENVIRONMENT.parse(template)
    parts = [node.data for node in tree.find_all(nodes.TemplateData)]
    parts += [node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)]
    return "\0".join(parts)


@lru_cache(maxsize=64)
def _compiled(template: str, traced: bool) -> jinja2.Template:
    tree = _Hooks(traced).visit(_ENVIRONMENT.parse(template))
    return _ENVIRONMENT.from_string(tree.set_environment(_ENVIRONMENT))


class _Hooks(NodeTransformer):
    """Send what the sandbox does not see through filters that a template has no way to name."""

    def __init__(self, traced: bool) -> None:
        self.traced = traced

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = _through("<timed>", node.iter)
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return _through("<concat>", nodes.List(self._printed(node.nodes)))

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        self.generic_visit(node)
        node.nodes = self._printed(node.nodes)
        return node

    def _printed(self, parts: list[nodes.Expr]) -> list[nodes.Expr]:
        return [_through("<printed>", part) for part in parts] if self.traced else parts

    def visit_Const(self, node: nodes.Const) -> nodes.Node:
        return _through("<own>", node) if self.traced and isinstance(node.value, str) else node

    def visit_TemplateData(self, node: nodes.TemplateData) -> nodes.Node:
        return _through("<own>", nodes.Const(node.data)) if self.traced else node


def _through(name: str, node: nodes.Node) -> nodes.Expr:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno or 1)


class _Generation(Extension):
    """`{% generation %}` surrounds what the assistant wrote."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_record"), [], [], body).set_lineno(line)

    def _record(self, caller: Callable[[], str]) -> str:
        text, state = caller(), _run.get()
        state.generated.append((state.written, state.written + len(text)))
        return text


def _apply(name: str, operation: Callable[..., Any], /, *operands: Any, **named: Any) -> Any:
    """Run an operation that has no side effects, within the budget and keeping the marks."""
    state = _run.get()
    values = [*operands, *named.values()]
    if name == "join":  # it may be run twice, and a generator reads only once
        values = [list(each) if isinstance(each, Iterator) else each for each in values]

    def call(*given: Any) -> Any:
        count = len(operands)
        return operation(*given[:count], **dict(zip(named, given[count:], strict=True)))

    state.budget.check_operation(name, values)
    result = (
        call(*values) if state.control is None else tracing.followed(call, values, state.control)
    )
    state.budget.check_result(result)
    return result


def _concat(pieces: Iterable[Any]) -> str:
    texts = list(map(str, pieces))
    _run.get().budget.check_size(sum(map(len, texts)))
    return tracing.joined(texts)


def _timed(items: Iterable[Any]) -> Iterator[Any]:
    budget = _run.get().budget
    for item in items:
        budget.check_time()
        yield item


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["+", "*", "**", "%"])
    concat = staticmethod(_concat)

    def call_filter(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """`map` takes the name of a filter as a string, which could spell one of the hooks."""
        if str(name).startswith("<"):
            raise jinja2.exceptions.SecurityError(f"there is no filter named {name!r}")
        return super().call_filter(name, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "+" and {type(left), type(right)} <= {str, tracing.Traced}:
            return _concat((left, right))
        return _apply(operator, self.binop_table[operator], left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        checked_call = super().call
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps `str.format`
        subject, name = getattr(method, "__self__", None), getattr(method, "__name__", "")
        if not isinstance(subject, str):
            budget = _run.get().budget
            budget.check_operation(str(name), args)
            budget.check_time()
            return checked_call(context, function, *args, **kwargs)

        def on_text(text: str, /, *args: Any, **kwargs: Any) -> Any:
            bound = self.getattr(tracing.untraced(text), name)
            return checked_call(context, bound, *args, **kwargs)

        named = {key: value for key, value in kwargs.items() if key not in _JINJAS_OWN}
        return _apply(name, on_text, subject, *args, **named)


def _watched(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @jinja2.pass_context
    def watched(context: Context, /, *args: Any, **kwargs: Any) -> Any:
        return _apply(name, lambda *a, **k: context.call(function, *a, **k), *args, **kwargs)

    return watched


def _hook(function: Callable[[Any], Any]) -> Callable[..., Any]:
    """A filter that takes the context is never run at compile time."""
    return jinja2.pass_context(lambda _context, value: function(value))


def _tojson(
    value: Any,
    ensure_ascii: bool = False,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter would escape HTML and sort the keys."""
    _run.get().budget.check_operation("indent", [indent])
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def _raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


class _Namespace(jinja2.utils.Namespace):
    """A template may not plant attributes that Python itself would look up, such as `__html__`."""

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        for name, value in dict(*args, **kwargs).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if str(name).startswith("_"):
            raise jinja2.exceptions.SecurityError(f"a namespace may not have the attribute {name}")
        super().__setitem__(name, value)


def _environment() -> _Sandbox:
    sandbox = _Sandbox(trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols])
    filters: dict[str, Any] = {**sandbox.filters, "tojson": _tojson}
    sandbox.filters = {name: _watched(name, function) for name, function in filters.items()}
    hooks = {"timed": _timed, "concat": _concat, "own": tracing.own, "printed": tracing.printed}
    sandbox.filters.update({f"<{name}>": _hook(hook) for name, hook in hooks.items()})
    sandbox.globals.update(
        raise_exception=_raise_exception,
        strftime_now=lambda format: datetime.now().strftime(format),
        namespace=_Namespace,
    )
    return sandbox


_ENVIRONMENT = _environment()
