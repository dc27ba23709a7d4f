"""Run the fuzz targets, each in a process of its own. scripts/sanitize adds the sanitizers."""

import argparse
import faulthandler
import multiprocessing
import os
import signal
import sys
import warnings
from itertools import count
from time import process_time

from fuzz.targets import TARGETS

from isotok import _kernel

SECONDS_FOR_A_CASE = 120


def run(target, seconds, first_seed, current):
    faulthandler.register(signal.SIGPROF, chain=True)  # shows where a case hangs, and ends it
    for current.value in count(first_seed):
        signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_A_CASE)
        target(current.value)
        if process_time() >= seconds:
            return


def main():
    parser = argparse.ArgumentParser(prog="fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=60, help="of processor time, in all")
    parser.add_argument("--seed", type=int, default=0, help="runs of two seeds share no case")
    parser.add_argument("--case", type=int, help="run only this case")
    options = parser.parse_args()
    names = options.targets or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}")
    shares = sum(TARGETS[name][1] for name in names)
    first = options.seed * 10**9 if options.case is None else options.case
    total = options.seconds if options.case is None else 0

    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    warnings.simplefilter("ignore")
    print(f"kernel: {_kernel.BUILD[:12]}, {_kernel.vector_code()}", flush=True)
    context, failed = multiprocessing.get_context("fork"), False
    for name in names:
        target, share = TARGETS[name]
        current = context.RawValue("q")
        child = context.Process(target=run, args=(target, total * share / shares, first, current))
        child.start()
        child.join()
        failed |= child.exitcode != 0
        outcome = f"FAILED; repeat with: {name} --case {current.value}" if child.exitcode else "ok"
        print(f"{name}: {current.value - first + 1:,} cases, {outcome}", flush=True)
    sys.exit(failed)


main()
