"""Race isotok against every installed peer, and check the ids.

All peers first run a trial on a sample of the corpora. Those that get it right and come near the
lead go on to the full corpora.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from operator import ne
from pathlib import Path

from entrants import ENTRANTS
from report import Cell
from workloads import Judge, documents

# The jobs that run in one process, and on how many cores.
HEATS = [(["decode", "bulk", "warm"], 1), (["threads"], 2), (["short"], 1), (["padded"], 1)]
TRIAL_BYTES = 400_000  # of each corpus
NEAR = 2  # times the leader's time: one unlucky try can take that much longer
TOLERATED = 0.01  # the share of wrong results at which a peer still counts

Times = dict[str, dict[str, float]]  # by job and entrant


class Race:
    def __init__(self, name: str, folder: Path, work: Path, runs: int) -> None:
        self.name, self._file = name, folder / "tokenizer.json"
        self._judge, self._work, self._runs = Judge(self._file), work, runs

    def cells(self, corpora: list[Path]) -> Iterator[Cell]:
        self._heat("isotok", [], 1, {}, {})  # fills the cache of tables
        leaders = self._trial(corpora)
        for corpus in corpora:
            texts = documents(corpus)
            expected = self._judge.prepare(texts, self._work)
            times: Times = defaultdict(dict)
            entrants = dict(leaders)
            for _ in range(self._runs):
                for jobs, threads in HEATS:
                    for name in ENTRANTS:
                        if own := [job for job in jobs if name in entrants.get(job, ())]:
                            own = sorted({*own, "bulk"}) if "warm" in own else own
                            self._heat(name, own, threads, expected, times)
                    if "threads" not in times:  # who leads on this corpus is known only now
                        entrants["threads"] = _near_lead(times["bulk"], {}, NEAR)
                entrants = {job: _finalists(found) for job, found in times.items()}
            for job, seconds in times.items():
                if len(seconds) > 1:
                    yield Cell(job, self.name, corpus.stem, seconds)
        yield Cell("start", self.name, "one sentence", self._starts())

    def _starts(self) -> dict[str, float]:
        times: Times = defaultdict(dict)
        for _ in range(self._runs):
            for name in _finalists(times["start"]) if times else ENTRANTS:
                self._heat(name, ["start"], 1, {"start": []}, times)
        return times["start"]

    def _trial(self, corpora: list[Path]) -> dict[str, set[str]]:
        """Who is timed at each job."""
        texts = []
        for corpus in corpora:
            size = 0
            texts += [
                text
                for text in documents(corpus)
                if (size := size + len(text.encode())) < TRIAL_BYTES
            ]
        expected = self._judge.prepare(texts, self._work)
        times: Times = defaultdict(dict)
        inexact: Times = defaultdict(dict)
        for name in ENTRANTS:
            jobs = ["decode", "bulk", "warm", "short", "padded"]
            self._heat(name, jobs, 1, expected, times, inexact)
        # A peer that errs here may still be exact on one corpus, so it goes on if it is fast.
        leaders = {job: _near_lead(found, inexact[job], NEAR) for job, found in times.items()}
        # A small cache can hold the whole trial, and so lead there but not on a corpus.
        return leaders | {"warm": leaders["warm"] | leaders["bulk"]}

    def _heat(
        self,
        name: str,
        jobs: list[str],
        threads: int,
        expected: dict[str, list[int]],
        times: Times,
        inexact: Times | None = None,
    ) -> None:
        jobs = [job for job in jobs if job in expected]
        command = [
            Path(__file__).with_name("heat.py"),
            name,
            self._file,
            self._work,
            threads,
            *jobs,
        ]
        environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
        done = subprocess.run(
            [sys.executable, *map(str, command)], env=environment, capture_output=True, check=False
        )
        if name == "isotok" and (done.returncode or len(done.stdout.splitlines()) != len(jobs)):
            sys.exit(f"isotok failed on {self.name}:\n{done.stderr.decode()}")
        for job, seconds, sums in map(json.loads, done.stdout.splitlines()):
            wrong = sum(map(ne, sums, expected[job])) + abs(len(sums) - len(expected[job]))
            if wrong and name == "isotok":
                sys.exit(f"isotok differs from the reference: {job} on {self.name}")
            if wrong <= TOLERATED * len(sums):
                times[job][name] = min(seconds, times[job].get(name, seconds))
            elif inexact is not None and wrong <= len(sums) / 2:
                inexact[job][name] = seconds


def _fastest_peer(times: dict[str, float]) -> str:
    return min(times, key=lambda name: (name == "isotok", times[name]))


def _near_lead(times: dict[str, float], others: dict[str, float], factor: float) -> set[str]:
    """The runner-up may be further behind, as the leader may fail on a whole corpus."""
    peers = sorted(times.keys() - {"isotok"}, key=times.__getitem__)
    lead = times[_fastest_peer(times)]
    near = {name for name, seconds in (times | others).items() if seconds <= factor * lead}
    first_two = [name for name in peers[:2] if times[name] <= 3 * lead]
    return near.union(first_two, times.keys() & {"isotok"})


def _finalists(times: dict[str, float]) -> set[str]:
    """Who is timed again: whoever a ratio may be taken from, so that each has as many tries."""
    lead = times[_fastest_peer(times)]
    near = {name for name, seconds in times.items() if seconds <= NEAR * lead}
    return near | times.keys() & {"isotok"}
