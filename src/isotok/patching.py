"""The three stand-ins as one."""

import sys
from importlib import import_module
from typing import Any

from isotok.importing import import_lock
from isotok.tokenizer import Tokenizer

# Each library, with the module and the name of its class of tokenizers.
_LIBRARIES = {
    "tokenizers": ("tokenizers", "Tokenizer"),
    "transformers": ("transformers.tokenization_utils_base", "PreTrainedTokenizerBase"),
    "tiktoken": ("tiktoken.core", "Encoding"),
}


def patch() -> None:
    """From now on, isotok runs each tokenizer of `transformers`, `tokenizers` and `tiktoken`.

    It imports none of them. Each is patched when the program imports it.
    """
    for library in _LIBRARIES:
        _stand_in(library).patch()


def unpatch() -> None:
    """Put back what `patch` has replaced. Earlier tokenizers stay on isotok."""
    for library in reversed(_LIBRARIES):
        _stand_in(library).unpatch()


def engine_of(tokenizer: Any) -> str:
    """It is "native" if isotok's kernel runs `tokenizer`, and otherwise the name of what does.

    It compiles the tables if it has to.
    """
    if isinstance(tokenizer, Tokenizer):
        return tokenizer.engine
    if _is_a(tokenizer, "tokenizers.implementations", "BaseTokenizer"):
        tokenizer = vars(tokenizer)["_tokenizer"]
    for library, (module, name) in _LIBRARIES.items():
        if _is_a(tokenizer, module, name):
            return str(_stand_in(library).engine_of(tokenizer))
    libraries, found = ", ".join(_LIBRARIES), type(tokenizer).__name__
    raise TypeError(f"expected a tokenizer of {libraries} or isotok; found {found}")


def _is_a(value: object, module: str, name: str) -> bool:
    """No object can be of a class that was never imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _stand_in(library: str) -> Any:
    with import_lock:
        return import_module(f"isotok.{library}")
