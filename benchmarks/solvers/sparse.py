"""A simulated exact solver: 80 parameters with fair defaults, of which few are worth changing.

The log of a run's median time is the instance's hardness plus the parameters' effects, which are
zero at the defaults and vary between instances.
"""

import numpy as np

from .simulation import positions, random_parameter
from .timed import INSTANCES, Timed, random_hardness

KINDS = ["switch"] * 22 + ["choice"] * 12 + ["real", "log"] * 11 + ["integer", "count"] * 12
ROLES = ["idle"] * 40 + ["harmful"] * 27 + ["ruinous"] * 4 + ["useful"] * 9
FREE = 20  # the first parameters have no condition
CONDITIONAL = 0.45  # the share of the others that have one
PAIRS = 12  # pairs of parameters that interact


def random_space(rng):
    space = {}
    for index, kind in enumerate(rng.permutation(KINDS)):
        table = random_parameter(rng, kind, rng.uniform(0.15, 0.85))
        if index >= FREE and rng.random() < CONDITIONAL:
            parent = str(rng.choice([name for name in space if "values" in space[name]]))
            values, default = space[parent]["values"], space[parent]["default"]
            wanted = default if rng.random() < 0.3 else values[rng.integers(len(values))]
            table["when"] = {parent: wanted}
        space[f"{kind}{index}"] = table
    return space


def random_effect(rng, table, home, role):
    """Knots and heights of a parameter's effect on the log time, which is zero at `home`."""
    harm = {"idle": 0.02, "harmful": 0.5, "ruinous": 3.0, "useful": 0.7}[role]
    gain = rng.uniform(0.15, 0.6) * (role == "useful")
    if "values" in table:
        knots = np.arange(len(table["values"]))
        heights = harm * rng.uniform(0.2, 1.5, len(knots))
        if gain:
            heights[rng.choice(knots[knots != home])] = -gain
        heights[int(home)] = 0
        return knots, heights
    knots = np.union1d(np.linspace(0, 1, 41), [home])
    if not gain:  # flat near the default, and steeper on one side than on the other
        steepness = np.where(knots < home, *rng.uniform(0.1, 2, 2))
        return knots, harm * steepness * np.abs(2 * (knots - home)) ** rng.uniform(1.5, 3)
    best = np.clip(home + np.copysign(1, 0.5 - home) * rng.uniform(0.25, 0.6), 0, 1)
    distance = np.abs(knots - best) / abs(home - best)
    return knots, gain * (distance ** rng.uniform(1, 2) - 1)


class Sparse(Timed):
    """`strength` multiplies all effects, and `unit` all times."""

    def __init__(self, seed, strength=1.0, unit=1.0):
        rng = np.random.default_rng(seed)
        self.strength, self.unit = strength, unit
        self.space = random_space(rng)
        self.home = positions(self.space, {})
        roles = rng.permutation(ROLES)
        self.effects = [
            random_effect(rng, *it)
            for it in zip(self.space.values(), self.home, roles, strict=True)
        ]
        self.is_choice = np.array(["values" in it for it in self.space.values()])
        mattering = np.flatnonzero(roles != "idle")
        self.pairs = np.array([rng.choice(mattering, 2, replace=False) for _ in range(PAIRS)]).T
        self.synergy = rng.normal(0, 0.4, PAIRS)
        self.tail = rng.normal(0, 0.1, len(roles)) * (roles != "idle")
        self.hardness = random_hardness(rng)
        self.sensitivity = rng.lognormal(-0.08, 0.4, (2 * INSTANCES, len(roles)))
        self.quirks = rng.normal(0, 0.04, (2 * INSTANCES, len(roles)))

    def law(self, setting, instances):
        effects = [np.interp(at, *it) for at, it in zip(setting, self.effects, strict=True)]
        moved = np.where(self.is_choice, setting != self.home, setting - self.home)
        change = (
            self.sensitivity[instances] @ effects
            + self.quirks[instances] @ moved
            + self.synergy @ moved[self.pairs].prod(axis=0)
        )
        median = self.unit * np.exp(self.hardness[instances] + self.strength * change)
        return median, 2 * np.exp(self.strength * self.tail @ moved)


SPARSE = Sparse(seed=1).task("sparse", runs=1000)
