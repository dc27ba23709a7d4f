"""The fixed text that a model's chat template puts around an input, if that is all it does."""

import re
from collections.abc import Sequence
from dataclasses import replace

from jinja2 import TemplateError

from isotok.chat import sandbox
from isotok.chat.literal import control_tokens
from isotok.embedding.batch import Samples
from isotok.embedding.modules.chat import Chat
from isotok.runtime import Runtime
from isotok.tokenizer import runtime_of

_MARKS = ("\U0010fff0", "\U0010fff1")  # for private use, so that no template has them
# What a filter would trim, escape, wrap or put in another case.
_AWKWARD = ["", " ", "7", "\n\t Two  wORDS, <&> \"'\\ % {é} 🌊\r\n\n"]
_LONG = 20_000  # past any length that a filter takes by default
_LONGEST = 2_000_000


def frame_of(module: Chat, call: Samples) -> list[str] | None:
    """The pieces before, between and after the texts, unless they depend on those or the date."""
    template = _template(module)
    if "strftime_now" in template:
        return None
    marks = _MARKS[: 2 if call.seconds else 1]
    try:
        [marked] = _rendered(module, call, [marks])
    except TemplateError as error:
        raise ValueError(f"this model's chat template refuses the input: {error}") from None
    if tuple(re.findall("|".join(_MARKS), marked)) != marks:
        return None
    frame = re.split("|".join(_MARKS), marked)
    inputs = _pairs(template) if call.seconds else [(text,) for text in _trials(template)]
    expected = [frame[0] + "".join(map(str.__add__, texts, frame[1:])) for texts in inputs]
    try:
        return frame if _rendered(module, call, inputs) == expected else None
    except (TemplateError, ValueError, TypeError, LookupError):  # it takes only some texts
        return None


def literal_runtime(module: Chat, call: Samples) -> Runtime | None:
    """What encodes each such chat literally, if only the frame is trusted and all of it is."""
    runtime = runtime_of(module.tokenizer)
    control = control_tokens(runtime, _template(module))
    if control.pattern.search(f"{call.prompt}\0{list(module.variables.values())}"):
        return None
    if control.unflagged and not control.need_flags(runtime.engine, []):
        return None
    return control.flagged(runtime)


def _template(module: Chat) -> str:
    variables = module.variables
    return module.tokenizer.get_chat_template(
        variables.get("chat_template"), variables.get("tools")
    )


def _trials(template: str) -> list[str]:
    """A template can only look for the strings and the lengths that it spells out."""
    strings = list(dict.fromkeys(sandbox.constants(template).split("\0")))
    cues = sandbox.cues(template)
    lengths = [int(number) + 1 for number in re.findall(r"\b\d{1,7}\b", template)]
    long = "a b " * (min(max([_LONG, *lengths]), _LONGEST) // 2)
    around = [f"{first} a {last}" for first in cues for last in cues]
    return [*_AWKWARD, *strings, *around, " ".join(strings), long]


def _pairs(template: str) -> list[tuple[str, ...]]:
    return [pair for text in _trials(template) for pair in ((text, "a"), ("a", text))]


def _rendered(module: Chat, call: Samples, inputs: Sequence[tuple[str, ...]]) -> list[str]:
    seconds: list[str | None] | None = [texts[1] for texts in inputs] if call.seconds else None
    return module.rendered(replace(call, texts=[texts[0] for texts in inputs], seconds=seconds))
