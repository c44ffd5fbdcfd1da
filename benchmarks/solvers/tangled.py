"""A simulated heuristic: 30 parameters that interact strongly, with poor defaults.

A run's value is the instance's optimum plus a noisy gap. The gap grows with the distance from
narrow valleys that run across groups of numbers, so a number's best value depends on the others'.
A choice moves each group's valley, pairs of switches pay only together, and the two families of
instances have their valleys in different places.
"""

import numpy as np

from .simulation import noise_of, positions, random_parameter
from .task import Task

INSTANCES = 60
GROUPS = 5  # of a choice and three numbers; then come pairs of switches and idle numbers
PAIRS = 3
IDLE = 4
NUMBERS = ["real", "log", "integer", "count"]
NARROWNESS = np.array([5.0, 2.5, 0.8])  # across a valley, twice, and along it
NOISE = 0.3  # the standard deviation of a gap's log


class Tangled:
    def __init__(self, seed, instances=INSTANCES):
        rng = np.random.default_rng(seed)
        kinds = ["choice"] * GROUPS + ["switch"] * 2 * PAIRS
        kinds += list(rng.choice(NUMBERS, 3 * GROUPS + IDLE))
        self.space = {
            f"{kind}{index}": random_parameter(rng, kind, rng.uniform(0.05, 0.95))
            for index, kind in enumerate(kinds)
        }
        names = list(self.space)
        for name, parent in zip(names[-IDLE:], names[GROUPS:], strict=False):
            self.space[name]["when"] = {parent: True}
        self.home = positions(self.space, {})
        self.weights = rng.permutation(np.geomspace(1.2, 0.4, GROUPS))
        self.axes = np.linalg.qr(rng.normal(size=(GROUPS, 3, 3))).Q * NARROWNESS
        self.centres = rng.uniform(0.3, 0.7, (GROUPS, 1, 3)) + rng.normal(0, 0.15, (GROUPS, 6, 3))
        family = (rng.random(2 * instances) < 0.4).astype(int)
        self.floors = rng.uniform(0, 0.4, (2, GROUPS, 6))[family]
        self.shifts = rng.normal(0, 0.12, (2, GROUPS, 3))[family]
        self.shifts += rng.normal(0, 0.03, self.shifts.shape)
        self.optima = 1000 * rng.lognormal(0, 0.3, 2 * instances)
        self.hardness = 0.005 * rng.lognormal(0.4 * family, 0.3)

    def gap(self, setting, instances):
        """The mean distance from each instance's optimum."""
        choices, switches, numbers, _ = np.split(
            setting, np.cumsum([GROUPS, 2 * PAIRS, 3 * GROUPS])
        )
        chosen = np.arange(GROUPS), choices.astype(int)
        offsets = numbers.reshape(GROUPS, 3) - self.centres[chosen] - self.shifts[instances]
        squares = (np.einsum("...gi,gij->...gj", offsets, self.axes) ** 2).sum(axis=-1)
        valleys = (squares / (1 + squares) + self.floors[instances][..., *chosen]) @ self.weights
        flipped = (switches != self.home[GROUPS : GROUPS + 2 * PAIRS]).reshape(PAIRS, 2).sum(axis=1)
        pairs = np.array([0, 0.15, -0.25])[flipped].sum()
        return self.optima[instances] * self.hardness[instances] * np.exp(valleys + pairs)

    def solve(self, params, instance, seed, limit):
        setting = positions(self.space, params)
        luck = noise_of(setting, instance, seed).lognormal(-(NOISE**2) / 2, NOISE)
        return {"best": float(self.optima[instance] + self.gap(setting, instance) * luck)}

    def expected(self, params, instances):
        """The gap alone, since no setting changes the optima."""
        return self.gap(positions(self.space, params), instances)


_SOLVER = Tangled(seed=1)
TANGLED = Task(
    "tangled",
    _SOLVER.space,
    _SOLVER.solve,
    budget=1000,
    instances=INSTANCES,
    expected=_SOLVER.expected,
)
