"""A simulated heuristic of 20 parameters with no defaults, on instances that disagree.

There are three algorithms and three families of instances. Two algorithms are each excellent on one
family and poor elsewhere; the third is best on average, but only when well tuned. Each instance
has its own best numbers, which depend on its family and size. Overshooting a number costs more
than falling short, ripples make local optima, and now and then a run stalls far from the optimum.
"""

import numpy as np

from .simulation import noise_of, positions, random_parameter
from .task import Task, choice

INSTANCES = 80
FAMILIES = [0.45, 0.35, 0.2]  # their shares of the instances
ALGORITHMS = ["a", "b", "c"]
FLOORS = np.array([[-0.9, 0.7, 0.6], [0.7, -0.9, 0.5], [-0.2, -0.2, -0.3]])  # log gaps by family
TOUCHINESS = np.array([0.6, 0.6, 1.3])  # of each algorithm, to its own numbers
OWN = 4  # numbers of each algorithm
SHARED = 6
NUMBERS = ["real", "log", "integer", "count"]
NOISE = 0.25  # the standard deviation of a gap's log
STALLS = 0.05  # the share of runs that stall
STALLED = 4.0  # and how many times larger their gap is


class Portfolio:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.space = {
            "algorithm": choice(ALGORITHMS, "a"),
            "start": choice(list("abcd"), "a"),
        }
        owners = [None] * SHARED + [it for it in ALGORITHMS for _ in range(OWN)]
        for index, owner in enumerate(owners):
            kind = str(rng.choice(NUMBERS))
            when = {"when": {"algorithm": owner}} if owner else {}
            self.space[f"{kind}{index}"] = random_parameter(rng, kind, 0.5) | when
        count = len(owners)
        self.weights = rng.lognormal(0.3, 0.7, count) * np.array(
            [
                [1 if it is None else touchiness * (it == algorithm) for it in owners]
                for algorithm, touchiness in zip(ALGORITHMS, TOUCHINESS, strict=True)
            ]
        )
        self.family = rng.choice(len(FAMILIES), 2 * INSTANCES, p=FAMILIES)
        size = rng.normal(0, 1, 2 * INSTANCES)
        centres = rng.uniform(0.1, 0.9, count) + rng.normal(0, 0.15, (len(FAMILIES), count))
        self.wanted = centres[self.family] + np.outer(size, rng.normal(0, 0.07, count))
        self.steep_side = rng.choice([-1, 1], count)
        self.waves = rng.uniform(15, 30, count)
        self.starts = rng.normal(0, 0.2, (4, len(FAMILIES)))
        self.optima = 5000 * np.exp(0.5 * size)
        self.hardness = 0.004 * self.optima * rng.lognormal(0, 0.3, 2 * INSTANCES)

    def gap(self, setting, instances):
        """The mean distance from each instance's optimum."""
        algorithm, start = setting[:2].astype(int)
        numbers, family = setting[2:], self.family[instances]
        missed = self.steep_side * (numbers - self.wanted[instances])
        harm = np.tanh(np.where(missed > 0, 2.0, -0.7) * missed) ** 1.5
        harm = 0.5 * harm + 0.02 * np.sin(self.waves * numbers)
        level = FLOORS[algorithm, family] + self.starts[start, family]
        return self.hardness[instances] * np.exp(level + harm @ self.weights[algorithm])

    def solve(self, params, instance, seed, limit):
        setting = positions(self.space, params)
        rng = noise_of(setting, instance, seed)
        luck = rng.lognormal(-(NOISE**2) / 2, NOISE) * (STALLED if rng.random() < STALLS else 1)
        luck /= 1 + STALLS * (STALLED - 1)
        return {"best": float(self.optima[instance] + self.gap(setting, instance) * luck)}

    def expected(self, params, instances):
        """The gap alone, since no setting changes the optima."""
        return self.gap(positions(self.space, params), instances)


def without_defaults(space):
    return {
        name: {key: value for key, value in table.items() if key != "default"}
        for name, table in space.items()
    }


_SOLVER = Portfolio(seed=1)
PORTFOLIO = Task(
    "portfolio",
    without_defaults(_SOLVER.space),
    _SOLVER.solve,
    budget=1000,
    instances=INSTANCES,
    expected=_SOLVER.expected,
)
