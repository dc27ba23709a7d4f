"""Which calls of `EmbeddingInputs` an export answers alike. It refuses the others.

An export holds one tokenizer and one limit, and puts a prompt before the text.
"""

from isotok.embedding import EmbeddingInputs, module_for, usual_module
from isotok.embedding.modules.base import Module
from isotok.embedding.modules.chat import Chat
from isotok.embedding.modules.static import Static
from isotok.embedding.modules.transformer import Transformer

# The arguments of the tokenizer's call that change a row, with the values that an export applies.
_AS_EXPORTED = {
    "add_special_tokens": (True,),
    "padding": (True, "longest"),
    "pad_to_multiple_of": (None, 1),
    "truncation": (True, False, "longest_first", "do_not_truncate"),
}


def refusals(inputs: EmbeddingInputs) -> dict[str | None, str]:
    """The reason for each refused prompt name. None stands for a call that names no prompt."""
    found = {}
    for name in (None, *inputs.prompts):
        try:
            reason = _lost(module_for(inputs, name), usual_module(inputs))
        except ValueError:
            reason = "this model has no default route"
        if reason:
            found[name] = reason
    return found


def _lost(module: Module, usual: Module) -> str | None:
    if isinstance(module, Chat):
        return "this model's texts go through its chat template"
    if not isinstance(module, Transformer | Static):
        return "this model embeds words, which it cuts and pads in its own way"
    if module.tokenizer is not usual.tokenizer:
        return "this model has a route of its own for that task"
    if isinstance(module, Transformer):
        if module.expansion:
            return f"this model fills queries up to {module.expansion.length} ids"
        sides = {"padding_side": (None, module.tokenizer.padding_side)}
        for key, values in (_AS_EXPORTED | sides).items():
            if (value := module.options.get(key, values[0])) not in values:
                return f"this model calls its tokenizer with {key}={value!r}"
    if module.max_length != usual.max_length:
        return f"this model has a limit of its own for that task, {module.max_length} ids"
    return None
