"""The files that this process prints to, also by way of a pipe, as with `| tee run.log`."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from glob import glob

Identity = tuple[int, int]


def identity_of(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def printed_to() -> set[Identity]:
    found = set()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):  # it may be no file at all
            found.add(identity_of(os.fstat(stream.fileno())))
    if sys.platform == "linux":  # no other system shows the far end of a pipe as simply
        others, inherited = dict(_pipeline()), _written_by("/proc/self")
        while readers := [process for process, pipe in others.items() if pipe in found]:
            for process in readers:
                found |= _written_by(process) - inherited
                del others[process]
    return {(device, number) for device, number in found if number}  # some drives have no numbers


def _pipeline() -> Iterator[tuple[str, Identity]]:
    """Each process of this job whose standard input is a pipe, and that pipe."""
    for process in glob("/proc/[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            if os.getpgid(int(os.path.basename(process))) == os.getpgrp():
                status = os.stat(f"{process}/fd/0")
                if stat.S_ISFIFO(status.st_mode):
                    yield process, identity_of(status)


def _written_by(process: str) -> set[Identity]:
    """What it has open for nothing but writing, which the mode of each link tells."""
    found = set()
    for link in glob(f"{process}/fd/*"):
        with suppress(OSError):
            if not os.lstat(link).st_mode & stat.S_IRUSR:
                found.add(identity_of(os.stat(link)))
    return found
