"""Moving Peaks and GMPB: the errors beside reference figures, and the speed beside DEAP.

    python benchmarks/moving_peaks.py [--quick] [errors | speed] [--deap examples/pso/multiswarm.py]

DEAP's example is in its source distribution. Without it, the baseline is DEAP's objective alone,
which any swarm in DEAP is slower than. The exit status is 1 if an error is off its reference.
"""

import argparse
import math
import os
import random
import runpy
import sys
import tempfile
import time
from pathlib import Path

from measuring import STUDIES, TUNER, timed

import tuner

RUNS = 31
TOLERANCE = 3  # combined standard errors
MPB = {"use": "moving_peaks"}
MQSO = {"use": "mqso"}
SPSO = {"use": f"{STUDIES / 'spso_ap_ad.py'}:spso_ap_ad"}


def ball(radius, anti_convergence=False):
    return MQSO | {"cloud": "ball", "cloud_radius": radius, "anti_convergence": anti_convergence}


def gmpb(instance, version=2025):
    return {"use": "gmpb", "instance": instance, "version": version}


# Mean and standard error of the offline error and of the error before change. The first row is
# Blackwell and Branke's (2006), and the second that distributed with EDOLAB (2025). The others come
# from an independent prototype of the same definitions.
REFERENCES = [
    (MPB, ball(1), (1.75, 0.06), None),
    (gmpb("F5"), SPSO, (2.11, 0.04), (1.53, 0.04)),
    (MPB, ball(0.5), (1.46, 0.09), (0.64, 0.09)),
    (MPB, ball(1, anti_convergence=True), (1.79, 0.08), (0.78, 0.08)),
    (MPB | {"shift": 2}, ball(2), (2.57, 0.07), None),
    (MPB | {"shift": 2}, ball(1), (2.07, 0.07), None),
    (MPB | {"shift": 5}, ball(5), (4.88, 0.09), None),
    (MPB | {"shift": 5}, ball(2.5), (3.96, 0.08), None),
    (MPB, MQSO, (2.11, 0.06), (0.89, 0.06)),
    (MPB, SPSO, (1.06, 0.06), (0.59, 0.07)),
    (gmpb("F2"), MQSO, (1.99, 0.06), (1.37, 0.06)),
    (gmpb("F2"), SPSO, (1.44, 0.05), (1.03, 0.04)),
    (gmpb("F5"), MQSO, (2.94, 0.04), (2.34, 0.04)),
    (gmpb("F8"), MQSO, (6.84, 0.20), (5.30, 0.18)),
    (gmpb("F8"), SPSO, (5.69, 0.25), (4.37, 0.23)),
    (gmpb("F8", 2024), MQSO, (9.41, 0.23), (7.30, 0.18)),
    (gmpb("F8", 2024), SPSO, (6.59, 0.26), (4.95, 0.23)),
    (gmpb("F8", 2022), MQSO, (19.55, 0.42), (14.99, 0.38)),
    (gmpb("F8", 2022), SPSO, (13.20, 0.61), (9.64, 0.53)),
]


def described(table):
    name, *settings = table.items()
    return " ".join([name[1].rpartition(":")[2], *(f"{key}={value}" for key, value in settings)])


def errors(runs):
    """Prints each figure, and returns whether all agree."""
    agree = True
    for problem, heuristic, *references in REFERENCES:
        spec = {"runs": runs, "problems": {"p": problem}, "heuristics": {"h": heuristic}}
        with tempfile.TemporaryDirectory() as folder:
            table = tuner.grid(spec, store=Path(folder, "runs.db"), quiet=True).runs
        print(f"{described(problem)}, {described(heuristic)}")
        for name, known in zip(("offline_error", "error_before_change"), references, strict=True):
            if known:
                mean, se = table[name].mean(), table[name].sem()
                z = (mean - known[0]) / math.hypot(se, known[1])
                agree &= abs(z) <= TOLERANCE
                print(f"  {name} {mean:.2f} ± {se:.2f}; {known[0]} ± {known[1]}; z = {z:+.1f}")
    return agree


def deap_rate(example):
    from deap.benchmarks import movingpeaks

    if example:
        module = runpy.run_path(example)
        peaks, work = module["mpb"], lambda: module["main"](verbose=False)
    else:
        peaks = movingpeaks.MovingPeaks(dim=5, **movingpeaks.SCENARIO_2)
        points = [[random.uniform(0, 100) for _ in range(5)] for _ in range(100_000)]
        work = lambda: list(map(peaks, points))  # noqa: E731
    started = time.process_time()
    work()
    return peaks.nevals / (time.process_time() - started)


def speed(example):
    """The whole command, from start-up to report, in CPU seconds. The first call compiles."""
    with tempfile.TemporaryDirectory() as folder:
        spec, costs = Path(folder, "spec.toml"), []
        spec.write_text(f"runs = {RUNS}\n[problems.moving_peaks]\n[heuristics.mqso]\n")
        for attempt in range(3):
            before = sum(os.times()[2:4])
            timed([*TUNER, "grid", spec, "-j1", "--store", Path(folder, f"{attempt}.db")])
            costs.append(sum(os.times()[2:4]) - before)
    ours, theirs = RUNS * 500_000 / min(costs), deap_rate(example)
    print(
        f"tuner grid, {RUNS} runs: {min(costs):.2f} CPU s, {ours:,.0f} evaluations a second; "
        f"DEAP's {'example' if example else 'objective alone'} {theirs:,.0f} ({ours / theirs:.0f}x)"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["errors", "speed"])
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--deap")
    options = parser.parse_args()
    if options.part != "errors":
        speed(options.deap)
    if options.part != "speed":
        sys.exit(not errors(8 if options.quick else RUNS))
