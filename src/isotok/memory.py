"""What a load, or a command that reads much, does about the collector and the heap."""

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


def keep_freed_blocks() -> None:
    """glibc gives large buffers back to the system, so each new one costs its page faults again.

    It keeps those that are smaller than the largest it has freed, up to 32 MiB: see mallopt(3).
    """
    bytes(2**24)
