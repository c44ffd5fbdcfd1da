"""The engine counts, stops and records, for every pairing of plain and compiled code."""

import math
import pickle
import threading

import numpy as np
import pytest

from tuner.core.compiled import compiled
from tuner.core.engine import Engine, Interrupted
from tuner.core.errors import RunError
from tuner.core.problem import Domain, Problem, Stop, threshold
from tuner.core.runs.base import CHECKPOINTS, WHOLE_TRACE
from tuner_heuristics.fsa import fsa
from tuner_heuristics.go import go
from tuner_heuristics.random_search import random_search
from tuner_problems.grid_tsp import grid_tsp

BOX = Domain("real", 3, -5, 5)


def sphere(x, *, shift=0.0):
    return ((x - shift) ** 2).sum()


def climb(run, *, step=0.1):
    x = run.random_point()
    fx = run.evaluate(x)
    while not run.done:
        y = run.mutate(x, step * run.rng.random())
        y[run.rng.integers(run.size)] *= 0.99
        fy = run.evaluate(y)
        if fy <= fx:
            x, fx = y, fy


def scripted(values, goal="minimize"):
    feed = iter(values)
    return Problem(BOX, lambda x: next(feed), goal)


def test_plain_and_compiled_code_give_the_same_run():
    compiled_climb = compiled(climb)
    traces = [
        Engine(Problem(BOX, objective, arguments={"shift": 1.0}), Stop(300))
        .run(heuristic, {}, 7)
        .details.trace
        for objective in (sphere, compiled(sphere))
        for heuristic in (climb, compiled_climb)
    ]
    assert traces[0]["value"][-1] < 0.1
    for trace in traces[1:]:
        assert trace["evaluation"].tolist() == traces[0]["evaluation"].tolist()
        assert trace["value"] == pytest.approx(traces[0]["value"])


def test_the_run_ends_at_the_evaluation_that_meets_the_target():
    engine = Engine(scripted([3, 5, 4, 8, 9, 1], "maximize"), Stop(100, target=8))
    outcome = engine.run(random_search, {}, 1)
    assert (outcome.success, outcome.evaluations, outcome.best) == (True, 4, 8)
    assert outcome.details.trace.tolist() == [(1, 3), (2, 5), (4, 8)]


def test_a_tiny_target_is_not_met_by_tolerance():
    outcome = Engine(scripted([1e-10, 1e-11]), Stop(2, target=1e-12)).run(random_search, {}, 1)
    assert outcome.success is False


def test_a_heuristic_that_ignores_done_gains_nothing_and_is_stopped():
    def endless(run):
        while True:
            run.evaluate([0, 0, 0])

    outcome = Engine(scripted([5, 4, 3, 2, 1]), Stop(3)).run(endless, {}, 1)
    assert (outcome.status, outcome.evaluations, outcome.best) == ("ok", 3, 3)


def test_a_point_outside_the_box_is_counted_but_never_the_best():
    def stray(run):
        run.evaluate([1, 1, 1])
        run.evaluate([9, 9, 9])

    outcome = Engine(Problem(BOX, sphere, "maximize"), Stop(9)).run(stray, {}, 1)
    assert (outcome.evaluations, outcome.best) == (2, 3)


def test_a_cut_off_run_is_the_start_of_the_full_one():
    engine, params = Engine(grid_tsp(width=5, height=5), Stop(5000)), {"gdc": True}
    full = engine.run(go, params, 3).details.trace
    cut = engine.run(go, params, 3, cutoff=1234)
    assert cut.evaluations == 1234
    assert cut.details.trace.tolist() == full[full["evaluation"] <= 1234].tolist()


def test_a_trace_is_bounded_and_exact_at_two_digit_budgets():
    total = 123_456
    outcome = Engine(scripted(range(total), "maximize"), Stop(total)).run(random_search, {}, 1)
    trace = outcome.details.trace
    assert len(trace) < 600 < WHOLE_TRACE + CHECKPOINTS
    for budget in (1, 99, 256, 260, 990, 1000, 4700, 120_000, total):
        assert trace["value"][trace["evaluation"] <= budget][-1] == budget - 1


@pytest.mark.parametrize(
    ("objective", "error", "words"),
    [
        (lambda x: math.nan, RunError, "NaN"),
        (lambda x: None, RunError, "one number, not None"),
        (lambda x: {}["missing"], KeyError, "missing"),
        (compiled(lambda x: 1 // int(0 * x[0])), ZeroDivisionError, "division"),
    ],
)
def test_a_failing_objective_is_never_read_as_a_value(objective, error, words):
    with pytest.raises(error, match=words):
        Engine(Problem(BOX, objective), Stop(10, target=0)).run(random_search, {}, 1)


@pytest.mark.parametrize(
    ("kind", "point", "words"),
    [
        ("real", [1, 2], "shape"),
        ("integer", [0, 0.5, 1], "whole numbers"),
        ("binary", [0, 2, 1], "other than 0 or 1"),
        ("permutation", [0, 1, 1], "permutation"),
    ],
)
def test_a_malformed_point_is_a_crash(kind, point, words):
    engine = Engine(Problem(Domain(kind, 3), sum), Stop(5))
    with pytest.raises(RunError, match=words):
        engine.run(lambda run: run.evaluate(point), {}, 1)


def test_a_run_without_evaluations_is_a_crash():
    with pytest.raises(RunError, match="without calling"):
        Engine(Problem(BOX, sphere), Stop(5)).run(lambda run: None, {}, 1)


def test_bits_reach_plain_code_wide_enough_to_sum():
    def all_ones(run):
        run.evaluate(run.random_point() * 0 + 1)
        assert sum(run.random_point() + 1) >= 1000

    problem = Problem(Domain("binary", 1000), sum, "maximize")
    assert Engine(problem, Stop(5)).run(all_ones, {}, 1).best == 1000


def test_a_limit_in_seconds_ends_a_compiled_run():
    outcome = Engine(grid_tsp(), Stop(seconds=0.05)).run(fsa, {}, 1)
    assert outcome.status == "ok"
    assert outcome.seconds >= 0.04


def test_an_interrupt_ends_a_compiled_run_without_an_outcome():
    engine, params = Engine(grid_tsp(), Stop(10**15)), {}
    engine.prepare(fsa, params)
    threading.Timer(0.05, engine.interrupt).start()
    with pytest.raises(Interrupted):
        engine.run(fsa, params, 1)


def test_problems_and_compiled_functions_survive_pickling():
    problem, heuristic = pickle.loads(pickle.dumps((grid_tsp(), fsa)))
    assert heuristic is fsa
    runs = [Engine(p, Stop(500)).run(fsa, {}, 5) for p in (problem, grid_tsp())]
    assert runs[0].details.trace.tolist() == runs[1].details.trace.tolist()


def test_compiled_draws_are_numpys():
    def draw(run):
        rng = run.rng
        picks = rng.choice(9, 3, replace=False)
        weighted = rng.choice(3, p=np.array([0.1, 0.2, 0.7]))
        run.evaluate(picks / 9)
        run.evaluate(np.array([rng.normal(), rng.choice(picks) / 9, weighted]) / 100)

    seen = []
    engine = Engine(Problem(BOX, lambda x: seen.append(x.tolist()) or 0.0), Stop(9))
    for heuristic in (draw, compiled(draw)):
        for seed in range(20):
            engine.run(heuristic, {}, seed)
    assert seen[:40] == seen[40:]
    assert len({tuple(x) for x in seen}) > 30


def test_large_whole_numbers_beside_the_target_do_not_reach_it():
    target = 4e15
    assert target <= threshold(target, "minimize", None) < target + 1
