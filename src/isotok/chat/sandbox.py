"""Jinja's sandbox, set up as `transformers` sets it up, with a budget and optional tracing.

Every loop, call, filter and operator of a template passes through here, and so does its output.
A shortcut gives what Jinja's general path would give, for types whose attributes are known.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache, partial
from types import BuiltinMethodType
from typing import Any, NamedTuple, NoReturn

import jinja2
from jinja2 import meta, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import missing

from isotok.chat import hooks, operations, tracing
from isotok.chat.budget import Budget, TemplateLimitError
from isotok.chat.operations import apply, checked, current
from isotok.chat.tracing import Traced, Trust

# What a template raises on a chat that it was not written for.
RENDERING_ERRORS = jinja2.TemplateError, TypeError, LookupError, AttributeError, ArithmeticError

_JINJAS_OWN = ("_loop_vars", "_block_vars")  # arguments that it adds to a call
_DICT_ATTRIBUTES = frozenset(dir(dict))

# These write little more than they read, and take no text from their arguments into the result.
_QUESTIONS = {"startswith", "endswith", "find", "rfind", "count"}
_CUTS = {"strip", "lstrip", "rstrip", "split", "rsplit", "splitlines"}
_SIMPLE_METHODS: dict[type, set[str]] = {str: _QUESTIONS | _CUTS, Traced: _QUESTIONS}
_SEARCHES = _QUESTIONS | {"split", "rsplit", "partition", "rpartition", "replace"}
# These give a length, or one of their arguments as it is.
_FREE_FILTERS = ("length", "count", "default", "d")


class Rendered(NamedTuple):
    text: str
    generated: list[tuple[int, int]]  # the spans of the `generation` blocks
    own: list[tuple[int, int]]  # if traced, the ranges that the template wrote itself


def run(template: str, variables: Mapping[str, Any], trust: Trust | None) -> Rendered:
    """With `trust`, the text is traced."""
    compiled = _compiled(template, trust is not None)
    state = operations.Run(Budget(variables), trust.control if trust else None)
    token = current.set(state)
    try:
        pieces, check_size = [], state.budget.check_size
        for piece in compiled.generate(tracing.marked(variables, trust) if trust else variables):
            pieces.append(piece)
            state.written += len(piece)
            check_size(state.written)
    except RecursionError:
        raise TemplateLimitError(
            "the chat template was stopped for calling itself too deep"
        ) from None
    finally:
        current.reset(token)
    text, own = tracing.separated(pieces) if trust else ("".join(pieces), [])
    return Rendered(text, state.generated, own)


@lru_cache(maxsize=64)
def constants(template: str) -> str:
    """All the text that stands in a template, with NULs between its parts."""
    tree = _ENVIRONMENT.parse(template)
    parts = [node.data for node in tree.find_all(nodes.TemplateData)]
    parts += [node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)]
    return "\0".join(parts)


@lru_cache(maxsize=64)
def cues(template: str) -> list[str]:
    """The tags and switches, such as `</think>`, that a template looks for. Longest first."""
    tree = _ENVIRONMENT.parse(template)
    sought: list[nodes.Node] = []
    for test in tree.find_all(nodes.Compare):
        sought += [test.expr] if test.ops[0].op in ("in", "notin") else []
    for call in tree.find_all(nodes.Call):
        sought += call.args[:1] if getattr(call.node, "attr", "") in _SEARCHES else []
    for applied in tree.find_all(nodes.Filter):
        sought += applied.args[:1] if applied.name == "replace" else []
    names = {node.name for node in sought if isinstance(node, nodes.Name)}
    assignments = tree.find_all(nodes.Assign)
    sought += [each.node for each in assignments if getattr(each.target, "name", "") in names]
    texts = {str(node.value) for node in sought if isinstance(node, nodes.Const)}
    found = (text for text in texts if len(text) > 2 and re.search(r"[^\w\s]", text))
    return sorted(found, key=lambda text: (-len(text), text))


@lru_cache(maxsize=64)
def variables_read(template: str) -> frozenset[str]:
    names = meta.find_undeclared_variables(_ENVIRONMENT.parse(template))
    return frozenset(names)


@lru_cache(maxsize=64)
def has_generation_block(template: str) -> bool:
    calls = _ENVIRONMENT.parse(template).find_all(nodes.ExtensionAttribute)
    return any(call.identifier == _Generation.identifier for call in calls)


@lru_cache(maxsize=64)
def _compiled(template: str, traced: bool) -> jinja2.Template:
    rewriter = hooks.TracingHooks() if traced else hooks.BudgetHooks()
    tree = rewriter.visit(_ENVIRONMENT.parse(template))
    return _ENVIRONMENT.from_string(tree.set_environment(_ENVIRONMENT))


class _Generation(Extension):
    """`{% generation %}` surrounds what the assistant wrote."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_record"), [], [], body).set_lineno(line)

    def _record(self, caller: Callable[[], str]) -> str:
        text, state = caller(), current.get()
        state.generated.append((state.written, state.written + len(text)))
        return text


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(operations.ARITHMETIC)
    concat = staticmethod(operations.concat)

    def getattr(self, obj: Any, attribute: str) -> Any:
        kind = type(obj)
        if kind is dict and attribute not in _DICT_ATTRIBUTES:
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        if attribute in _SAFE_ATTRIBUTES.get(kind, ()):
            return getattr(obj, attribute)
        if kind is _Namespace and not attribute.startswith("_"):
            value = getattr(obj, attribute, missing)
            return self.undefined(obj=obj, name=attribute) if value is missing else value
        return super().getattr(obj, attribute)

    def call_filter(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """`map` takes the name of a filter as a string, which could spell one of the hooks."""
        if str(name).startswith("<"):
            raise jinja2.exceptions.SecurityError(f"there is no filter named {name!r}")
        return super().call_filter(name, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return operations.arithmetic(operator, left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if type(function) is BuiltinMethodType:
            for name in _JINJAS_OWN:
                kwargs.pop(name, None)
            if function.__name__ in _SIMPLE_METHODS.get(type(function.__self__), ()):
                return checked(function(*args, **kwargs))
        return self._call_any(context, function, args, kwargs)

    def _call_any(
        self, context: Context, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        checked_call = super().call
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps `str.format`
        subject, name = getattr(method, "__self__", None), getattr(method, "__name__", "")
        if not isinstance(subject, str):
            budget = current.get().budget
            budget.check_operation(str(name), args)
            budget.check_time()
            return checked_call(context, function, *args, **kwargs)

        def on_text(text: str, /, *args: Any, **kwargs: Any) -> Any:
            bound = self.getattr(tracing.untraced(text), name)
            return checked_call(context, bound, *args, **kwargs)

        named = {key: value for key, value in kwargs.items() if key not in _JINJAS_OWN}
        return apply(name, on_text, subject, *args, **named)


def _safe_attributes(sample: Any) -> frozenset[str]:
    """Those that Jinja's sandbox hands out as they are. It wraps the two that format."""
    is_safe = ImmutableSandboxedEnvironment().is_safe_attribute
    safe = frozenset(name for name in dir(sample) if is_safe(sample, name, None))
    return safe - {"format", "format_map"}


_SAMPLES: list[Any] = ["", Traced(), {}, LoopContext((), jinja2.Undefined)]
_SAFE_ATTRIBUTES = {type(sample): _safe_attributes(sample) for sample in _SAMPLES}


def _watched(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @jinja2.pass_context
    def watched(context: Context, /, *args: Any, **kwargs: Any) -> Any:
        if name == "trim" and len(args) == 1 and type(args[0]) is str and not kwargs:
            return checked(args[0].strip())
        return apply(name, partial(context.call, function), *args, **kwargs)

    return watched


def _hook(function: Callable[[Any], Any]) -> Callable[..., Any]:
    """A filter that takes the context is never run at compile time."""
    return jinja2.pass_context(lambda _context, value: function(value))


@jinja2.pass_context
def _tick(_context: Context, value: Any) -> Any:
    current.get().budget.check_time()
    return value


def _tojson(
    value: Any,
    ensure_ascii: bool = False,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter would escape HTML and sort the keys."""
    current.get().budget.check_operation("indent", [indent])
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
    sandbox.filters = {
        name: function if name in _FREE_FILTERS else _watched(name, function)
        for name, function in filters.items()
    }
    sandbox.filters |= {
        hooks.TICK: _tick,
        hooks.SUM: _hook(operations.total),
        hooks.CONCAT: _hook(operations.concat),
        hooks.OWN: _hook(lru_cache(maxsize=4096)(tracing.own)),  # of constants alone
        hooks.PRINTED: _hook(tracing.printed),
    }
    sandbox.globals.update(
        raise_exception=_raise_exception,
        strftime_now=lambda format: datetime.now().strftime(format),
        namespace=_Namespace,
    )
    return sandbox


_ENVIRONMENT = _environment()
