"""How often a held-out verdict is other than "unclear" where no setting is better.

    python -m benchmarks.solvers.null [--studies N] [--instances 5 15 50]

A setting is a direction, an instance has a random normal vector, and the setting's effect on the
instance is their product. So settings differ on each instance, and tuning finds a real gain on the
training ones, yet over the population every setting has the very same law. Each study draws new
instances. A study that recommends the defaults has no verdict.
"""

import argparse
from collections import Counter
from functools import partial
from itertools import product

import numpy as np
from scipy.stats import binomtest

from .ours import refined
from .simulation import noise_of, positions
from .task import Task, choice, real

SPACE = {f"x{index}": real(0.0, 1.0, 0.5) for index in range(4)} | {
    "on": choice([False, True], False)
}
EFFECT = 0.7  # standard deviations of the log of a run's time or value
HARDNESS = 1.0
NOISE = 0.2
MEDIAN = 1000.0
CAP = 10 * MEDIAN  # about 3% of the runs reach it


def draw(study, params, instance, seed):
    setting = positions(SPACE, params)
    direction = np.concatenate([np.cos(2 * setting), np.sin(2 * setting)]) / np.sqrt(len(setting))
    rng = np.random.default_rng([study, instance])
    effect = rng.normal(0, HARDNESS) + rng.normal(0, EFFECT, len(direction)) @ direction
    return float(MEDIAN * np.exp(effect + noise_of(setting, instance, seed).normal(0, NOISE)))


def by_value(study, params, instance, seed, limit):
    return {"best": draw(study, params, instance, seed)}


def by_time(study, params, instance, seed, limit):
    seconds = draw(study, params, instance, seed)
    return {"seconds": min(seconds, limit), "success": seconds <= limit}


MEASURES = {"value": (by_value, {}), "PAR10": (by_time, {"cost": "seconds", "cap": CAP})}


def held_out_verdicts(measure, instances, runs, study):
    solver, limits = MEASURES[measure]
    spec = Task("null", SPACE, partial(solver, study), runs, instances, **limits).spec()
    spec["problems"]["test"] = {"instance": list(range(instances, 2 * instances))}
    spec["refine"] = {"runs": runs, "test": ["test"]}
    comparisons = refined(spec, study)["refine"]["comparisons"]
    return [it["verdict"] for it in comparisons if it["on"] == "held_out"]


def summary(verdicts):
    if not (total := verdicts.total()):
        return "no verdicts"
    wrong = total - verdicts["unclear"]
    low, high = binomtest(wrong, total).proportion_ci()
    return (
        f"{wrong / total:.1%} of {total} verdicts (95%: {low:.1%} to {high:.1%});"
        f" {verdicts['better']} better, {verdicts['worse']} worse"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--studies", type=int, default=100, help="for each row")
    parser.add_argument("--instances", nargs="+", type=int, default=[5, 15, 50], help="held out")
    parser.add_argument("--runs", type=int, default=400, help="a study's budget")
    options = parser.parse_args()
    pooled = Counter()
    for row, (measure, instances) in enumerate(product(MEASURES, options.instances)):
        verdicts = Counter()
        for study in range(row * options.studies, (row + 1) * options.studies):
            verdicts.update(held_out_verdicts(measure, instances, options.runs, study))
        print(f"{measure}, {instances} instances: {summary(verdicts)}", flush=True)
        pooled += verdicts
    print(f"All: {summary(pooled)}")


if __name__ == "__main__":
    main()
