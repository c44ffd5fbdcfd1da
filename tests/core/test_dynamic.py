"""XOR dynamics: masks, clocks and what a run records, against a log of its evaluations."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from tuner.core.engine import Engine
from tuner.core.errors import RunError
from tuner.core.problem import Domain, Problem, Stop, Xor
from tuner_heuristics.ga import ga
from tuner_problems.onemax import onemax

BITS = Domain("binary", 100)


def probe(run):
    """Evaluates zero once a generation, so the objective sees the bare mask."""
    while not run.done:
        run.next_generation(run.evaluate(np.zeros(run.size, int)))


def masks(change_seed=1, seed=0, **xor):
    seen = []
    problem = Problem(BITS, lambda x: seen.append(x) or 0.0, changes=Xor(1, 12, **xor))
    Engine(problem, Stop()).run(probe, {}, seed, change_seed)
    return np.array(seen)


def test_a_change_flips_exactly_the_severitys_share():
    seen = masks(severity=0.29)
    assert not seen[0].any()
    assert [(a != b).sum() for a, b in pairwise(seen)] == [29] * 11
    assert len(np.unique(seen, axis=0)) == 12


@pytest.mark.parametrize("states", [2, 4, 6])
def test_cyclic_masks_return_in_order(states):
    seen = masks(severity=0.6, states=states)
    assert len(np.unique(seen, axis=0)) == states
    assert (seen[states:] == seen[:-states]).all()


def test_partially_cyclic_masks_return_nearly():
    seen = masks(severity=0.6, states=2, noise=0.05)
    assert [(seen[i] != seen[i % 2]).sum() for i in range(2, 12)] == [5] * 10


def test_changes_follow_the_change_seed_alone():
    assert (masks(1, seed=1, severity=0.5) == masks(1, seed=2, severity=0.5)).all()
    assert (masks(1, severity=0.5) != masks(2, severity=0.5)).any()


@pytest.mark.parametrize("clock", ["generations", "evaluations"])
def test_a_known_run_is_recorded(clock):
    feed, changed = iter([4, 6, 8, 5, 7, 9]), []

    def watch(run):
        while not run.done:
            changed.append(run.changed)
            run.next_generation(run.evaluate(run.random_point()))

    problem = Problem(BITS, lambda x: next(feed), "maximize", changes=Xor(2, 3, 0.5, clock))
    outcome = Engine(problem, Stop(target=8)).run(watch, {}, 1)
    assert changed == [False, False, True, False, True, False]
    assert outcome.details.curve.tolist() == [4, 6, 8, 5, 7, 9]
    assert outcome.details.periods.tolist() == [
        (2, 0, 6, 10, 2, 10),
        (2, 1, 8, 16, 2, 13),
        (2, 2, 9, 16, 2, 16),
    ]
    assert (outcome.best, outcome.evaluations, outcome.success) == (9, 6, True)


def test_the_evaluation_clock_changes_in_mid_generation():
    log = []
    problem = Problem(
        BITS,
        lambda x: log.append(x.sum()) or log[-1],
        "maximize",
        changes=Xor(1001, 7, 0.5, "evaluations"),
    )
    outcome = Engine(problem, Stop(target=80)).run(ga, {"population": 20}, 1)
    best = np.maximum.accumulate(np.reshape(log, (7, 1001)), axis=1)
    periods = outcome.details.periods
    assert periods["best"].tolist() == best[:, -1].tolist()
    assert periods["best_sum"].tolist() == best.sum(axis=1).tolist()
    assert periods["hit"].tolist() == [(row < 80).sum() + 1 if row[-1] >= 80 else 0 for row in best]
    assert (outcome.details.curve.reshape(7, -1).max(axis=1) <= periods["best"]).all()


def test_leaving_before_the_last_period_is_a_crash():
    engine = Engine(Problem(BITS, sum, changes=Xor(5, 5, 0.5)), Stop())
    with pytest.raises(RunError, match="before the last period"):
        engine.run(lambda run: run.evaluate(run.random_point()), {}, 1)


def test_forgetting_to_end_generations_is_a_crash_that_says_so():
    def forgetful(run):
        x, values = run.random_point(), np.empty(run.size)
        while not run.done:
            run.evaluate_flips(x, values)

    engine = Engine(replace(onemax(), changes=Xor(5, 5, 0.5)), Stop())
    with pytest.raises(RunError, match="next_generation"):
        engine.run(forgetful, {}, 1)
