"""The ways in: `AutoTokenizer`, and the patch for tokenizers that other libraries load."""

import os
from functools import cache, wraps
from typing import Any

from isotok.errors import warn
from isotok.transformers import marks, releases

_is_patched = False


class AutoTokenizer:
    """Takes the place of `transformers.AutoTokenizer`."""

    def __init__(self, *_: object, **__: object) -> None:
        raise OSError("use AutoTokenizer.from_pretrained(name_or_folder)")  # as the original does

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: str | os.PathLike[str], *inputs: Any, **options: Any
    ) -> Any:
        """The very tokenizer that `transformers` gives for these arguments, run by isotok.

        Its attribute `engine` is "native", or after a warning that says why, "transformers".
        """
        marks.prepare()
        tok = _original().from_pretrained(pretrained_model_name_or_path, *inputs, **options)
        return marks.take_over(tok)

    @staticmethod
    def register(*arguments: Any, **options: Any) -> None:
        """Register a tokenizer class with `transformers`."""
        _original().register(*arguments, **options)


def patch() -> None:
    """From now on, isotok runs the tokenizers that `transformers` loads in this process."""
    global _is_patched
    if reason := marks.prepare():
        warn(f"transformers is not patched: {reason}")
        return
    _wrap_loaders()
    _is_patched = True


def unpatch() -> None:
    """Tokenizers that are loaded from now on are left alone. Earlier ones stay as they are."""
    global _is_patched
    _is_patched = False


def patch_if_asked() -> None:
    """The plugin for vLLM and SGLang."""
    if os.environ.get("ISOTOK_PATCH") == "1":
        patch()


def _original() -> Any:
    """From its own module, since a program may put ours in the place of the exported one."""
    return releases.library().models.auto.tokenization_auto.AutoTokenizer


@cache
def _wrap_loaders() -> None:
    """For good: to take a wrapper off again would also drop those that others have put over it."""
    base, backed = releases.library().PreTrainedTokenizerBase, releases.library().TokenizersBackend
    load, construct = base.from_pretrained.__func__, backed.__init__

    @wraps(load)
    def from_pretrained(cls: type, /, *arguments: Any, **options: Any) -> Any:
        tok = load(cls, *arguments, **options)
        return marks.take_over(tok) if _is_patched else tok

    @wraps(construct)
    def __init__(self: Any, /, *arguments: Any, **options: Any) -> None:
        construct(self, *arguments, **options)
        if _is_patched:
            marks.mark(self)  # a subclass has yet to finish the pipeline, so no engine starts here

    base.from_pretrained, backed.__init__ = classmethod(from_pretrained), __init__
