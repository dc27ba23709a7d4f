"""One entrant's turn, in a fresh process: it prints a `Result` for each job.

Jobs share a process only where the earlier one cannot help the later.
"""

import json
import marshal
import os
import sys
import time
from array import array
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from entrants import ENTRANTS, Entrant, Padding

CHECKED = 10  # every tenth result is compared with the reference


class Result(NamedTuple):
    job: str
    seconds: float
    processor_seconds: float
    growth: int  # of resident memory, in bytes
    checksums: list[int]


def crc32_of(result: Any) -> int:
    if isinstance(result, str):
        return crc32(result.encode())
    return crc32(array("I", result.tolist() if hasattr(result, "tolist") else result))


def checksums(results: Sequence[Any]) -> list[int]:
    return list(map(crc32_of, results[::CHECKED]))


def resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def timed(call: Callable[[Any], Any], arguments: Sequence[Any]) -> tuple[float, float, list[Any]]:
    """Seconds on the clock and of the processor, and the results."""
    start, used = time.perf_counter(), time.process_time()
    results = list(map(call, arguments))
    return time.perf_counter() - start, time.process_time() - used, results


def call_for(job: str, entrant: Entrant, work: Path) -> Callable[[Any], Any] | None:
    if job != "padded":
        return {"short": entrant.one, "decode": entrant.decode}.get(job, entrant.many)
    padding = Padding(*json.loads((work / "padding.json").read_bytes()))
    return entrant.padder(padding) if entrant.padder else None


def run_job(job: str, entrant: Entrant, work: Path) -> Result | None:
    """Inputs are read anew for each job, as a string keeps its UTF-8 once someone asked for it."""
    call = call_for(job, entrant, work)
    if call is None:
        return None
    arguments = marshal.loads((work / ("bulk" if call is entrant.many else job)).read_bytes())
    call({"short": "a first call", "decode": [100]}.get(job, ["a first", "call"]))
    if call is not entrant.many:
        seconds, used, results = timed(call, arguments)
        rows = [batch.ravel() for batch in results] if job == "padded" else results
        return Result(job, seconds, used, 0, checksums(rows))
    seconds, used, sums, before = 0.0, 0.0, [], resident()
    for batch in arguments:  # each result goes before the next comes, as in a program
        more_seconds, more_used, results = timed(call, [batch])
        seconds, used = seconds + more_seconds, used + more_used
        sums += checksums(entrant.rows(results.pop()))
    return Result(job, seconds, used, resident() - before, sums)


def main(name: str, file: Path, work: Path, threads: int, jobs: list[str]) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    start, used = time.perf_counter(), time.process_time()
    entrant = ENTRANTS[name](file, threads)
    entrant.one("One sentence, to show that all is ready.")
    if "start" in jobs:
        seconds = time.perf_counter() - start, time.process_time() - used
        print(json.dumps(Result("start", *seconds, 0, [])), flush=True)
        if not (jobs := jobs[1:]):
            return
    import numpy  # noqa: F401 - nobody's job should pay for this import

    for job in jobs:
        try:
            if result := run_job(job, entrant, work):
                print(json.dumps(result), flush=True)
        except Exception as error:
            print(f"{name} fails at {job}: {error!r}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]), sys.argv[5:])
