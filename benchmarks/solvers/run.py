"""Held-out scores of `tuner refine`, of the defaults, and of irace with 1 and 4 times the budget.

    python -m benchmarks.solvers.run [results.jsonl] [--tuners ...] [--tasks ...] [--seeds N]

irace needs R with the package `irace` (set RSCRIPT if it is not on the path); the real solvers
need `cadical`, `clasp` and `minisat` on the path and the packages `pyvrp` and `highspy`. SMAC
runs only if named, and needs `smac`.
Results are appended to a file, and whatever it already holds is not run again.
With `--tuners` alone, only the table is printed.
"""

import argparse
import json
import os
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats

from .ours import refine
from .peers import irace, smac
from .tasks import TASKS


def defaults(task, budget, seed):
    return {}, 0, 0


# Each tuner, and its multiple of the task's budget.
TUNERS = {
    "defaults": (defaults, 0),
    "irace": (irace, 1),
    "irace-4x": (irace, 4),
    "smac": (smac, 1),
    "tuner": (refine, 1),
}


def read(path):
    """The scores by seed, for each task and tuner."""
    scores = defaultdict(dict)
    for row in map(json.loads, path.read_text().splitlines() if path.exists() else []):
        scores[row["task"], row["tuner"]][row["seed"]] = row["score"]
    return scores


def cpu_seconds():
    """Those of this process and of its children that have ended."""
    return sum(os.times()[:4])


def run_missing(path, tasks, tuners, seeds):
    for seed, task, tuner in product(range(seeds), tasks, tuners):
        if seed in read(path)[task.name, tuner]:
            continue
        if tuner == "defaults" and (seed > 0 or task.defaults is None):
            continue
        tune, multiple = TUNERS[tuner]
        budget, started = multiple * task.budget, cpu_seconds()
        params, runs, spent = tune(task, budget, seed)
        row = {"task": task.name, "tuner": tuner, "seed": seed, "budget": budget, "spent": spent}
        row |= {"runs": runs, "cpu_seconds": round(cpu_seconds() - started, 1)}
        row |= {"score": task.score(params), "params": params}
        with path.open("a") as file:
            print(json.dumps(row), file=file)


def summary(scores):
    if len(scores) < 2:
        return "".join(f"{it:.5g}" for it in scores)
    return f"{np.mean(scores):.5g} ± {stats.sem(scores):.3g} ({len(scores)})"


def p_worse(ours, theirs):
    """The p-value of a one-sided t-test that our mean is higher. One score counts as exact."""
    if len(ours) < 2 or not theirs:
        return ""
    if np.ptp(ours) == np.ptp(theirs) == 0:  # as when every seed keeps the defaults
        return f"{ours[0] <= theirs[0]:.3f}"
    if len(theirs) == 1:
        return f"{stats.ttest_1samp(ours, theirs[0], alternative='greater').pvalue:.3f}"
    return f"{stats.ttest_ind(ours, theirs, equal_var=False, alternative='greater').pvalue:.3f}"


def print_table(results, tasks):
    print("Mean held-out score ± standard error (seeds); lower is better\n")
    rivals = ["irace-4x", "defaults"]
    header = ["Task", "Parameters", *TUNERS, *(f"p(worse than {it})" for it in rivals)]
    rows = [header, ["---"] * len(header)]
    for task in tasks:
        scores = {tuner: list(results[task.name, tuner].values()) for tuner in TUNERS}
        tests = [p_worse(scores["tuner"], scores[it]) for it in rivals]
        rows.append([task.name, str(len(task.space)), *map(summary, scores.values()), *tests])
    for row in rows:
        print(f"| {' | '.join(row)} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path, nargs="?", default=Path("solvers.jsonl"))
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument(
        "--tuners", nargs="*", choices=TUNERS, default=[it for it in TUNERS if it != "smac"]
    )
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    tasks = [TASKS[name] for name in options.tasks]
    run_missing(options.results, tasks, options.tuners, options.seeds)
    print_table(read(options.results), tasks)


if __name__ == "__main__":
    main()
