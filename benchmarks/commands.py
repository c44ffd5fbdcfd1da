"""Every command and Python entry point, start-up included, on a small study and four large ones.

    python benchmarks/commands.py [--quick]

Cold is a `grid` with no compiled kernels on disk. All other times have them.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import TUNER, fastest, timed

FSA = "[heuristics.fsa]\nT0 = { range = [0.001, 10], log = true, points = %d }\n"
RADIUS = "radius = { range = [0.1, 2], log = true, points = %d }\n"
TARGET = 'stop = { evaluations = 2000, target = "optimum" }\n[problems.grid_tsp]\n'
SPECS = {
    "8 configurations": TARGET + FSA % 4 + RADIUS % 2,
    "5000 configurations": TARGET + FSA % 100 + RADIUS % 50,
    "200 problems": "stop = { evaluations = 2000 }\n[problems.knapsack]\nitems = 200\n"
    f"instance = {list(range(1, 201))}\n" + FSA % 4 + RADIUS % 2,
    "1002 cities": 'stop = { evaluations = 200_000 }\n[problems.tsp]\nfile = "cities.csv"\n'
    + FSA % 8,
    "10,000 items": "stop = { evaluations = 10_000 }\n[problems.knapsack]\nitems = 10_000\n"
    + FSA % 4
    + RADIUS % 2,
}
PYTHON = [sys.executable, "-c"]
STEPS = {
    "grid, cold": [*TUNER, "grid", "spec.toml", "--store", "cold.db"],
    "grid": [*TUNER, "grid", "spec.toml"],
    "grid again": [*TUNER, "grid", "spec.toml"],
    "grid --race": [*TUNER, "grid", "spec.toml", "--race", "--store", "race.db"],
    "check": [*TUNER, "check", "spec.toml"],
    "report": [*TUNER, "report", "spec.toml"],
    "report --json": [*TUNER, "report", "spec.toml", "--json"],
    "report -o x.html": [*TUNER, "report", "spec.toml", "-o", "x.html"],
    "export": [*TUNER, "export", "spec.toml", "-o", "runs.csv"],
    "report runs.csv": [*TUNER, "report", "runs.csv"],
    "replay": [*TUNER, "replay", "spec.toml"],
    "merge": [*TUNER, "merge", "spec.tuner.db", "cold.db", "-o", "joint.db"],
    "prune": [*TUNER, "prune", "spec.toml"],
    "refine, 1000 runs": [*TUNER, "refine", "spec.toml"],
    "tuner.grid": [*PYTHON, "import tuner; tuner.grid('spec.toml', store='a.db').ranking"],
    "tuner.load": [*PYTHON, "import tuner; r = tuner.load('a.db'); r.runs, r.ranking, r.impact"],
    "tuner.refine": [*PYTHON, "import tuner; tuner.refine('spec.toml', store='b.db').ranking"],
}


def time_steps(spec):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "spec.toml").write_text(f"runs = 20\n{spec}[refine]\nruns = 1000\n")
        places = np.random.default_rng(1).random((1002, 2))
        np.savetxt(Path(folder, "cities.csv"), places, delimiter=",", header="x,y", comments="")
        cache = {"TUNER_CACHE_DIR": str(Path(folder, "cache"))}
        return [timed(command, cache, folder).cpu_seconds for command in STEPS.values()]


if __name__ == "__main__":
    names = list(SPECS)[:1] if "--quick" in sys.argv else list(SPECS)
    columns = [time_steps(SPECS[name]) for name in names]
    print("| CPU seconds |", " | ".join(names), "|")
    for step, *seconds in zip(STEPS, *columns, strict=True):
        print(f"| `{step}` |", " | ".join(f"{each:.1f}" for each in seconds), "|")
    for command in (["list"], ["init", "--list"]):
        print(f"tuner {' '.join(command)}: {fastest([*TUNER, *command], 3):.2f} s")
    for imports in ("numpy", "numba, pandas", "optuna, pandas, scipy.stats"):
        print(f"import {imports}: {fastest([*PYTHON, f'import {imports}'], 3):.2f} s")
