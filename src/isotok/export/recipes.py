"""Each kind of call, resolved, as src/kernel/api/recipe.hpp reads it.

The rules are those of the input modules; this only asks them, and writes down what they say.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from isotok.compile.tables import NO_ID, Table
from isotok.embedding.batch import Samples
from isotok.embedding.modules.base import Module
from isotok.embedding.modules.chat import Chat
from isotok.embedding.modules.static import Static
from isotok.embedding.modules.transformer import Expansion, Transformer
from isotok.importing import import_lock
from isotok.request import LITERAL, Request
from isotok.runtime import Runtime
from isotok.tokenizer import Tokenizer, runtime_of

NO_LIMIT = 2**32  # and all above
_STRATEGIES = ("longest_first", "only_first", "only_second")
_NO_EXPANSION = Expansion(length=0, token_id=0, attend=False, is_fixed=False)


class Inexpressible(ValueError):
    """Python makes this input, but no recipe does."""


@dataclass(frozen=True)
class Recipe:
    runtime: Runtime
    request: Request
    frame: Sequence[str] = ("", "")  # before the input, between a pair that it joins, and after
    trusts_frame: bool = False
    ending: Sequence[int] = ()
    expansion: Expansion = _NO_EXPANSION
    widths: Sequence[int] = ()
    limits: dict[str, int | None] = field(default_factory=dict)

    @property
    def leaves_no_room(self) -> bool:
        taken = self.limits.get("template_length") if self.request.add_special_tokens else 0
        return (self.request.max_length or NO_LIMIT) <= (taken or 0)

    def table(self, number_of: Callable[[Runtime], int]) -> Table:
        before, *between, after = self.frame
        limits = {"least_limit": 0, "template_length": 0, "pads_to_limit": False} | self.limits
        return {
            "tokenizer": number_of(self.runtime),
            "request": _request_table(self.request),
            "before": before,
            "between": "".join(between),
            "after": after,
            "joins_pairs": bool(between),
            "trusts_frame": self.trusts_frame,
            "ending": np.array(self.ending, np.uint32),
            "fill_length": self.expansion.length,
            "fill_id": self.expansion.token_id,
            "fill_is_attended": self.expansion.attend,
            "widths": np.array(self.widths, np.uint32),
            **stated(limits),
        }


def stated(numbers: dict[str, int | None]) -> Table:
    return {name: int(n) for name, n in numbers.items() if n is not None and 0 <= n < NO_LIMIT}


def of_tokenizer(tok: Tokenizer, literal: bool) -> Recipe:
    """It cuts nothing. If there is no token to pad with, the caller names one."""
    runtime = runtime_of(tok)
    _, pad_id = runtime.role("pad_token")
    request = Request(
        specials=runtime.specials(literal),
        truncate_left=tok.truncation_side == "left",
        pad_left=tok.padding_side == "left",
        pad_id=NO_ID if pad_id is None else pad_id,
    )
    return Recipe(runtime, request)


def of_module(module: Module, call: Samples) -> Recipe:
    """`call` has the prompt and the other arguments, and a sample that is a text or a pair."""
    if call.strip:
        raise Inexpressible("it was saved with strip=True")
    if isinstance(module, Static):
        recipe = of_tokenizer(module.tokenizer, call.literal)
        request = recipe.request.changed(max_length=module.max_length, pad_left=False, pad_id=0)
        return replace(recipe, request=request, frame=(call.prompt, ""))
    if not isinstance(module, Transformer):
        raise Inexpressible("it embeds words, which it cuts and pads in its own way")
    recipe = _of_transformer(module, call)
    return _of_chat(recipe, module, call) if isinstance(module, Chat) else recipe


def _of_transformer(module: Transformer, call: Samples) -> Recipe:
    tok, expansion = module.tokenizer, module.expansion
    pads_to_limit = module.options.get("padding") == "max_length"
    if tok.pad_token_id is None:
        module = replace(module, options={**module.options, "padding": False})
    request = module.request(call)
    if not request.pad:
        unpadded = of_tokenizer(tok, call.literal).request
        request = request.changed(pad_left=unpadded.pad_left, pad_id=unpadded.pad_id)
    if expansion and request.pad_left and not expansion.is_fixed:
        raise Inexpressible("it pads its queries on the left and fills them up on the right")
    limits = {
        "least_limit": module.with_limit(0).max_length,
        "fixed_limit": module.with_limit(NO_LIMIT).max_length,
        "template_length": tok.num_special_tokens_to_add(bool(call.seconds)),
        "pads_to_limit": pads_to_limit,
    }
    return Recipe(
        runtime_of(tok),
        request,
        frame=(call.prompt, ""),
        expansion=expansion if expansion and "attention_mask" in request.columns else _NO_EXPANSION,
        widths=module.widths,
        limits=limits,
    )


def _of_chat(recipe: Recipe, module: Chat, call: Samples) -> Recipe:
    try:
        with import_lock:
            from isotok.export import chat_frames
    except ImportError:
        raise Inexpressible("its chat template needs Jinja, which is not installed") from None

    frame = chat_frames.frame_of(module, call)
    if frame is None:
        raise Inexpressible("its chat template does more than put fixed text around the input")
    request = recipe.request.changed(add_special_tokens=False, strategy="longest_first")
    ending = module.suffix(call, bool(call.seconds)) if module.restores_suffix else []
    recipe = replace(recipe, request=request, frame=frame, ending=ending)
    if not (call.literal or recipe.runtime.settings["sanitize_control_tokens"]):
        return recipe
    runtime = chat_frames.literal_runtime(module, call)
    if runtime is None:
        raise Inexpressible("what its chat template takes for literal depends on the text")
    request = request.changed(specials=LITERAL)
    return replace(recipe, runtime=runtime, request=request, trusts_frame=True)


def _request_table(request: Request) -> Table:
    fields = {name: value for name, value in vars(request).items() if isinstance(value, int)}
    return stated({**fields, "strategy": _STRATEGIES.index(request.strategy)})
