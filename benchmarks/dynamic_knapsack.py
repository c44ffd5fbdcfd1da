"""The dynamic paper's study beside the same algorithms in DEAP and in numpy.

    python benchmarks/dynamic_knapsack.py [--quick]

Every period costs the same, so the baselines run a few periods of each cell and are scaled up.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from baselines import knapsack_deap, knapsack_numpy
from measuring import STUDIES, TUNER, kernel_rate, timed

from tuner.study.spec import load_study

QUICK = "--quick" in sys.argv
SPEC = STUDIES / "dynamic_knapsack.toml"


def baseline_seconds(module, cell, runs, periods):
    problem = cell.problem.problem
    items, changes = problem.data, problem.changes
    search = module.Search(items.profits, items.weights, items.capacity)
    flipped = np.random.default_rng(1).permutation(search.size) < changes.severity * search.size
    masks = [search.mask, flipped.astype(int).tolist() if module is knapsack_deap else flipped]
    generation = getattr(search, cell.heuristic.builtin)
    search.restart()
    curve, started = [], time.process_time()
    for period in range(periods):
        search.mask = masks[period % 2]
        for step in range(changes.period):
            generation(changed=step == 0)
            curve.append(search.best())
    return (time.process_time() - started) * runs * changes.periods / periods


def compare():
    study = load_study(SPEC)
    cells = study.cells()
    rate, evaluations = kernel_rate(cells, study.runs)
    ours = evaluations / rate
    deap = sum(baseline_seconds(knapsack_deap, c, study.runs, 2 if QUICK else 10) for c in cells)
    numpy = sum(baseline_seconds(knapsack_numpy, c, study.runs, 100) for c in cells)
    print(
        f"kernels: {ours:.2f} CPU s; DEAP {deap:.0f} s ({deap / ours:.0f}x); "
        f"numpy {numpy:.0f} s ({numpy / ours:.0f}x)"
    )
    with tempfile.TemporaryDirectory() as folder:
        best = min(
            timed([*TUNER, "grid", SPEC, "-j2", "--store", Path(folder, f"{i}.db")])
            for i in range(3)
        )
    print(
        f"tuner grid: {best.seconds:.2f} s in {best.megabytes:.0f} MB; "
        f"DEAP on two cores {deap / 2:.0f} s ({deap / 2 / best.seconds:.0f}x)"
    )


def growth():
    for items, periods in ((1000, 300), (10_000, 300), (1000, 3000)):
        with tempfile.TemporaryDirectory() as folder:
            spec = Path(folder, "spec.toml")
            spec.write_text(
                f"runs = {3 if QUICK else 30}\n[problems.knapsack]\nitems = {items}\n"
                f"xor = {{ period = 10, periods = {periods}, severity = 0.6, states = 2 }}\n"
                "[heuristics.ga]\n[heuristics.hypermutation]\n[heuristics.local_search]\n"
            )
            cost = timed([*TUNER, "grid", spec])
        print(f"{items} items, {periods} periods: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    compare()
    growth()
