"""Worker pools under a search's load: one run is submitted whenever a worker is free.

    python benchmarks/workers.py [--workers 256] [--scheduler tcp://HOST:8786]

The solvers sleep, so a small machine can stand in for a large one.
"""

import argparse
import itertools
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path
from queue import SimpleQueue

import psutil

from tuner.execution.jobs import Workload, cutoff_of_seconds, job_of, runs_of
from tuner.execution.pool import Batch, LocalPool
from tuner.execution.records import unpack
from tuner.execution.usage import cpu_seconds
from tuner.study.spec import load_study

SOLVER = """
import time
import scipy.optimize

def solve(pause):
    time.sleep(pause)
    return 1
"""
SPEC = """
[heuristics.call]
call = "solver.py:solve"
pause = 0
[heuristics.command]
command = ["sh", "-c", "sleep $0; echo 1", "{pause}"]
pause = 0
"""


def keep_busy(pool, cell, count, workers, limit=None):
    """The seconds that `count` runs take on that many workers, and their outcomes."""
    runs = runs_of(cell, job_of(cell, cutoff=limit and cutoff_of_seconds(limit)), range(count))
    landed, outcomes, start = SimpleQueue(), [], time.perf_counter()
    for run in itertools.islice(runs, workers):
        pool.submit(Batch([run], 1), landed.put)
    while len(outcomes) < count:
        batch = landed.get()
        if batch.error:
            raise batch.error
        outcomes.append(unpack(*batch.records[0]))
        if run := next(runs, None):
            pool.submit(Batch([run], 1), landed.put)
    return time.perf_counter() - start, outcomes


def megabytes():
    """Of all child processes, with shared pages counted once."""
    children = psutil.Process().children(recursive=True)
    return sum(child.memory_full_info().pss for child in children) / 1e6


def measure(study, heuristic, pool):
    def cell(pause):
        return study.cell(study.problems[0], heuristic, {"pause": pause})

    def show(what, figure):
        print(f"{heuristic.label:8} {what:44} {figure}", flush=True)

    workers = pool.workers()
    cpu = cpu_seconds()
    seconds = keep_busy(pool, cell(3), workers, workers)[0] - 3
    show(f"start {workers} workers", f"{seconds:.2f} s, {cpu_seconds() - cpu:.2f} s of CPU")
    show("memory of their processes", f"{megabytes():.0f} MB")
    show("one empty run after another", f"{keep_busy(pool, cell(0), 200, 1)[0] * 5:.2f} ms each")
    cpu = cpu_seconds()
    seconds, _ = keep_busy(pool, cell(2), 5 * workers, workers)
    cost = (cpu_seconds() - cpu) / (5 * workers)
    show("workers busy, with runs of 2 s", f"{10 / seconds:.0%}, {cost * 1000:.1f} ms of CPU a run")
    cpu = cpu_seconds()
    seconds, cut = keep_busy(pool, cell(60), 50, 1, limit=0.05)
    late = statistics.median(run.seconds - 0.05 for run in cut)
    show("a run cut at 50 ms is ended late by", f"{late * 1000:.1f} ms")
    further, cost = seconds / 50 - 0.05 - late, (cpu_seconds() - cpu) / 50
    show("and costs its worker a further", f"{further * 1000:.1f} ms, {cost * 1000:.1f} ms of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=256)
    parser.add_argument("--scheduler")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "solver.py").write_text(SOLVER)
        (folder / "study.toml").write_text(SPEC)
        study = load_study(folder / "study.toml")
        for heuristic in study.heuristics:
            if options.scheduler:
                from tuner.execution.cluster import Cluster

                pool = Cluster(Workload.of(study), options.scheduler, folder)
            else:
                pool = LocalPool(Workload.of(study), options.workers, lambda: None)
            with closing(pool):
                measure(study, heuristic, pool)


if __name__ == "__main__":
    main()
