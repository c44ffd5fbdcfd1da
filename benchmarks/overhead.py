"""What tuner adds to a run of users' code, beside irace, Optuna and a bare subprocess.run.

python benchmarks/overhead.py [--quick]

irace is measured if the `Rscript` on the PATH, or the one that $RSCRIPT names, has it.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import optuna
from measuring import TUNER, timed

import tuner

QUICK = "--quick" in sys.argv
CORES = 2

IRACE = """
suppressMessages(library(irace))
runs <- 0
nothing <- function(experiment, scenario) { runs <<- runs + 1; list(cost = runif(1)) }
seconds <- system.time(irace(defaultScenario(list(
  parameters = readParameters(text = 'a "" r (0, 1)\\nb "" r (0, 1)'), targetRunner = nothing,
  instances = 1:100, maxExperiments = %d, seed = 1, logFile = "", quiet = TRUE
))))[["elapsed"]]
cat(seconds / runs)
"""


def nothing(seed, a):
    return a


def spin(seed, steps):
    return sum(step * step % 7 for step in range(steps))


def study_seconds(folder, heuristic, runs, jobs):
    """From the spec to the ranking, with every run committed to a new store."""
    store = Path(tempfile.mkdtemp(dir=folder), "study.tuner.db")
    spec = {"runs": runs, "heuristics": {"mine": heuristic}}
    started = time.perf_counter()
    report = tuner.grid(spec, store=store, jobs=jobs, quiet=True)
    seconds = time.perf_counter() - started
    assert (report.results.runs["status"] == "ok").all()
    return seconds


def optuna_seconds(trials, storage):
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.GridSampler({"a": list(range(trials))})
    study = optuna.create_study(sampler=sampler, storage=storage)
    started = time.perf_counter()
    study.optimize(lambda trial: trial.suggest_int("a", 0, trials), n_trials=trials)
    return (time.perf_counter() - started) / trials


def irace_seconds(runs):
    if not (rscript := shutil.which(os.environ.get("RSCRIPT", "Rscript"))):
        return None
    done = subprocess.run([rscript, "-"], input=IRACE % runs, capture_output=True, text=True)
    return None if done.returncode else float(done.stdout)


def do_nothing_call(folder):
    runs = 10 if QUICK else 100
    total, heuristic = 1000 * runs, {"call": nothing, "a": list(range(1000))}
    Path(folder, "solver.py").write_text("def nothing(seed, a):\n    return a\n")
    spec = Path(folder, "nothing.toml")
    spec.write_text(
        f'runs = {runs}\n[heuristics.mine]\ncall = "solver.py:nothing"\na = {heuristic["a"]}\n'
    )
    trials = 100 if QUICK else 1000
    seconds = {
        f"tuner.grid, {CORES} cores": study_seconds(folder, heuristic, runs, CORES) / total,
        "tuner.grid, 1 core": study_seconds(folder, heuristic, runs, 1) / total,
        "the whole command": timed([*TUNER, "grid", spec, "-j", CORES]).seconds / total,
        f"irace, {2 * trials} runs": irace_seconds(2 * trials),
        f"irace, {20 * trials} runs": irace_seconds(20 * trials),
        f"Optuna in memory, {trials} runs": optuna_seconds(trials, None),
        f"Optuna on SQLite, {trials // 5} runs": optuna_seconds(
            trials // 5, f"sqlite:///{folder}/o.db"
        ),
    }
    print(f"A call that does nothing, {total:,} runs: microseconds a run")
    for name, each in seconds.items():
        print(f"  {name:32}{f'{each * 1e6:10.1f}' if each else '  not installed'}")


def executable(folder):
    runs, echo = (500 if QUICK else 10_000), shutil.which("echo")

    def bare(seed):
        return float(subprocess.run([echo, str(seed)], capture_output=True).stdout)

    started = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(bare, range(runs)))
    theirs = time.perf_counter() - started
    ours = study_seconds(folder, {"command": [echo, "{seed}"], "timeout": 60}, runs, CORES)
    print(f"An executable that does nothing, {runs:,} runs on {CORES} cores: microseconds a run")
    print(f"  {'subprocess.run':32}{theirs / runs * 1e6:10.1f}")
    print(f"  {'tuner.grid':32}{ours / runs * 1e6:10.1f}   {ours / theirs:.2f} times as long")


def scaling(folder):
    runs = 10 if QUICK else 100
    print(f"Plain Python runs: seconds on 1 core and on {CORES}")
    for name, steps in {
        "equal lengths": [100_000 + step for step in range(20)],
        "lengths a hundredfold apart": [10_000 + step for step in range(100)] + [1_000_000],
    }.items():
        heuristic = {"call": spin, "steps": steps}
        one, two = (study_seconds(folder, heuristic, runs, jobs) for jobs in (1, CORES))
        print(f"  {name:32}{one:10.2f}{two:8.2f}   {one / two:.2f} times as fast")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        study_seconds(scratch, {"call": nothing, "a": [1, 2]}, 2, 1)  # for the imports
        do_nothing_call(scratch)
        executable(scratch)
        scaling(scratch)
