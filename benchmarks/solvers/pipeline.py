"""A simulated exact solver of 180 parameters: twelve stages, whose times add up.

Each stage has a switch, a method and thirteen options, some for one method only. An option shifts
its stage's own time, and trades that against the size of the search that follows the stages. So an
option matters as much as its stage's share of the time, and once one bottleneck is gone, other
options begin to count. Some numbers have a cliff, beyond which a fifth of the instances blow up.
"""

import numpy as np
from scipy.special import expit

from .simulation import positions, random_parameter
from .task import choice
from .timed import INSTANCES, Timed

STAGES = 12
OPTIONS = 13  # of a stage, besides its switch and its method
OFF_BY_DEFAULT = 3
METHODS = list("abc")
KINDS = ["switch", "real", "log", "integer", "count"]
CLIFFS = 10
BLOW_UP = 4.0  # in the log of the time


def random_space(rng):
    space = {}
    for stage in range(STAGES):
        switch, method = f"stage{stage}", f"method{stage}"
        space[switch] = choice([False, True], stage >= OFF_BY_DEFAULT)
        space[method] = choice(METHODS, METHODS[0], when={switch: True})
        for index, kind in enumerate(rng.choice(KINDS, OPTIONS)):
            when = {method: METHODS[index % len(METHODS)]} if index < 6 else {switch: True}
            table = random_parameter(rng, kind, rng.uniform(0.1, 0.9))
            space[f"{kind}{stage}_{index}"] = table | {"when": when}
    return space


class Pipeline(Timed):
    unit = 1.0

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.space = random_space(rng)
        self.home = positions(self.space, {}).reshape(STAGES, -1)[:, 2:]
        shape = self.home.shape
        importance = rng.lognormal(-1.8, 1.2, shape).clip(max=1.5)
        self.effort = 2 * importance * rng.choice([-1, 1], shape)  # slopes of a stage's log time
        self.pruning = self.effort * rng.uniform(-0.05, 0.15, shape)  # and of what it saves
        self.curvature = importance * rng.uniform(0.5, 2, shape)
        self.method_time = rng.normal(0.1, 0.5, (STAGES, len(METHODS))) * [0, 1, 1]
        self.method_saving = rng.normal(-0.03, 0.1, (STAGES, len(METHODS))) * [0, 1, 1]
        self.on = np.arange(STAGES) >= OFF_BY_DEFAULT
        self.savings = rng.uniform(0.05, 0.45, STAGES)
        self.shares = rng.dirichlet(np.full(STAGES, 0.7)) * rng.lognormal(
            0, 0.6, (2 * INSTANCES, STAGES)
        )
        self.search = 0.3 * rng.lognormal(0, 0.8, 2 * INSTANCES)
        self.size = rng.lognormal(np.log(600), 1.1, 2 * INSTANCES)
        numbers = np.array(["range" in it for it in self.space.values()]).reshape(STAGES, -1)[:, 2:]
        self.cliffs = rng.choice(np.flatnonzero(numbers), CLIFFS, replace=False)
        self.edges = rng.uniform(0.2, 0.45, CLIFFS)  # how far towards less effort each lies
        self.fragile = rng.random((2 * INSTANCES, CLIFFS)) < 0.2

    def law(self, setting, instances):
        stages = setting.reshape(STAGES, -1)
        on, moved = stages[:, 0], stages[:, 2:] - self.home
        method = np.arange(STAGES), stages[:, 1].astype(int)
        effort = (self.effort * moved + self.curvature * moved**2).sum(axis=1)
        stage_times = on * np.exp(effort + self.method_time[method])
        savings = self.savings + self.method_saving[method] + (self.pruning * moved).sum(axis=1)
        left = np.exp(self.on @ self.savings - on @ savings)
        eased = -(np.sign(self.effort) * moved).flat[self.cliffs]
        fallen = self.fragile[instances] @ expit(40 * (eased - self.edges))
        search = self.search[instances] * left * np.exp(BLOW_UP * fallen)
        return self.size[instances] * (self.shares[instances] @ stage_times + search), 3.0


PIPELINE = Pipeline(seed=1).task("pipeline", runs=1000)
