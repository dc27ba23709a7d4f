"""Which releases of `tokenizers` isotok stands in for, and how they differ from the reference."""

import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from isotok.errors import warn

REFERENCE = (0, 23, 3)
_FIRST, _NEXT_MAJOR = (0, 21), (1,)


def number(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def installed() -> tuple[int, ...]:
    return number(import_module("tokenizers").__version__)


def obstacle() -> str | None:
    """Why isotok can run no backend in this process."""
    if not _FIRST <= installed() < _NEXT_MAJOR:
        version = import_module("tokenizers").__version__
        return (
            f"tokenizers is {version}, and isotok stands in for releases from 0.21 and before 1.0"
        )
    if find_spec("isotok._kernel") is None:
        return "isotok was installed without its C++ kernel"
    return None


def is_obstructed() -> bool:
    """For a patch. All of them together warn once."""
    if reason := obstacle():
        _warn_once(reason)
    return reason is not None


@cache
def _warn_once(reason: str) -> None:
    warn(f"tokenizers and transformers are not patched: {reason}")


def keeps_old_spellings() -> bool:
    """Whether an added token is sought as it was first added, and decoded as it is written."""
    return installed() < (0, 23)


def cuts_early() -> bool:
    """Whether the model stops at `max_length` tokens, before the text is truncated."""
    return (0, 23) <= installed() < REFERENCE


def has_narrow_punctuation() -> bool:
    """Whether `[[:punct:]]` leaves out the symbols."""
    return installed() < (0, 21, 2)
