"""Run a check under the system's limits on memory and processor time."""

import sys
import warnings
from multiprocessing import get_context
from pathlib import Path

import pytest

if sys.platform == "linux":
    import resource


def memory():
    """The bytes that this process has reserved, and those that are resident and in no file.

    A forked child gets the pages of its libraries anew, whenever it first runs their code.
    """
    reserved, resident, in_files = map(int, Path("/proc/self/statm").read_text().split()[:3])
    return reserved * resource.getpagesize(), (resident - in_files) * resource.getpagesize()


def run_capped(check, seconds=60, more_bytes=2**30):
    """The caps are not for timing: they end a check that would take hours, or all the memory."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's limits")

    def capped():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (memory()[0] + more_bytes,) * 2)
        check()

    child = get_context("fork").Process(target=capped)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about threads
        child.start()
    child.join()
    assert child.exitcode == 0, "-9 means that time ran out; else see the captured stderr"
