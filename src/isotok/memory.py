"""What a load does about the many objects that it makes."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """The collector would rescan a file's many small lists again and again, and free nothing."""
    was_enabled = gc.isenabled()
    if was_enabled:  # else another thread's pause may have just ended, and none would end this one
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def frugally() -> Iterator[None]:
    """glibc would keep what loading and compiling have freed, often more than the tables take."""
    with gc_paused():
        yield
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))
