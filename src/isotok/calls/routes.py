"""Ways past the Python code of `Tokenizer`'s methods, which takes as long as a short text does.

A method's *inputs* are the texts or ids that come first. The other arguments are its
options. A *router* gets the runtime and the arguments of one call, and may answer with a route: a
function, and up to two arguments that it takes after the inputs. The kernel then keeps that route
for all calls that have the same options, as many inputs, and a first input of the same type, whose
first item, if it is a list, has the same type too. So a router must look at no more than that.

A route gives what the method would. Where a router gives none or raises, the method runs.
"""

from __future__ import annotations

from functools import WRAPPER_ASSIGNMENTS, partial, update_wrapper

from isotok.calls import encode
from isotok.calls.batch_encoding import BatchEncoding
from isotok.calls.options import is_lasting, plan_for
from isotok.request import SKIP_SPECIAL

try:
    from isotok import _kernel
except ImportError:
    _kernel = None  # type: ignore[assignment]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias, TypeVar

    from isotok.calls.plan import Plan
    from isotok.runtime import Runtime

    Route: TypeAlias = tuple[Any, ...] | None
    _Method = TypeVar("_Method", bound=Callable[..., Any])

# With these, a routed method can be inspected as the function that it stands for.
_INSIDES = (
    "__annotations__",
    "__code__",
    "__defaults__",
    "__kwdefaults__",
    "__globals__",
    "__closure__",
)


def routed(router: Callable[..., Route], inputs: int) -> Callable[[_Method], _Method]:
    """For a method of a class whose instances hold `new_routes` as `_routes`."""

    def decorate(method: _Method) -> _Method:
        if _kernel is None:
            return method
        wrapper = _kernel.routed_method(method, router, inputs)
        return update_wrapper(wrapper, method, WRAPPER_ASSIGNMENTS + _INSIDES)  # type: ignore[return-value]

    return decorate


def new_routes(runtime: Runtime) -> object:
    return _kernel and _kernel.Routes(runtime)


def for_call(runtime: Runtime, text: Any, *pair: Any, **options: Any) -> Route:
    plan = _lasting_plan(runtime, options)
    if plan is None or len(pair) > 1:
        return None
    if pair:
        return (partial(encode.encode, runtime, plan),)
    if type(text) is str and plan.single:
        return _result_of_one, plan
    return partial(encode.encode, runtime, plan), None


def for_encode(
    runtime: Runtime,
    text: Any,
    text_pair: Any = None,
    add_special_tokens: bool = True,
    **options: Any,
) -> Route:
    if text_pair is not None:
        return None
    plan = _plan_of_one(runtime, text, {"add_special_tokens": add_special_tokens, **options})
    if plan is None:
        return None
    request = plan.request
    if options.keys() <= {"literal"}:
        return runtime.engine.encode, request.add_special_tokens, request.specials
    return (first,) if (first := plan.first("input_ids")) else None


def for_tokenize(runtime: Runtime, text: Any, *, add_special_tokens: bool = False) -> Route:
    plan = _plan_of_one(runtime, text, {"add_special_tokens": add_special_tokens})
    return (plan.first("tokens"),) if plan else None


def for_decode(
    runtime: Runtime,
    token_ids: Any,
    skip_special_tokens: bool = False,
    clean_up_tokenization_spaces: bool | None = None,
) -> Route:
    is_flat = type(token_ids) is list and token_ids and type(token_ids[0]) is int
    if not is_flat or runtime.settings["refuses_unknown_ids"]:
        return None
    skip = SKIP_SPECIAL if skip_special_tokens else 0
    return runtime.engine.decode, skip | runtime.clean_up(clean_up_tokenization_spaces)


def _result_of_one(text: str, plan: Plan) -> BatchEncoding:
    return BatchEncoding(plan.single(text), (plan, (text,), None, None))  # type: ignore[misc]


def _plan_of_one(runtime: Runtime, text: Any, options: dict[str, Any]) -> Plan | None:
    plan = _lasting_plan(runtime, options) if type(text) is str else None
    return plan if plan and plan.single else None


def _lasting_plan(runtime: Runtime, options: dict[str, Any]) -> Plan | None:
    return plan_for(runtime, options) if is_lasting(runtime, options) else None
