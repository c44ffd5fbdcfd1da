"""Fresh evaluations of a run's best point.

The lowest of many noisy values is mostly luck. So a best point is evaluated again, and if it gives
another value, it is worth the mean of fresh ones. The heuristic sees none of these, and they do not
count as its evaluations.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuner.core.compiled import inlined, kernel
from tuner.core.errors import RunError
from tuner.core.layout import call_native
from tuner.core.problem import Point
from tuner.core.struct import Struct

NO_VALUE = "the objective returned NaN; return inf for a point that has no value"
ROUNDING = 1e-12  # relative; a sum taken in another order is no noise

# Evaluations as (fewest, most, one for so many of the budget), so that slow objectives pay little.
CHECKS = (1, 8, 20)  # eight, since noise of few values may well give the same one again
SAMPLE = (5, 30, 10)
MARGIN = 2.0  # standard errors by which a noisy point must meet the target to end the search


class Noise(Struct):
    possible: bool
    seen: bool  # in this run
    deviation: float  # of the last sample

    @inlined
    def begin(self) -> None:
        self.seen, self.deviation = False, 0.0

    @kernel
    def score(self, run: Any, x: Point, value: float) -> float:
        """The value of `x` without the luck of the evaluation that gave `value`."""
        return value if self.repeats(run, x, value) else self.sample(run, x, math.inf)

    @kernel
    def afresh(self, run: Any, x: Point, value: float) -> float:
        """A value without luck for a point that was the best for a while. One evaluation will do,
        since measures average over many such points."""
        again = fresh_value(run, x) if self.seen else value
        return again if math.isfinite(again) else value

    @kernel
    def confirm(self, run: Any, x: Point, value: float) -> float:
        """A cautious value for `x`, which has met the target once."""
        if self.repeats(run, x, value):
            return value
        mean = self.sample(run, x, run.target)
        return mean + MARGIN * self.deviation / math.sqrt(evaluations_for(run, SAMPLE))

    @inlined
    def repeats(self, run: Any, x: Point, value: float) -> bool:
        for _ in range(0 if self.seen else evaluations_for(run, CHECKS)):
            again = fresh_value(run, x)
            if again != value and not abs(again - value) <= ROUNDING * abs(value):
                self.seen = True
                break
        return not self.seen

    @kernel
    def sample(self, run: Any, x: Point, hopeless: float) -> float:
        """The mean of fresh values, by Welford's method. It ends once that exceeds `hopeless`."""
        mean = squares = 0.0
        for count in range(1, evaluations_for(run, SAMPLE) + 1):
            value = fresh_value(run, x)
            if math.isinf(value):
                return value
            step = value - mean
            mean += step / count
            squares += step * (value - mean)
            self.deviation = math.sqrt(squares / max(count - 1, 1))
            if mean > hopeless:
                break
        return mean


def descent_to(best: float, losses: NDArray[np.float64]) -> NDArray[np.float64]:
    """The falling trace that is nearest to noisy losses, with `best` in place of the last."""
    from scipy.optimize import isotonic_regression  # slow to import, and few objectives are noisy

    earlier = losses[:-1]
    falling = isotonic_regression(earlier, increasing=False).x if len(earlier) else earlier
    return np.append(np.maximum(falling, best), best)


@inlined
def evaluations_for(run: Any, rule: tuple[int, int, int]) -> int:
    fewest, most, one_in = rule
    return min(max(int(run.budget()) // one_in, fewest), most)


@inlined
def fresh_value(run: Any, x: Point) -> float:
    value: float = run.sign * call_native(run.objective, x, run.data)
    if math.isnan(value):
        raise RunError(NO_VALUE)
    return value
