"""What the tuners are compared on: a solver, its space, its instances and a held-out score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

PENALTY = 10  # an unsolved run costs this many times the cap: PAR10
SCORING_SEED = 2**31 - 1000  # held-out runs have the same seeds for every setting


def choice(values, default, **more):
    return {"values": list(values), "default": default, **more}


def real(low, high, default, **more):
    return {"range": [low, high], "default": default, **more}


def integer(low, high, default, **more):
    return real(low, high, default, integer=True, **more)


def is_active(table, params):
    """Whether a parameter's `when` holds. Each parent has one wanted value or a list of them."""
    return all(
        params.get(parent) in (wanted if isinstance(wanted, list) else [wanted])
        for parent, wanted in table.get("when", {}).items()
    )


@dataclass(frozen=True, eq=False)
class Task:
    """A solver to tune. Instances are numbers: first those for training, then as many held out.

    `solver(params, instance, seed, limit)` is given the active parameters and answers as a `call`
    does. With a `cost` it reports that and `success`, and stops at `limit`; without one it
    reports `best`, of which less is better. Our budget is in summed cost, or else in runs.
    """

    name: str
    space: dict  # as in a spec, parents first; `when` is a table
    solver: Callable
    budget: float
    instances: int  # for training
    cost: str | None = None  # "seconds" or "evaluations"
    cap: float | None = None  # the most that a run may cost
    expected: Callable | None = None  # (params, instances) -> exact mean losses, where known
    repetitions: int = 4  # otherwise, the runs on each held-out instance that estimate them

    @property
    def unit(self):
        """The budget's key in `[refine]`."""
        return {None: "runs", "seconds": "run_seconds", "evaluations": "evaluations"}[self.cost]

    @property
    def defaults(self):
        """The default setting; None if a parameter has no default."""
        return self.complete({}) if all("default" in it for it in self.space.values()) else None

    def complete(self, params):
        """The active parameters of a setting, with defaults for those that it leaves out."""
        active = {}
        for name, table in self.space.items():
            if is_active(table, active):
                active[name] = params[name] if name in params else table["default"]
        return active

    def run(self, params, instance, seed, limit=None):
        limit = self.cap if limit is None else min(limit, self.cap)
        return self.solver(self.complete(params), instance, seed, limit)

    def loss(self, result):
        """What an uncut run adds to the score."""
        if self.cost is None:
            return result["best"]
        return result[self.cost] if result["success"] else PENALTY * self.cap

    def score(self, params):
        """The mean loss on the held-out instances."""
        held_out = range(self.instances, 2 * self.instances)
        if self.expected:
            return float(np.mean(self.expected(self.complete(params), np.array(held_out))))
        seeds = range(SCORING_SEED, SCORING_SEED + self.repetitions)
        runs = [self.run(params, instance, seed) for instance in held_out for seed in seeds]
        return float(np.mean([self.loss(it) for it in runs]))

    def spec(self, budget=None):
        """A spec for `tuner refine`, with the training instances only."""

        def by_value(seed, instance, **params):
            return self.run(params, instance, seed)

        def by_seconds(seed, instance, max_seconds, **params):
            return self.run(params, instance, seed, max_seconds)

        def by_evaluations(seed, instance, max_evaluations, **params):
            return self.run(params, instance, seed, max_evaluations)

        heuristic = {"call": by_value, "params": self.space}
        spec = {
            "title": self.name,
            "problems": {"train": {"instance": list(range(self.instances))}},
            "heuristics": {"tuned": heuristic},
            "report": {"rank_by": "best"},
        }
        if self.cost == "seconds":
            heuristic |= {"call": by_seconds, "timeout": self.cap}
        elif self.cost == "evaluations":
            heuristic["call"] = by_evaluations
            spec["stop"] = {"evaluations": self.cap}
        if self.cost:
            spec["report"] = {"rank_by": "PAR", "cost": self.cost, "penalty": PENALTY}
        return spec | {"refine": {self.unit: budget or self.budget}}
