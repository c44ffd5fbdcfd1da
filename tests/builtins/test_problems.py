"""The built-in problems, against brute force and published figures."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tuner.core.engine import Engine
from tuner.core.errors import RunError, TunerError
from tuner.core.problem import Stop, Xor
from tuner_heuristics import HEURISTICS
from tuner_heuristics.fsa import fsa
from tuner_heuristics.random_search import random_search
from tuner_problems.grid_tsp import grid_tsp
from tuner_problems.knapsack import knapsack
from tuner_problems.tsp import tsp

CIRCLE = Path(__file__).with_name("circle.csv")
TSPLIB = Path(__file__).parents[3] / "shared/data/tsplib"


def length(places, tour):
    return sum(math.dist(places[a], places[b]) for a, b in zip(tour, np.roll(tour, 1), strict=True))


@pytest.mark.parametrize(("width", "height"), [(2, 1), (1, 5), (2, 2), (3, 2), (2, 4), (3, 3)])
def test_the_grids_optimum_is_the_shortest_of_all_tours(width, height):
    problem = grid_tsp(width=width, height=height)
    points = itertools.product(*(range(bound + 1) for bound in problem.domain.upper))
    lengths = np.array([problem.objective(np.array(x), problem.data) for x in points])
    assert len(lengths) == math.factorial(width * height - 1)
    assert lengths.min() == pytest.approx(problem.optimum)
    if width == height == 3:
        assert (lengths < problem.optimum + 1e-9).sum() == 16


@pytest.mark.parametrize(("width", "height"), [(4, 4), (3, 5), (17, 1), (5, 7)])
def test_a_gene_picks_among_the_unvisited_cities(width, height):
    problem, rng = grid_tsp(width=width, height=height), np.random.default_rng(1)
    places = [(city % width, city // width) for city in range(width * height)]
    for _ in range(50):
        x = rng.integers(0, problem.domain.upper, endpoint=True)
        unvisited = list(range(1, width * height))
        tour = [0, *(unvisited.pop(pick) for pick in x)]
        assert problem.decode(x).tolist() == tour
        assert problem.objective(x, problem.data) == pytest.approx(length(places, tour))


def test_random_search_has_its_exact_geometric_run_length():
    problem = grid_tsp()
    engine, params = Engine(problem, Stop(10**6, problem.optimum)), {}
    lengths = [engine.run(random_search, params, seed).evaluations for seed in range(3000)]
    assert stats.kstest(lengths, stats.geom(16 / 40320).cdf).pvalue > 0.001


def test_one_fsa_cell_has_its_reference_figures():
    problem = grid_tsp()
    engine, params = (
        Engine(problem, Stop(1000, problem.optimum)),
        {"T0": 1.0, "n0": 1.0, "alpha": 2.0},
    )
    outcomes = [engine.run(fsa, params, seed) for seed in range(5000)]
    lengths = [outcome.evaluations for outcome in outcomes if outcome.success]
    assert len(lengths) / 5000 == pytest.approx(0.741, abs=0.025)
    assert np.mean(lengths) == pytest.approx(245, rel=0.06)


@pytest.mark.parametrize(
    ("params", "capacity", "optimum"),
    [
        ({}, 100, 87),
        ({"capacity": 60}, 60, 71),
        ({"items": 100}, 37783, 47254),
        ({"items": 500, "capacity_ratio": 0.7}, 179852, 230502),
        ({"items": 500, "swapped": True}, 185303, 243683),
        ({"items": 1000, "instance": 2, "swapped": True}, 376299, 486678),
    ],
)
def test_published_knapsacks(params, capacity, optimum):
    problem = knapsack(**params)
    assert (problem.data.capacity, problem.optimum) == (capacity, optimum)


def test_an_overloaded_knapsack_is_worth_its_penalty():
    problem = knapsack(capacity=60)
    items = problem.data
    for x in np.random.default_rng(1).integers(0, 2, (200, 17), np.int8):
        load = x @ items.weights
        expected = x @ items.profits if load <= 60 else 1e-10 * (122 - float(load))
        assert problem.objective(x, items) == expected


def test_sums_too_large_to_be_exact_are_refused(tmp_path):
    file = tmp_path / "huge.csv"
    file.write_text(f"profit,weight\n{2**53},1\n1,1\n")
    with pytest.raises(TunerError, match="common factor"):
        knapsack(file=file, capacity=2)


def test_contradictory_knapsack_settings_are_refused():
    with pytest.raises(TunerError, match="Keep one"):
        knapsack(capacity=10, capacity_ratio=0.5)


@pytest.mark.parametrize(
    ("name", "evaluations"),
    [
        ("random_search", 109),
        ("ga", 127),
        ("hypermutation", 130),
        ("random_immigrants", 397),
        ("local_search", 1000),
    ],
)
def test_evaluations_in_a_period_of_ten_generations(name, evaluations):
    problem = replace(knapsack(items=100), changes=Xor(10, 3, 0.6, states=2))
    periods = Engine(problem, Stop()).run(HEURISTICS[name].function, {}, 1).details.periods
    assert periods["evaluations"][1:].tolist() == [evaluations] * 2


def test_flips_stay_right_when_the_problem_changes_in_mid_sweep():
    problem = replace(knapsack(items=100), changes=Xor(137, 20, 0.6, "evaluations"))
    search, params = HEURISTICS["local_search"].function, {"population": 5}
    quick, slow = (
        Engine(p, Stop()).run(search, params, 1).details
        for p in (problem, replace(problem, flips=None))
    )
    assert quick.periods.tolist() == slow.periods.tolist()


def test_a_two_opt_move_is_valued_as_its_whole_tour_would_be():
    problem = tsp(file=CIRCLE)

    def wander(run):
        x = run.random_point()
        value = run.evaluate(x)
        while not run.done:
            before = {frozenset(edge) for edge in zip(x, np.roll(x, 1), strict=True)}
            value = run.try_move(x, value, 1.0)
            run.take_move(x)
            assert value == pytest.approx(length(problem.coordinates, x))
            assert len(before - {frozenset(e) for e in zip(x, np.roll(x, 1), strict=True)}) in (
                0,
                2,
            )

    assert Engine(problem, Stop(500)).run(wander, {}, 1).evaluations == 500


def test_fsa_goes_round_a_circle():
    outcome = Engine(tsp(file=CIRCLE), Stop(5000)).run(fsa, {}, 1)
    assert outcome.best == pytest.approx(20 * 200 * math.sin(math.pi / 20), rel=1e-5)


def test_a_tour_with_an_unknown_city_is_a_crash():
    with pytest.raises(RunError, match="permutation"):
        Engine(tsp(file=CIRCLE), Stop(5)).run(lambda run: run.evaluate(range(1, 21)), {}, 1)


@pytest.mark.skipif(not TSPLIB.exists(), reason="needs the TSPLIB instances")
def test_tuned_fsa_comes_within_a_percent_on_kroa100():
    engine = Engine(tsp(file=TSPLIB / "kroA100.tsp"), Stop(1_000_000))
    params = {"T0": 20.0, "n0": 100_000.0, "alpha": 1.0}
    assert np.mean([engine.run(fsa, params, seed).best for seed in range(10)]) < 1.01 * 21282
