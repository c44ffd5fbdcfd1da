"""A simulated SAT solver of 52 parameters on a competition's mixed instances, many too hard for it.

After reading and simplifying the formula, two searches race. The systematic one ends after a
lognormal time of little spread. On a satisfiable instance a lucky one may end first, after a
Weibull time whose tail is heavy if restarts are rare. Hardness spans six decades, so PAR10 mostly
counts the instances left unsolved, and only those near the cap tell settings apart by much.

The parameters interact through their mechanisms. Frequent restarts need phase saving and a fast
decay. A simplification helps only the families with its structure, and only where its size limit
admits the instance; some do the same work, and elimination hides the structure that others need.
Keeping more clauses shortens proofs but slows each step, until large instances run out of memory.
"""

import numpy as np
from scipy.special import expit, ndtr

from .simulation import noise_of, positions, random_parameter
from .task import PENALTY, Task, choice, integer, real

INSTANCES = 150
CAP = 5000.0
RUNS = 1000  # of the defaults, for which the budget pays
FAMILIES = [0.3, 0.25, 0.2, 0.15, 0.1]  # their shares of the instances
SATISFIABLE = np.array([0.3, 0.7, 0.5, 0.2, 0.8])  # the share in each family
PROOF_SPREAD = 0.25  # the standard deviation of the log of the systematic search's time
MEMORY = 1.5e5  # kept clauses times the root of the instance's size, beyond which it swaps
GRID = np.geomspace(1e-9, 1, 4000)  # shares of the time for search, over which PAR10 is integrated

# Whether each simplification is on by default, and the most that it takes off a family's log time.
TECHNIQUES = {
    "eliminate": (True, [1.2, 0.8, 0.2, 0.5, 0.0]),
    "subsume": (True, [0.4, 0.3, 0.3, 0.2, 0.1]),
    "vivify": (True, [0.7, 0.1, 0.6, 0.3, 0.0]),
    "probe": (True, [0.3, 0.4, 0.0, 0.1, 0.0]),
    "sweep": (False, [1.0, 0.0, 0.0, 0.3, 0.0]),
    "gauss": (False, [0.0, 0.0, 0.0, 3.0, 0.0]),
    "symmetry": (False, [0.0, 0.2, 1.8, 0.0, 0.0]),
}
OVERLAPPING = [("subsume", "vivify"), ("probe", "sweep")]
HIDDEN = {"gauss": 0.8, "symmetry": 0.5}  # the share of the gain that full elimination destroys
MINOR = ["switch"] * 5 + ["choice"] * 3 + ["real", "log", "integer", "count"] * 2

# What a choice adds to each family's log time.
BRANCHING = {
    "vsids": [0.0, 0.0, 0.0, 0.0, 0.0],
    "vmtf": [-0.3, 0.3, 0.4, 0.2, 0.6],
    "chb": [0.3, -0.4, -0.5, -0.2, 0.1],
}
RESTARTS = {
    "glucose": [0.0, 0.0, 0.0, 0.0, 0.0],
    "luby": [0.3, -0.2, 0.1, -0.1, -0.3],
    "geometric": [0.6, 0.0, -0.1, 0.0, -0.2],
}
MINIMISE = {"none": 0.5, "local": 0.15, "recursive": 0.0}
STRETCH = {"glucose": 1, "luby": 4, "geometric": 20}  # the mean interval, in first intervals

SEARCH = {
    "restarts": choice(RESTARTS, "glucose"),
    "interval": integer(1, 10_000, 50, log=True),
    "margin": real(1.0, 2.0, 1.25, when={"restarts": "glucose"}),
    "growth": real(1.05, 3.0, 1.5, when={"restarts": "geometric"}),
    "branching": choice(BRANCHING, "vsids"),
    "forgetting": real(0.001, 0.5, 0.05, log=True, when={"branching": ["vsids", "chb"]}),
    "phase_saving": choice([False, True], True),
    "random_share": real(0.0, 0.3, 0.0),
    "stable_share": real(0.0, 1.0, 0.5),
    "walk": choice([False, True], False),
    "walk_effort": real(0.005, 2.0, 0.05, log=True, when={"walk": True}),
    "walk_noise": real(0.0, 1.0, 0.5, when={"walk": True}),
    "kept": integer(200, 500_000, 4000, log=True),
    "glue": integer(0, 12, 2),
    "minimise": choice(MINIMISE, "recursive"),
}


def technique_space(name, on):
    return {
        name: choice([False, True], on),
        f"{name}_effort": real(0.002, 2.0, 0.1, log=True, when={name: True}),
        f"{name}_limit": real(0.01, 1000.0, 3.0, log=True, when={name: True}),
    }


class Competition:
    def __init__(self, seed):
        rng, n = np.random.default_rng(seed), 2 * INSTANCES
        self.minor = {
            f"{kind}{index}": random_parameter(rng, kind, rng.uniform(0.2, 0.8))
            for index, kind in enumerate(MINOR)
        }
        self.space = SEARCH | self.minor
        for name, (on, _) in TECHNIQUES.items():
            self.space |= technique_space(name, on)
        self.defaults = {name: table["default"] for name, table in self.space.items()}
        self.family = rng.choice(len(FAMILIES), n, p=FAMILIES)
        self.satisfiable = rng.random(n) < SATISFIABLE[self.family]
        self.size = rng.lognormal(np.array([1.0, 0.8, -1.5, -1.0, -2.0])[self.family], 1.0)
        self.hardness = rng.normal(np.log(2500), 2.3, n) + 0.3 * np.log(self.size)
        self.luck = rng.normal(-0.5, 1.0, n)  # the lucky search's log time, less the other's
        self.best_interval = rng.normal(np.log([15, 300, 500, 1000, 2000])[self.family], 0.7)
        self.best_noise = rng.normal(0.3, 0.08, n)
        self.walkable = rng.lognormal(np.array([-3.0, 0.0, -1.0, -4.0, 3.0])[self.family], 1.0)
        self.gains = {
            name: np.array(gains)[self.family] * rng.gamma(3, 1 / 3, n)
            for name, (_, gains) in TECHNIQUES.items()
        }
        self.needs = {name: rng.lognormal(rng.normal(-3, 0.8), 0.7, n) for name in TECHNIQUES}
        # A minor parameter does little on average, but reshuffles which instances are easy.
        importance = rng.exponential(0.12, (len(MINOR), 1))
        trend = rng.normal(0, 1, importance.shape)
        self.minor_slopes = importance * rng.normal(trend, 2, (len(MINOR), n))
        self.minor_curvature = 2 * importance[:, 0]

    def simplification(self, it):
        """The seconds before search, the share added to its time, and the fall in its log."""
        setup, overhead, done = 5 + 3 * self.size, 0.0, {}
        for name in TECHNIQUES:
            admitted = expit(4 * np.log(it[f"{name}_limit"] / self.size))
            effort = it[name] * admitted * it[f"{name}_effort"]
            done[name] = effort / (effort + self.needs[name])
            setup = setup + 40 * effort * self.size**1.5
            overhead = overhead + effort
        gains = {name: self.gains[name] * done[name] for name in TECHNIQUES}
        for name, share in HIDDEN.items():
            gains[name] *= 1 - share * done["eliminate"]
        twice = sum(np.minimum(gains[a], gains[b]) for a, b in OVERLAPPING)
        return setup, overhead, sum(gains.values()) - twice

    def heuristics(self, it, interval):
        """What restarts, branching and the minor parameters add to the log of the time."""
        restarts = 0.04 * (np.log(interval) - self.best_interval) ** 2
        restarts += np.array(RESTARTS[it["restarts"]])[self.family]
        restarts += np.log1p((3 if it["phase_saving"] else 150) / interval)
        branching = np.array(BRANCHING[it["branching"]])[self.family] + 6 * it["random_share"]
        if it["branching"] != "vmtf":
            branching += 0.12 * np.log(it["forgetting"] * np.sqrt(interval) / 0.6) ** 2
        moved = positions(self.minor, it) - positions(self.minor, {})
        moved = np.where(["values" in table for table in self.minor.values()], moved != 0, moved)
        return restarts + branching + moved @ self.minor_slopes + moved**2 @ self.minor_curvature

    def learning(self, it):
        """What the clause database adds to the log of the time. Hard instances want more of it."""
        kept = it["kept"] + 150 * it["glue"] ** 3
        steps = -np.clip(0.04 * self.hardness, 0.05, 0.5) * np.log(kept / 5000)
        steps += 0.4 / (1 + it["glue"]) + MINIMISE[it["minimise"]]
        swapping = 4 * expit(8 * np.log(kept * np.sqrt(self.size) / MEMORY))
        return steps + np.log1p(kept / 40_000) + swapping

    def law(self, params):
        """On every instance: the seconds before search, the systematic search's median, the lucky
        search's rate (one over its scale) and its shape."""
        it = self.defaults | params
        interval = it["interval"] * STRETCH[it["restarts"]]
        interval *= (it["margin"] / 1.25) ** 4 * (it["growth"] / 1.5) ** 3
        setup, overhead, gain = self.simplification(it)
        walk = it["walk"] * it["walk_effort"]
        work = np.exp(self.hardness - gain + self.heuristics(it, interval) + self.learning(it))
        work *= 1 + overhead + walk
        walking = (
            10 * walk * self.walkable / (1 + ((it["walk_noise"] - self.best_noise) / 0.1) ** 2)
        )
        rate = self.satisfiable * (0.3 + it["stable_share"] + walking) / (work * np.exp(self.luck))
        shape = 0.45 + 0.55 / (1 + interval / 1000)
        return setup, work / (1 - 0.7 * it["stable_share"]), rate, shape

    def solve(self, params, instance, seed, limit):
        *laws, shape = self.law(params)
        setup, median, rate = (it[instance] for it in laws)
        rng = noise_of(positions(self.space, params), instance, seed)
        systematic = median * rng.lognormal(0, PROOF_SPREAD)
        lucky = rng.weibull(shape) / rate if rate else np.inf
        seconds = float(setup + min(systematic, lucky))
        return {"seconds": min(seconds, limit), "success": seconds <= limit}

    def outcome(self, params, instances):
        """The mean seconds of a capped run, and the chance that it ends unsolved."""
        *laws, shape = self.law(params)
        setup, median, rate = (it[instances][..., None] for it in laws)
        times = np.maximum(CAP - setup, 1e-9) * GRID
        survival = ndtr(np.log(median / times) / PROOF_SPREAD) * np.exp(-((rate * times) ** shape))
        return np.minimum(setup[..., 0], CAP) + np.trapezoid(survival, times), survival[..., -1]

    def expected(self, params, instances):
        seconds, unsolved = self.outcome(params, instances)
        return seconds + (PENALTY - 1) * CAP * unsolved

    def task(self, name):
        budget = round(RUNS * self.outcome({}, np.arange(INSTANCES))[0].mean())
        return Task(name, self.space, self.solve, budget, INSTANCES, "seconds", CAP, self.expected)


COMPETITION = Competition(seed=1).task("competition")
