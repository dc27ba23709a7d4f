"""Race isotok against every installed peer, and check the ids.

All peers first run a trial on a sample of the corpora. Those that get it right and come near the
lead go on to the full corpora, and to their mix. The job `scaling` races isotok against itself on
one thread.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap, zip_longest
from operator import ne
from pathlib import Path

from entrants import ENTRANTS
from heat import Result
from report import COSTS, ONE_THREAD, Cell
from workloads import Checksums, Judge, documents, mix

JOBS = ["decode", "bulk", "warm", "threads", "short", "padded", "start", "scaling"]
# The jobs that run in one process, and on how many cores.
HEATS = [
    (["decode", "bulk", "warm"], 1),
    (["threads", "threads_warm"], 2),
    (["short"], 1),
    (["padded"], 1),
]
SCALING = {"two_cores": ("bulk", "threads"), "two_cores_warm": ("warm", "threads_warm")}
SCALED = {job for pair in SCALING.values() for job in pair}
CROWD = 16  # threads, however few the cores
TRIAL_BYTES = 400_000  # of each corpus
NEAR = 2  # times the leader's time: one unlucky try can take that much longer
TOLERATED = 0.01  # the share of wrong results at which a peer still counts

Times = dict[str, dict[str, float]]  # by job and entrant
Entries = dict[str, set[str]]  # who is timed at each job


@dataclass(frozen=True)
class Rules:
    jobs: list[str]
    peers: list[str]
    runs: int
    trials: Path | None  # a folder that keeps each model's trial for later races


class Race:
    def __init__(self, name: str, folder: Path, work: Path, rules: Rules) -> None:
        self.name, self._file = name, folder / "tokenizer.json"
        self._judge, self._work, self._rules = Judge(self._file), work, rules

    def cells(self, corpora: list[Path]) -> Iterator[Cell]:
        self._heat("isotok", ["start"], 1, {"start": []})  # fills the cache of tables
        jobs, leaders = self._rules.jobs, self._leaders(corpora)
        for corpus in corpora:
            expected = self._judge.prepare(documents(corpus), jobs, self._work)
            yield from self._race(corpus.stem, leaders, expected)
        if len(corpora) > 1 and {"bulk", "scaling"} & set(jobs):
            expected = self._judge.prepare_batches(mix(corpora), self._work)
            yield from self._race("mix", leaders, expected)
            if "scaling" in jobs:
                yield from self._crowd(expected)
        if "start" in jobs and len(seconds := self._starts(leaders["start"])) > 1:
            yield Cell("start", self.name, "one sentence", seconds)

    def _race(self, corpus: str, leaders: Entries, expected: Checksums) -> Iterator[Cell]:
        jobs, entries = self._rules.jobs, dict(leaders)
        times: Times = defaultdict(dict)
        for _ in range(self._rules.runs):
            for heat, threads in HEATS:
                for name in ENTRANTS:
                    own = [job for job in heat if job in jobs and name in entries.get(job, ())]
                    if name == "isotok" and "scaling" in jobs:
                        own = [job for job in heat if job in own or job in SCALED]
                    elif "warm" in own and "bulk" not in own:
                        own.insert(-1, "bulk")
                    _keep_best(times, name, self._heat(name, own, threads, expected))
                if times["bulk"] and not times["threads"]:  # only now is the lead here known
                    entries["threads"] = _near_lead(times["bulk"], {}, NEAR)
            entries = {job: _finalists(found) for job, found in times.items() if found}
        for job, seconds in times.items():
            if job in jobs and len(seconds) > 1:
                yield Cell(job, self.name, corpus, seconds)
        for job, (one, two) in SCALING.items() if "scaling" in jobs else ():
            seconds = {"isotok": times[two]["isotok"], ONE_THREAD: times[one]["isotok"]}
            yield Cell(job, self.name, corpus, seconds)

    def _crowd(self, expected: Checksums) -> Iterator[Cell]:
        times: Times = defaultdict(dict)
        for _ in range(self._rules.runs):
            for name, threads in [("isotok", CROWD), (ONE_THREAD, 1)]:
                [result] = self._heat("isotok", ["bulk"], threads, expected)
                for job, cost in zip(COSTS, [result.processor_seconds, result.growth], strict=True):
                    times[job][name] = min(cost, times[job].get(name, cost))
        return (Cell(job, self.name, "mix", costs) for job, costs in times.items())

    def _starts(self, names: set[str]) -> dict[str, float]:
        times: Times = defaultdict(dict)
        for _ in range(max(self._rules.runs, 3)):  # they take little time
            for name in sorted(_finalists(times["start"]) if times else names):
                _keep_best(times, name, self._heat(name, ["start"], 1, {"start": []}))
        return times["start"]

    def _leaders(self, corpora: list[Path]) -> Entries:
        names = {"isotok", *self._rules.peers}
        if len(names) <= 2:
            return dict.fromkeys(JOBS, names)
        file = (self._rules.trials or self._work) / f"{self.name}.json"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(self._trial(corpora)))
        times, inexact = json.loads(file.read_bytes())
        # A peer that errs here may still be exact on one corpus, so it goes on if it is fast.
        leaders = {job: _near_lead(times[job], inexact.get(job, {}), NEAR) & names for job in times}
        # A small cache can hold the whole trial, and so lead there but not on a corpus.
        return leaders | {"warm": leaders["warm"] | leaders["bulk"], "threads": leaders["bulk"]}

    def _trial(self, corpora: list[Path]) -> tuple[Times, Times]:
        """The processor's seconds for those who are exact, and for those who err now and then."""
        texts = []
        for corpus in corpora:
            size = 0
            texts += [
                text
                for text in documents(corpus)
                if (size := size + len(text.encode())) < TRIAL_BYTES
            ]
        expected = self._judge.prepare(texts, JOBS, self._work) | {"start": []}
        times: Times = defaultdict(dict)
        inexact: Times = defaultdict(dict)
        for name in ["isotok", *self._rules.peers]:
            jobs = ["start", "decode", "bulk", "warm", "short", "padded"]
            for result, wrong in self._judged_heat(name, jobs, 1, expected):
                if wrong <= 0.5:
                    table = inexact if wrong > TOLERATED else times
                    table[result.job][name] = result.processor_seconds
        return times, inexact

    def _heat(self, name: str, jobs: list[str], threads: int, expected: Checksums) -> list[Result]:
        """The results that count."""
        judged = self._judged_heat(name, jobs, threads, expected)
        return [result for result, wrong in judged if wrong <= TOLERATED]

    def _judged_heat(
        self, name: str, jobs: list[str], threads: int, expected: Checksums
    ) -> Iterator[tuple[Result, float]]:
        """Each result, with the share of it that is wrong."""
        if not (jobs := [job for job in jobs if job in expected]):
            return
        heat = [Path(__file__).with_name("heat.py"), name, self._file, self._work, threads, *jobs]
        # After NumPy's import, the threads of OpenBLAS would spin on the cores that a job needs.
        environment = os.environ | {"RAYON_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(
            [sys.executable, *map(str, heat)], env=environment, capture_output=True, check=False
        )
        if name == "isotok" and (done.returncode or len(done.stdout.splitlines()) != len(jobs)):
            sys.exit(f"isotok failed on {self.name}:\n{done.stderr.decode()}")
        for line in done.stdout.splitlines():
            result = Result(*json.loads(line))
            wrong = sum(starmap(ne, zip_longest(result.checksums, expected[result.job])))
            if wrong and name == "isotok":
                sys.exit(f"isotok differs from the reference: {result.job} on {self.name}")
            yield result, wrong / max(len(expected[result.job]), 1)


def _keep_best(times: Times, name: str, results: list[Result]) -> None:
    for job, seconds, *_ in results:
        times[job][name] = min(seconds, times[job].get(name, seconds))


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
