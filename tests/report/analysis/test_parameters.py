"""Impact ratios, and the test of which parameters matter."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from tuner.analysis.impact import impact_of, permutation_p_value
from tuner.analysis.influence import influences
from tuner.analysis.measures import MEASURES
from tuner.analysis.parameters import parameters_of
from tuner.analysis.ranking import Ranking
from tuner.core.results import Configuration

GRID = [{"a": a, "b": b, "c": c} for a, b, c in product(range(4), "xyz", (False, True))]
CONDITIONAL = [{"op": "swap", "k": k, "b": b} for k, b in product(range(4), "xy")]
CONDITIONAL += [{"op": "insert", "b": b} for b in "xy"]


def parameters(grid):
    return parameters_of([Configuration("h", params) for params in grid])


def test_ratio_and_lift():
    configurations = [Configuration("h", params) for params in GRID] + [Configuration("g")]
    effective = np.array([it["a"] == 0 or it == GRID[-1] for it in GRID] + [True])
    first, *_, last = impact_of(parameters_of(configurations)[0], effective)
    assert (first.value, first.times_present, first.impact_ratio) == (0, 6, 6 / 8)
    assert first.lift == pytest.approx(1 / (7 / 24))
    assert (last.value, last.times_present, last.impact_ratio) == (3, 1, 1 / 8)
    assert first.p_value < 0.001


def test_the_p_value_matches_fishers_exact_test():
    levels, effective = np.repeat([0, 1], 20), np.isin(np.arange(40), [*range(8), 30, 31])
    exact = stats.fisher_exact([[8, 12], [2, 18]]).pvalue
    assert permutation_p_value(levels, effective) == pytest.approx(exact, abs=0.012)
    assert permutation_p_value(levels, effective) == permutation_p_value(levels, effective)


def test_in_the_papers_tables_only_the_temperatures_matter():
    def p_value(counts, each):
        effective = np.concatenate([np.arange(each) < count for count in counts])
        return permutation_p_value(np.repeat(range(len(counts)), each), effective)

    assert p_value([12, 11, 6, 6, 2, 2, 1], 16) < 0.05  # T0
    assert p_value([13, 12, 9, 6], 28) > 0.05  # n0
    assert p_value([12, 10, 9, 9], 28) > 0.05  # alpha
    assert p_value([11, 2, 2], 36) < 0.05  # T_sel
    assert p_value([11, 4], 54) > 0.05  # R and gdc


def test_a_conditional_parameter_is_shuffled_only_where_it_is_active():
    effective = np.array([it["op"] == "swap" for it in CONDITIONAL])
    rows = impact_of(parameters(CONDITIONAL)[1], effective)
    assert [(row.parameter, row.times_present, row.p_value) for row in rows] == [("k", 2, 1)] * 4


def test_true_and_one_are_different_values():
    assert len(parameters([{"a": 1}, {"a": True}, {"a": 1.0}])[0].values) == 2


def mattering(make, rng, grid, effect, runs=10, problems=1):
    means = np.array([effect(params) for params in grid], float)[:, None]
    sample = make.sample(best=means + rng.normal(size=(problems, len(grid), runs)))
    ranking = Ranking(sample, MEASURES["best"])
    return [it.parameter for it in influences(ranking, parameters(grid)) if it.matters]


@pytest.mark.parametrize("grid", [GRID, CONDITIONAL, GRID[3:]])
def test_no_parameter_is_found_in_noise(make, rng, grid):
    assert np.mean([bool(mattering(make, rng, grid, lambda _: 0)) for _ in range(200)]) < 0.08


def test_a_strong_parameter_does_not_lend_its_effect_to_others_in_a_ragged_grid(make, rng):
    ragged = [it for it in GRID if it["a"] < 2 or it["b"] == "x" or it["c"]]
    found = [mattering(make, rng, ragged, lambda it: 5 * it["a"]) for _ in range(100)]
    assert all(it[0] == "a" for it in found)
    assert np.mean([len(it) > 1 for it in found]) < 0.1


def test_effects_are_found_although_a_single_configuration_is_effective(make, rng):
    def effect(it):
        return 9 * it["a"] + 3 * "xyz".index(it["b"]) - 2 * it["c"]

    assert mattering(make, rng, GRID, effect) == ["a", "b", "c"]


@pytest.mark.parametrize(("runs", "problems"), [(15, 1), (1, 15)])
def test_a_lone_parameter_with_two_values_can_matter(make, rng, runs, problems):
    grid = [{"a": 0}, {"a": 1}]
    assert mattering(make, rng, grid, lambda it: -3 * it["a"], runs, problems) == ["a"]


def test_a_switch_and_its_conditional_parameter_are_told_apart(make, rng):
    assert mattering(make, rng, CONDITIONAL, lambda it: 3 * (it["op"] == "swap")) == ["op"]


def test_randomly_drawn_configurations_are_tested_too(make, rng):
    grids = [[{"a": a, "b": b} for a, b in rng.random((60, 2))] for _ in range(60)]
    found = [mattering(make, rng, grid, lambda it: 4 * it["a"]) for grid in grids]
    assert all(it[0] == "a" for it in found)
    assert np.mean(["b" in it for it in found]) < 0.12


def test_a_parameter_that_helps_here_and_harms_there_matters(make, rng):
    found = mattering(make, rng, GRID, lambda it: 3 * (it["c"] == (it["a"] < 2)))
    assert sorted(found) == ["a", "c"]
