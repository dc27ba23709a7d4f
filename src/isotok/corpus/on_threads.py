"""Run units on this machine.

Several units are read and written at once, and one pool parses and encodes the blocks of all of
them. So the cores are busy whether there are many units or one, and few blocks are in memory.
"""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import partial

from isotok.corpus.folder import Record
from isotok.corpus.units import Unit
from isotok.corpus.work import Encode, Job
from isotok.reading.ahead import in_pool

_BLOCKS_FOR_A_THREAD = 3


def run(
    job: Job,
    units: Sequence[Unit],
    encoder: Encode,
    threads: int,
    advance: Callable[[int], object],
) -> Generator[list[Record]]:
    """The result of each unit, in order. A failure stops the units after it, not those before."""
    spare = len(units) % threads  # they join the first round, as a last one would leave cores idle
    running: set[int] = set()
    stopped = [len(units)]  # no unit from the least of these on is wanted

    def ahead() -> int:
        """The last unit must keep all cores busy alone, also while it writes."""
        return _BLOCKS_FOR_A_THREAD * threads // len(running)

    def work(index: int) -> list[Record]:
        def advance_or_stop(stored: int) -> None:
            if index >= min(stopped):
                raise CancelledError
            advance(stored)

        running.add(index)
        try:
            advance_or_stop(0)
            return job.work(units[index], encoder, partial(in_pool, pool, ahead), advance_or_stop)
        except Exception:
            if index < min(stopped):
                stopped.append(index)
            raise
        finally:
            running.remove(index)

    with (
        ThreadPoolExecutor(threads) as pool,
        ThreadPoolExecutor(threads) as workers,
        ThreadPoolExecutor(threads) as spare_workers,
    ):
        try:
            results = deque(
                (spare_workers if index < spare else workers).submit(work, index)
                for index in range(len(units))
            )
            while results:
                # On Windows, Ctrl-C does not end a wait.
                if wait([results[0]], timeout=0.1).done:
                    yield results.popleft().result()
        finally:
            stopped.append(0)
            workers.shutdown(cancel_futures=True)
