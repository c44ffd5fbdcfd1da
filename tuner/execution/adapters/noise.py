"""Fresh evaluations for a `call` whose result is its luckiest value of `problem(x)`.

The rules are those of the engine's runs, in `tuner.core.runs.noise`.
"""

import math
import statistics
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from tuner.core.errors import RunError
from tuner.core.outcome import Outcome
from tuner.core.problem import NOISE, sign_of
from tuner.core.runs.noise import CHECKS, NO_VALUE, ROUNDING, SAMPLE, descent_to
from tuner.execution.adapters.reported import meets_target
from tuner.study.model import ProblemCase


class BestSeen:
    """The best of the evaluations that a run has asked for."""

    def __init__(self, problem: ProblemCase) -> None:
        self._problem, self._sign = problem, sign_of(problem.info.goal)
        self._point: NDArray[Any] | None = None
        self._loss, self._evaluations = math.inf, 0

    def note(self, point: NDArray[Any], value: float) -> None:
        self._evaluations += 1
        if self._sign * value < self._loss:
            self._point, self._loss = point.copy(), self._sign * value

    def rescored(self, outcome: Outcome, evaluate: Callable[[NDArray[Any]], float]) -> Outcome:
        """The outcome with the mean of fresh values, if it reports this one and that was luck."""
        point, seen = self._point, self._sign * self._loss
        if point is None or outcome.best is None or not _same(outcome.best, seen):
            return outcome
        if all(_same(evaluate(point.copy()), seen) for _ in self._times(CHECKS)):
            return outcome
        values = [evaluate(point.copy()) for _ in self._times(SAMPLE)]
        if math.isnan(mean := sum(values) / len(values)):
            raise RunError(NO_VALUE)
        if (trace := outcome.details.trace) is not None and len(trace):
            trace["value"] = self._sign * descent_to(self._sign * mean, self._sign * trace["value"])
        success = meets_target(mean, self._problem)
        deviation = statistics.stdev(values) if math.isfinite(mean) else 0.0
        return outcome._replace(
            best=mean,
            success=outcome.success if success is None else success,
            extras={**(outcome.extras or {}), NOISE: deviation},
        )

    def _times(self, rule: tuple[int, int, int]) -> range:
        fewest, most, one_in = rule
        return range(min(max(self._evaluations // one_in, fewest), most))


def _same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=ROUNDING)
