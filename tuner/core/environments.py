"""Steps through a problem's `environments` as a run's periods pass."""

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from tuner.core.errors import RunError
from tuner.core.objective import Callbacks, Objective
from tuner.core.outcome import Outcome
from tuner.core.problem import Changes, Problem, Stop, target_at, threshold
from tuner.core.runs import Run
from tuner.core.runs.generated import GeneratedRun


class Environments:
    def __init__(
        self, run: Run, problem: Problem, stop: Stop, objective: Objective, callbacks: Callbacks
    ) -> None:
        assert isinstance(run, GeneratedRun) and isinstance(problem.changes, Changes)
        self._run, self._problem, self._stop, self._objective = run, problem, stop, objective
        self._optimum_moves = problem.changes.optimum_moves
        self._optima: list[float] = []
        run.on_change = callbacks.address_of(self._advance)

    def begin(self, keywords: Mapping[str, Any], change_seed: int) -> None:
        """Bring in a run's first environment. `keywords` reach the objective in every one."""
        assert self._problem.environments
        self._upcoming = iter(self._problem.environments(np.random.default_rng(change_seed)))
        self._keywords, self._optima = keywords, []
        self._advance()

    def _advance(self) -> float:
        keywords, optimum = take_environment(self._upcoming, self._run.period)
        if (optimum is not None) != self._optimum_moves:
            raise RunError('some environments give their "optimum" and others do not; give all')
        if optimum is not None:
            self._optima.append(optimum)
            self._aim_at(optimum)
        self._objective.supply({**self._keywords, **keywords})
        return 0.0

    def _aim_at(self, optimum: float) -> None:
        goal, gap = self._problem.goal, self._stop.gap
        target = self._stop.target if gap is None else target_at(gap, goal, optimum)
        if target is not None:
            self._run.target = threshold(target, goal, optimum)

    def with_optima(self, outcome: Outcome) -> Outcome:
        if not self._optimum_moves:
            return outcome
        return outcome._replace(details=outcome.details._replace(optima=np.array(self._optima)))


def take_environment(upcoming: Iterator[Any], period: int) -> tuple[dict[str, Any], float | None]:
    """The objective's keywords in the next period, and its optimum if that is told."""
    try:
        environment = next(upcoming)
    except StopIteration:
        raise RunError(
            f"the environments ended after {period}; yield one for every period, or lower `periods`"
        ) from None
    if not isinstance(environment, Mapping):
        raise RunError(
            "an environment has to be a dict of the objective's keywords, "
            f'such as {{"centre": centre}}, not {environment!r:.80}'
        )
    keywords = dict(environment)
    if (optimum := keywords.pop("optimum", None)) is None:
        return keywords, None
    if not isinstance(optimum, Real) or not math.isfinite(optimum):
        raise RunError(
            f'an environment\'s "optimum" has to be its best value, a number, not {optimum!r:.80}'
        )
    return keywords, float(optimum)
