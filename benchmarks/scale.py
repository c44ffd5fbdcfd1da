"""Large studies: time and memory, long runs, refusals, and the coordinator's capacity on Dask.

python benchmarks/scale.py [--quick]
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from measuring import TUNER, timed

import tuner
from tuner.execution import cluster, dispatch
from tuner.execution.runner import Options, Runner
from tuner.search.grid import requests_of
from tuner.study.spec import load_study

QUICK = "--quick" in sys.argv

LARGE = """
stop = { evaluations = 300, target = "optimum" }
[problems.grid_tsp]
width = 3
height = 2
[heuristics.fsa]
T0 = { range = [0.01, 10], log = true, points = %d }
n0 = { range = [1, 1000], log = true, points = 100 }
"""

OVERSIZED = {
    "10^15 cells": "stop.evaluations = 9\n[problems.grid_tsp]\n[heuristics.fsa]\n"
    + "".join(
        f"{name} = {{ range = [1, 2], points = 100_000 }}\n" for name in ("T0", "n0", "alpha")
    ),
    "10^12 runs": f"runs = {10**12}\nstop.evaluations = 9\n[problems.grid_tsp]\n[heuristics.fsa]",
    "10^9 cities": 'stop.evaluations = 9\n[problems.tsp]\nfile = "huge.tsp"\n[heuristics.fsa]',
}


def many_runs(folder):
    spec = folder / "large.toml"
    spec.write_text(LARGE % 1)
    timed([*TUNER, "grid", spec, "--runs", 1, "--store", folder / "warm.db"])
    print("fsa on a 3x2 grid, whole command     seconds   peak MB   store MB")
    for points, runs in [(10, 10), (10, 100)] if QUICK else [(10, 100), (100, 10), (100, 100)]:
        spec.write_text(LARGE % points)
        store = folder / f"{points}-{runs}.db"
        command = [*TUNER, "grid", spec, "--runs", runs, "--store", store]
        for name in f"{points * 100:,} configurations x {runs}", "  again, with all stored":
            seconds, megabytes, _ = timed(command)
            print(f"  {name:32}{seconds:10.2f}{megabytes:10.0f}{store.stat().st_size / 1e6:11.0f}")


def improve_for_ever(run):
    x = run.random_point()
    while not run.done:
        x[0] = 1 / (run.evaluations + 1)
        run.evaluate(x)


def first_gene(x):
    return x[0]


def long_run(folder):
    evaluations = 10**7 if QUICK else 10**9
    problem = {"use": tuner.compiled(first_gene), "domain": {"real": [0, 1], "size": 1}}
    spec = {
        "runs": 1,
        "stop": {"evaluations": evaluations},
        "problems": {"slope": problem},
        "heuristics": {"descent": {"use": tuner.compiled(improve_for_ever)}},
    }
    store = folder / "long.db"
    results = tuner.grid(spec, store=store, quiet=True).results
    early = tuner.load(store, budget=4_200_000).ranking["score"][0]
    assert (results.runs["best"][0], early) == (1 / evaluations, 1 / 4_200_000)
    print(
        f"A run that improves at each of {evaluations:,} evaluations: "
        f"{results.runs['seconds'][0]:.1f} s, a trace of {len(results.details(0, 0)[0].trace)} "
        f"entries, a store of {store.stat().st_size / 1e3:.0f} kB; exact at 4,200,000 and the end"
    )


def refusals(folder):
    header = (
        "TYPE: TSP\nDIMENSION: 1000000000\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n"
    )
    (folder / "huge.tsp").write_text(header)
    print("Seconds to refuse, in 2 GB of address space")
    for name, text in OVERSIZED.items():
        (folder / "huge.toml").write_text(text)
        started = time.perf_counter()
        done = subprocess.run(
            [*TUNER, "grid", folder / "huge.toml"],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30,) * 2),
        )
        assert done.returncode == 2 and "memory" not in done.stderr, done.stderr
        print(f"  {name:32}{time.perf_counter() - started:10.2f}")


@contextmanager
def local_dask(folder):
    """A scheduler and two workers of four threads. Yields the address and the scheduler."""
    file = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "4", "--no-nanny"]
    with ExitStack() as stack:
        processes = []
        for words in ["scheduler", "--port", "0"], worker, worker:
            command = [sys.executable, "-m", "dask", *words, *common, "--scheduler-file", file]
            processes.append(
                stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            )
            stack.callback(processes[-1].kill)
            while not (file.exists() and file.read_text().endswith("}")):
                time.sleep(0.1)
        yield json.loads(file.read_text())["address"], psutil.Process(processes[0].pid)


def nothing(seed):
    return 1.0


def capacity(folder):
    """Runs take no time here, in batches of the size that one-second runs would have."""
    print(f"Results a second through Dask, with everything on these {os.cpu_count()} cores,")
    print("and what the CPU time of the coordinator or the scheduler alone would allow")
    print(f"  {'batches as for':28}{'measured':>12}{'coordinator':>13}{'scheduler':>11}")
    with local_dask(folder) as (address, scheduler):
        for workers in 100, 1000, 4000:
            size = dispatch.MAX_BATCH = max(1, round(cluster.batch_seconds(workers)))
            runs = size * (300 if QUICK else 3000)
            study = load_study({"runs": runs, "heuristics": {"mine": {"call": nothing}}})
            (request,) = requests_of(study)
            with Runner.open(study, folder / f"{workers}.db", Options(scheduler=address)) as runner:
                runner.complete([request._replace(repetitions=range(runs, runs + 500))])  # warm up
                clocks = (
                    time.perf_counter,
                    time.process_time,
                    lambda: sum(scheduler.cpu_times()[:2]),
                )
                before = [clock() for clock in clocks]
                runner.complete([request])
                rates = [
                    runs / (clock() - then) for clock, then in zip(clocks, before, strict=True)
                ]
            name = f"{workers} workers ({size} a batch)"
            print(f"  {name:28}{rates[0]:12,.0f}{rates[1]:13,.0f}{rates[2]:11,.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in many_runs, long_run, refusals, capacity:
            part(Path(scratch))
