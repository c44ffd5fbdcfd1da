"""What the tuners are compared on: a space, instances, a way to run, and the true score."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

CAP = 20_000


def f_criterion(lengths, solved):
    """F, written out here so that the truth does not rest on the code being measured."""
    if solved.sum() < 2:
        return math.inf
    logs = np.log(lengths[solved])
    return logs.mean() + 0.450053 * logs.std(ddof=1) - math.log(solved.mean())


def log_ert(lengths, solved):
    return math.log(lengths.sum() / solved.sum()) if solved.any() else math.inf


def time_score(rank_by, lengths, solved, cap):
    """F or ln ERT. An unreliable setting scores as one that needs ten times the cap."""
    if solved.mean() <= 0.2:
        return math.log(10 * cap)
    return {"F": f_criterion, "ERT": log_ert}[rank_by](lengths, solved)


@cache
def lattice():
    """Evenly spread pairs of uniform numbers, over which a law is integrated."""
    count = 46_368  # with the Fibonacci number before it, a good lattice rule
    steps = np.arange(count)
    return (steps + 0.5) / count, (steps * 28_657 % count + 0.5) / count


@dataclass(frozen=True)
class Synthetic:
    """A task whose runs are draws from a known law.

    `law(u, v, instance, **params)` turns two uniform numbers into a run length (infinite if the
    run never finishes) or, when ranking by `best`, into a value (NaN if the run crashes).
    """

    name: str
    rank_by: str
    space: dict
    law: Callable
    optimum: float  # the lowest true score
    scales: tuple[float, ...] = (1.0,)  # an instance each; values are multiplied by it
    crash: float = math.nan  # what a crash counts as, before scaling

    @property
    def instances(self):
        return len(self.scales)

    def solve(self, params, instance, seed, limit=CAP):
        """One run, as a `call` reports it."""
        drawn = float(self.law(*np.random.default_rng(seed).random(2), instance, **params))
        if math.isnan(drawn):
            raise ArithmeticError("diverged")
        if self.rank_by == "best":
            return {"best": drawn * self.scales[instance]}
        return {"success": drawn <= limit, "evaluations": max(1, math.ceil(min(drawn, limit)))}

    def cost(self, params, instance, seed):
        """What the peers minimise, free of the instance's scale, and the evaluations used."""
        try:
            run = self.solve(params, instance, seed)
        except ArithmeticError:
            return self.crash, 0
        if self.rank_by == "best":
            return run["best"] / self.scales[instance], 0
        return math.log(run["evaluations"] if run["success"] else 10 * CAP), run["evaluations"]

    def regret(self, params):
        scores = []
        for instance in range(self.instances):
            drawn = self.law(*lattice(), instance, **params)
            if self.rank_by == "best":
                scores.append(np.nan_to_num(drawn, nan=self.crash).mean())
            else:
                lengths = np.ceil(np.clip(drawn, 1, CAP))
                scores.append(time_score(self.rank_by, lengths, drawn <= CAP, CAP))
        return float(np.mean(scores)) - self.optimum

    def spec(self):
        def solve(seed, instance, max_evaluations, **params):
            return self.solve(params, instance, seed, max_evaluations)

        return {
            "stop": {"evaluations": CAP},
            "problems": {"law": {"instance": list(range(self.instances))}},
            "heuristics": {"tuned": {"call": solve, "params": self.space}},
            "report": {"rank_by": self.rank_by},
        }

    def flat(self, heuristic, params):
        return params


@dataclass(frozen=True, eq=False)
class Real:
    """A study of real heuristics. Its true score is estimated from fresh runs.

    Values count as their relative gap to the optimum, if the problem states one.
    """

    name: str
    rank_by: str
    tables: dict  # the spec's `stop`, `problems` and `heuristics`
    checks: int = 400  # runs that estimate a true score

    def spec(self):
        return self.tables | {"report": {"rank_by": self.rank_by}}

    @cached_property
    def study(self):
        from tuner.study.spec import load_study

        return load_study(self.spec())

    @property
    def instances(self):
        return len(self.study.problems)

    @cached_property
    def space(self):
        """The joint space as the peers take it, with the heuristic as a choice."""
        heuristics = self.tables["heuristics"]
        several = len(heuristics) > 1
        space = {"heuristic": list(heuristics)} if several else {}
        for label, table in heuristics.items():
            for name, entry in table.items():
                if isinstance(entry, list | dict):
                    entry = {"values": entry} if isinstance(entry, list) else entry
                    when = {"when": {"heuristic": label}} if several else {}
                    space[f"{label}.{name}"] = entry | when
        return space

    def flat(self, heuristic, params):
        named = {f"{heuristic}.{name}": value for name, value in params.items()}
        return {"heuristic": heuristic} | {it: named[it] for it in named if it in self.space}

    @cached_property
    def _engines(self):
        from tuner.core.engine import Engine

        return [case.problem and Engine(case.problem, case.stop) for case in self.study.problems]

    def _runs(self, params, instance, seeds):
        """The evaluations, success and loss of each run."""
        heuristics, case = self.study.heuristics, self.study.problems[instance]
        heuristic = next(it for it in heuristics if it.label == params.get("heuristic", it.label))
        fixed = {it.name: it.values[0] for it in heuristic.space.parameters if len(it.values) == 1}
        given = {name.partition(".")[2]: params[name] for name in params if "." in name}
        arguments, function = heuristic.space.defaults | fixed | given, heuristic.code.load()
        for seed in seeds:
            if heuristic.way == "call":
                limit = {"max_evaluations": case.stop.evaluations} if case.stop.evaluations else {}
                run = function(seed=seed, **case.params, **arguments | limit)
                yield (run["evaluations"], run["success"], 0) if limit else (0, False, run)
                continue
            run = self._engines[instance].run(function, arguments, seed, seed + 1)
            value = run.details.periods["best"].mean() if self.rank_by == "offline" else run.best
            optimum = case.info.optimum
            yield run.evaluations, run.success, abs(value - optimum) / optimum if optimum else value

    def cost(self, params, instance, seed):
        ((evaluations, solved, loss),) = self._runs(params, instance, [seed])
        if self.rank_by in ("F", "ERT"):
            loss = math.log(evaluations if solved else 10 * evaluations)
        return loss, evaluations

    def regret(self, params):
        """The true score itself, since the best one is unknown."""
        scores, seeds = [], range(2**40, 2**40 + self.checks // self.instances)
        for instance, case in enumerate(self.study.problems):
            lengths, solved, losses = map(
                np.array, zip(*self._runs(params, instance, seeds), strict=True)
            )
            if self.rank_by in ("F", "ERT"):
                scores.append(time_score(self.rank_by, lengths, solved, case.stop.evaluations))
            else:
                scores.append(losses.mean())
        return float(np.mean(scores))
