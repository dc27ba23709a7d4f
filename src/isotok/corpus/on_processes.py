"""Encode chats in other processes. A template runs in Python, so threads would take turns."""

import multiprocessing
import os
import pickle
import signal
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from ctypes import Array, c_char
from threading import Thread

from isotok.corpus import on_threads
from isotok.corpus.folder import Record
from isotok.corpus.rows import Outcome, Piece
from isotok.corpus.units import Unit
from isotok.corpus.work import Encode, Job
from isotok.tokenizer import Tokenizer, from_source, runtime_of

_BYTES_FOR_A_PROCESS = 2**22  # less is done before one has started
_MOST_PROCESSES = 61  # on Windows
_encoders: list[Encode] = []  # that of a worker


def worth_starting(job: Job, units: Sequence[Unit], cores: int) -> int:
    """How many processes."""
    shares = sum(unit.stored for unit in units) // _BYTES_FOR_A_PROCESS if job.options.chat else 0
    return min(shares, cores, _MOST_PROCESSES)


def run(
    job: Job, units: Sequence[Unit], tok: Tokenizer, count: int, advance: Callable[[int], object]
) -> Generator[list[Record]]:
    """As `on_threads.run`, whose threads still read and write."""
    context, runtime = multiprocessing.get_context("spawn"), runtime_of(tok)
    # Large arguments would fill the pipe to a worker that dies as it starts, and block for ever.
    pickled = pickle.dumps((job, runtime.source, runtime.choice))
    shared = context.RawArray(c_char, len(pickled))
    shared.raw = pickled
    with ProcessPoolExecutor(count, context, _start, (shared,)) as pool:

        def encode(pieces: Sequence[Piece]) -> Outcome:
            try:
                return pool.submit(_encode, pieces).result()
            except BrokenExecutor:
                problem = "a process that encodes chats was ended, perhaps for lack of memory"
                raise OSError(f"{problem}; the same command goes on from here") from None

        yield from on_threads.run(job, units, encode, 2 * count, advance)  # so that none waits


def _start(shared: Array[c_char]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the run
    Thread(target=_end_with_parent, daemon=True).start()
    job, source, engine = pickle.loads(shared.raw)
    with warnings.catch_warnings(action="ignore"):  # the parent has given them
        _encoders.append(job.encoder(from_source(source, engine, threads=1)))


def _end_with_parent() -> None:
    """A worker would wait for ever after its parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _encode(pieces: Sequence[Piece]) -> Outcome:
    return _encoders[0](pieces)
