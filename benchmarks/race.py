"""What `grid --race` saves, and how much of the full grid's effective set it keeps.

Each seed runs the race and then fills in the same store, so both see the same runs. `--time`
instead compares the processor time of a race and of a plain grid, each in a new store.
"""

import argparse
import math
import random
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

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


def timed_solver(seed, max_evaluations, instance, x, y):
    """Lognormal hardness and noise. Each instance has its own best x, and a bad x costs 20-fold."""
    own = random.Random(instance)
    slowness = own.gauss(0, 1.2) + 6 * (x - own.gauss(0.3, 0.1)) ** 2 + y
    length = math.ceil(300 * math.exp(slowness + random.Random(seed).gauss(0, 0.5)))
    return {"success": length <= max_evaluations, "evaluations": min(length, max_evaluations)}


def tour_solver(seed, instance, x, y):
    """Instances differ a hundredfold in size, and configurations by a few percent."""
    own = random.Random(instance)
    size, gap = 10 ** own.uniform(3, 5), 0.1 * (x - own.gauss(0.3, 0.1)) ** 2 + 0.02 * y
    return size * (1 + gap + random.Random(seed).expovariate(1 / 0.01))


def on_instances(solver, runs, **rest):
    x, y = ({"range": [0, 1], "points": it} for it in (10, 4))
    return {
        "runs": runs,
        "problems": {"set": {"instance": list(range(200))}},
        "heuristics": {"solver": {"call": solver, "x": x, "y": y}},
        **rest,
    }


LIMIT = {"evaluations": 10_000}
GRIDS = {
    "paper": PAPER,
    "large": LARGE,
    "PAR": on_instances(timed_solver, 1, stop=LIMIT),
    "PAR-3": on_instances(timed_solver, 3, stop=LIMIT, report={"rank_by": "PAR"}),
    "F-5": on_instances(timed_solver, 5, stop={"evaluations": 100_000}),
    "value": on_instances(tour_solver, 1),
    "value-3": on_instances(tour_solver, 3),
    "rank": on_instances(tour_solver, 1, report={"overall": "rank"}),
}


def grid(spec, seed, folder, race=False):
    store = Path(folder, "race.tuner.db")
    return tuner.grid(spec | {"seed": seed}, race=race, store=store, jobs=1, quiet=True)


def ranking(report):
    """A row a configuration, in the same order for every report of a grid."""
    rows = report.as_json()["ranking"]
    return report.ranking.set_axis(
        [f"{it['heuristic']} {it['params']}" for it in rows]
    ).sort_index()


def cost(report):
    return report.results.runs["evaluations"].sum() or len(report.results.runs)


def measure(spec, seed):
    with tempfile.TemporaryDirectory() as folder:
        raced, full = grid(spec, seed, folder, race=True), grid(spec, seed, folder)
        saving = cost(full) / cost(raced)
        raced, full = ranking(raced), ranking(full)
    lost = full["effective"] & ~raced["effective"]
    return (
        saving,
        raced["effective"][full["effective"]].mean(),
        raced["rank"].idxmin() == full["rank"].idxmin(),
        full["contender"][raced["rank"].idxmin()],
        spearmanr(raced["rank"], full["rank"]).statistic,
        min(full["score"][lost] / full["score"][full["rank"].idxmin()], default=np.inf),
    )


def seconds(spec, seed, race):
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        grid(spec, seed, folder, race)
        return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grids", nargs="+", choices=GRIDS, default=list(GRIDS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--time", action="store_true", help="for the grids of built-ins")
    options = parser.parse_args()
    for name in options.grids:
        spec, seeds = GRIDS[name], range(options.seeds)
        if options.time:
            times = [[seconds(spec, seed, race) for race in (True, False)] for seed in seeds]
            raced, plain = np.median(times, axis=0)
            print(f"{name}: {raced:.1f} s raced, {plain:.1f} s plain", flush=True)
            continue
        saving, kept, same, close, agreement, lost = np.array([measure(spec, it) for it in seeds]).T
        print(
            f"{name}: {saving.mean():.2f}x cheaper, {kept.mean():.1%} of the effective set kept "
            f"(least {kept.min():.1%}), the same winner in {same.mean():.0%} "
            f"and a contender of the full grid in {close.mean():.0%}, "
            f"rank correlation {agreement.mean():.3f}; "
            f"the best effective one that was lost scores {lost.min():.2f} times the winner",
            flush=True,
        )


if __name__ == "__main__":
    main()
