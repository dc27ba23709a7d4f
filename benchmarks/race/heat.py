"""One entrant's turn, in a fresh process: it prints seconds and checksums for each job.

Jobs share a process only where the earlier one cannot help the later.
"""

import json
import os
import sys
import time
from array import array
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

from entrants import ENTRANTS, Entrant, Padding

CHECKED = 10  # every tenth result is compared with the reference


def crc32_of(result: Any) -> int:
    return crc32(result.encode() if isinstance(result, str) else array("I", map(int, result)))


def checksums(results: Iterable[Any]) -> list[int]:
    return list(map(crc32_of, list(results)[::CHECKED]))


def timed(call: Callable[[Any], Any], arguments: Sequence[Any]) -> tuple[float, list[Any]]:
    start = time.perf_counter()
    results = list(map(call, arguments))
    return time.perf_counter() - start, results


def call_for(job: str, entrant: Entrant, work: Path) -> Callable[[Any], Any] | None:
    if job != "padded":
        return {"short": entrant.one, "decode": entrant.decode}.get(job, entrant.many)
    padding = Padding(*json.loads((work / "padding.json").read_bytes()))
    return entrant.padder(padding) if entrant.padder else None


def run_job(job: str, entrant: Entrant, work: Path) -> tuple[float, list[int]] | None:
    """Inputs are read anew for each job, as a string keeps its UTF-8 once someone asked for it."""
    call = call_for(job, entrant, work)
    if call is None:
        return None
    arguments = json.loads(
        (work / f"{job if call is not entrant.many else 'bulk'}.json").read_bytes()
    )
    call({"short": "a first call", "decode": [100]}.get(job, ["a first", "call"]))
    seconds, results = timed(call, arguments)
    if job == "padded":
        results = [batch.ravel() for batch in results]
    return seconds, checksums(entrant.rows(results[0]) if call is entrant.many else results)


def main(name: str, file: Path, work: Path, threads: int, jobs: list[str]) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    start = time.perf_counter()
    entrant = ENTRANTS[name](file, threads)
    entrant.one("One sentence, to show that all is ready.")
    if jobs == ["start"]:
        print(json.dumps(["start", time.perf_counter() - start, []]))
        return
    import numpy  # noqa: F401 - nobody's job should pay for this import

    for job in jobs:
        try:
            if result := run_job(job, entrant, work):
                print(json.dumps([job, *result]), flush=True)
        except Exception as error:
            print(f"{name} fails at {job}: {error!r}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]), sys.argv[5:])
