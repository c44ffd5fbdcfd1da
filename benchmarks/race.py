"""What `grid --race` saves, and how much of the full grid's effective set it keeps.

Each seed runs the race and then fills in the same store, so both see the same runs.
"""

import argparse
import tempfile
import tomllib
from pathlib import Path

import numpy as np

import tuner

PAPER = tomllib.loads((Path(__file__).parents[1] / "studies" / "grid_tsp.toml").read_text())
LARGE = {
    "runs": 100,
    "stop": {"evaluations": 3000, "target": "optimum"},
    "problems": {"grid_tsp": {"width": 3, "height": 3}},
    "heuristics": {
        "fsa": {
            "T0": {"range": [1e-4, 100], "log": True, "points": 10},
            "n0": {"range": [1, 1000], "log": True, "points": 10},
            "alpha": {"range": [0.5, 2], "points": 5},
            "radius": {"range": [0.02, 10], "log": True, "points": 10},
        }
    },
}


def effective(report):
    ranking = report.as_json()["ranking"]
    return {(it["heuristic"], *it["params"].items()) for it in ranking if it["effective"]}


def evaluations(report):
    return report.results.runs["evaluations"].sum()


def measure(spec, seed):
    with tempfile.TemporaryDirectory() as folder:
        options = {"store": Path(folder, "race.tuner.db"), "jobs": 1, "quiet": True}
        raced = tuner.grid(spec | {"seed": seed}, race=True, **options)
        kept, spent = effective(raced), evaluations(raced)
        full = tuner.grid(spec | {"seed": seed}, **options)
        return evaluations(full) / spent, len(kept & effective(full)) / len(effective(full))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two seeds of the smaller grid")
    quick = parser.parse_args().quick
    grids = {"The F paper's grid": PAPER}
    if not quick:
        grids["5000 configurations"] = LARGE
    for name, spec in grids.items():
        saving, kept = np.array([measure(spec, seed) for seed in range(2 if quick else 20)]).T
        print(
            f"{name}: {saving.mean():.2f}x fewer evaluations, "
            f"{kept.mean():.1%} of the effective set kept (least {kept.min():.1%})",
            flush=True,
        )


if __name__ == "__main__":
    main()
