"""The ways in: `AutoTokenizer`, and the patch for tokenizers that other libraries load."""

import os
from functools import partial
from importlib import import_module
from typing import Any

from isotok.importing import import_lock
from isotok.standin.patch import Patch, Undo
from isotok.tokenizers.releases import is_obstructed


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
        load = _original().from_pretrained
        with import_lock:
            from isotok.transformers import hooks

        return hooks.loaded(partial(load, pretrained_model_name_or_path, *inputs, **options), True)

    @staticmethod
    def register(*arguments: Any, **options: Any) -> None:
        """Register a tokenizer class with `transformers`."""
        _original().register(*arguments, **options)


def patch() -> None:
    """From now on, isotok runs the tokenizers that `transformers` loads in this process."""
    _PATCH.on()


def unpatch() -> None:
    """Tokenizers that are loaded from now on are left alone. Earlier ones stay on isotok."""
    _PATCH.off()


def patch_if_asked() -> None:
    """The plugin for vLLM and SGLang."""
    if _is_a_server():
        patch()


def _is_a_server() -> bool:
    return os.environ.get("ISOTOK_PATCH") == "1"


def library() -> Any:
    try:
        return import_module("transformers")
    except ModuleNotFoundError as error:
        raise ImportError("isotok.transformers needs: pip install transformers") from error


def _original() -> Any:
    """From its own module, since a program may put ours in the place of the exported one."""
    return library().models.auto.tokenization_auto.AutoTokenizer


def _apply() -> Undo:
    if is_obstructed():
        return lambda: None
    with import_lock:
        from isotok.transformers import hooks

    return hooks.adopt_new_tokenizers(eager=_is_a_server())  # it would rather wait at its start


# The package itself is lazy. Every tokenizer needs this module.
_PATCH = Patch("transformers.tokenization_utils_base", _apply)
