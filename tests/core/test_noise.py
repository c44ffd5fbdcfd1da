"""A noisy objective is judged by fresh evaluations, and points outside the domain are counted."""

import numpy as np
import pytest

from tuner.core.engine import Engine
from tuner.core.problem import NOISE, OUTSIDE, Changes, Domain, Problem, Stop, threshold
from tuner_heuristics.random_search import random_search

SUMS = ("best_sum", "evaluations"), ("bog_sum", "generations")
BOX = Domain("real", 2, -5, 5)


def true_value(x):
    return float(x @ x)


def noisy(noise, goal="minimize", **more):
    rng, sign = np.random.default_rng(0), 1 if goal == "minimize" else -1
    objective = lambda x: sign * (true_value(x) + noise(rng))  # noqa: E731
    return Problem(BOX, objective, goal, may_be_noisy=True, **more)


def runs(problem, stop, count=40):
    engine, params = Engine(problem, stop), {}
    return [engine.run(random_search, params, seed) for seed in range(count)]


@pytest.mark.parametrize("goal", ["minimize", "maximize"])
@pytest.mark.parametrize(
    "noise", [lambda rng: rng.normal(), lambda rng: rng.choice([-1.0, 1.0])], ids=["normal", "coin"]
)
def test_the_best_value_is_that_of_the_best_point_and_not_its_luck(noise, goal):
    outcomes, sign = runs(noisy(noise, goal), Stop(300)), 1 if goal == "minimize" else -1
    errors = [sign * it.best - true_value(it.details.solution) for it in outcomes]
    assert abs(np.mean(errors)) < 0.1  # luck would be worth about 1
    deviations = [it.extras[NOISE] for it in outcomes if it.extras]
    assert len(deviations) >= 38  # a coin gives its value eight more times in one run of 256
    assert np.median(deviations) == pytest.approx(1, abs=0.1)
    for it in outcomes:
        assert it.evaluations == 300
        assert (sign * it.details.trace["value"]).min() == sign * it.best


def test_a_lucky_value_does_not_meet_the_target():
    normal = noisy(lambda rng: rng.normal())
    beyond_reach, within_reach = runs(normal, Stop(400, -0.7), 20), runs(normal, Stop(400, 2), 20)
    assert {(it.success, it.evaluations) for it in beyond_reach} == {(False, 400)}
    assert np.mean([it.success for it in within_reach]) >= 0.9
    assert max(true_value(it.details.solution) for it in within_reach if it.success) < 2.3
    assert np.median([it.evaluations for it in within_reach]) < 100


@pytest.mark.parametrize("target", [None, 0.5])
def test_an_objective_without_noise_gives_the_run_that_it_always_did(target):
    checked = runs(noisy(lambda rng: 0), Stop(300, target), 5)
    for one, other in zip(
        checked, runs(Problem(BOX, true_value), Stop(300, target), 5), strict=True
    ):
        assert one[:4] == other[:4]
        assert one.extras is None
        assert one.details.trace.tolist() == other.details.trace.tolist()


def test_a_slow_objective_pays_one_evaluation_for_the_check():
    calls = []
    runs(Problem(BOX, lambda x: calls.append(x) or 1.0, may_be_noisy=True), Stop(20), 1)
    assert len(calls) == 21


def test_each_period_of_a_changing_problem_is_judged_afresh():
    changing = {"changes": Changes(300, 10), "environments": lambda rng: [{}] * 10}
    (outcome,) = runs(noisy(lambda rng: rng.normal(), **changing), Stop(target=-0.7), 1)
    periods = outcome.details.periods
    assert periods["best"].mean() > 0
    assert not periods["hit"].any()


def stay(run, *, level, each=30):
    """Evaluates one point, whose true value is `level`, so often in every generation."""
    while not run.done:
        run.next_generation(min(run.evaluate([level**0.5, 0.0]) for _ in range(each)))


@pytest.mark.parametrize("changes", [Changes(300, 40), Changes(10, 40, "generations")])
def test_luck_enters_neither_offline_error_nor_bog(changes):
    problem = noisy(lambda rng: rng.normal(), changes=changes, environments=lambda rng: [{}] * 40)
    details = Engine(problem, Stop()).run(stay, {"level": 4}, 1).details
    periods = details.periods
    means = [periods[total].sum() / periods[count].sum() for total, count in SUMS]
    assert [*means, details.curve.mean()] == pytest.approx([4] * 3, abs=0.3)  # luck is worth 2


def test_luck_does_not_enter_the_trace():
    def late(run):
        while not run.done:
            run.evaluate([3.0 * (run.evaluations < 290), 0.0])

    engine = Engine(noisy(lambda rng: rng.normal()), Stop(300))
    traces = [engine.run(late, {}, seed).details.trace for seed in range(40)]
    halfway = [it["value"][it["evaluation"] <= 150][-1] for it in traces]
    assert np.mean(halfway) == pytest.approx(9, abs=0.6)  # the luckiest of 150 is about 6.4
    assert all((np.diff(it["value"]) <= 0).all() for it in traces)


@pytest.mark.parametrize(("last", "extras"), [([1, 1], {OUTSIDE: 2}), ([5, 5], None)])
def test_points_outside_are_told_if_they_beat_the_runs_best(last, extras):
    def stray(run):
        for x in ([0, 0], [6, 0], [7, 0], last):
            run.evaluate(x)

    outcome = Engine(Problem(BOX, true_value, "maximize"), Stop(9)).run(stray, {}, 1)
    assert outcome.extras == extras


@pytest.mark.parametrize(
    ("optimum", "value", "met"),
    [(2e-12, 5e-10, False), (1e13, 1e13 + 1, False), (0, 5e-10, True), (0.3, 0.1 + 0.2, True)],
)
def test_only_rounding_is_forgiven_at_the_optimum(optimum, value, met):
    assert (value <= threshold(optimum, "minimize", optimum)) == met
