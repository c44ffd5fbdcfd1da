"""A curve that a solver reports gives what the engine would have recorded."""

import numpy as np
import pytest

from tuner.core.curves import with_curve
from tuner.core.engine import Engine
from tuner.core.errors import RunError
from tuner.core.outcome import Outcome
from tuner.core.problem import Changes, Domain, Problem, Stop
from tuner.core.results import ProblemInfo


@pytest.mark.parametrize("goal", ["minimize", "maximize"])
@pytest.mark.parametrize("period", [7, 1234])
def test_a_reported_curve_agrees_with_the_engines_record(goal, period):
    def sample(run):
        while not run.done:
            run.next_generation(run.evaluate([0]))

    values = np.random.default_rng(1).normal(size=3 * period)
    feed, changes, stop = iter(values), Changes(period, 3), Stop(target=0.8)
    problem = Problem(
        Domain("real", 1),
        lambda x: next(feed),
        goal,
        changes=changes,
        environments=lambda _: [{}] * 3,
    )
    ours = Engine(problem, stop).run(sample, {}, 1)
    theirs = with_curve(Outcome("ok"), values, None, ProblemInfo("p", goal, changes=changes), stop)
    assert theirs[:4] == ours[:4]
    assert theirs.details.curve.tolist() == ours.details.curve.tolist()
    for name in ours.details.periods.dtype.names:
        assert theirs.details.periods[name] == pytest.approx(ours.details.periods[name])


def test_a_curve_has_to_divide_into_the_periods():
    with pytest.raises(RunError, match="3 periods"):
        with_curve(Outcome("ok"), np.ones(7), None, ProblemInfo("p", changes=Changes(5, 3)), Stop())


def test_on_a_static_problem_a_curve_gives_its_mean_and_its_end():
    outcome = with_curve(Outcome("ok"), np.array([5.0, 1, 3]), None, ProblemInfo("p"), Stop())
    assert (outcome.best, outcome.extras) == (1, {"bog": 3, "final": 3})
