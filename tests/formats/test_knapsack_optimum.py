import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner_problems import knapsack_optimum as solver
from tuner_problems import pisinger
from tuner_problems.knapsack_optimum import knapsack_optimum


def brute_force(profits, weights, capacity):
    packings = np.array(list(itertools.product([0, 1], repeat=len(profits))))
    return (packings @ profits)[packings @ weights <= capacity].max()


def by_capacity(profits, weights, capacity):
    best = np.zeros(capacity + 1, np.int64)
    for profit, weight in zip(profits, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[: capacity + 1 - weight] + profit)
    return best[-1]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), min_size=1, max_size=9),
    st.integers(0, 200),
    st.sampled_from([0, 10**15]),
)
def test_whole_numbers_against_brute_force(items, capacity, offset):
    profits, weights = np.array(items).T + offset
    capacity += capacity % 5 * offset
    assert knapsack_optimum(profits, weights, capacity) == brute_force(profits, weights, capacity)


def test_real_numbers_against_brute_force():
    rng = np.random.default_rng(1)
    for spread in np.tile([1, 0.05, 0], 30):
        weights = rng.random(10)
        profits, capacity = weights + 0.1 + spread * rng.random(10), rng.random() * weights.sum()
        expected = brute_force(profits, weights, capacity)
        assert knapsack_optimum(profits, weights, capacity) == pytest.approx(expected, rel=1e-12)
    assert knapsack_optimum([1, 1, 1], [0.1, 0.2, 0.3], 0.3) == 2


@pytest.mark.parametrize("correlation", ["uncorrelated", "weak", "strong"])
def test_generated_instances_against_the_textbook_algorithm(correlation):
    for instance in range(1, 9):
        profits, weights = pisinger.generate(150, instance, correlation)
        capacity = int(weights.sum()) * instance // 10
        expected = by_capacity(profits, weights, capacity)
        assert knapsack_optimum(profits, weights, capacity) == expected


def test_published_optima():
    classic = pisinger.CLASSIC_PROFITS, pisinger.CLASSIC_WEIGHTS
    assert knapsack_optimum(*classic, pisinger.CLASSIC_CAPACITY) == 87
    assert knapsack_optimum(*classic, 60) == 71
    assert knapsack_optimum(*pisinger.generate(100, 1, "uncorrelated"), 37783) == 47254
    assert knapsack_optimum(*pisinger.generate(500, 1, "uncorrelated"), 179852) == 230502
    assert knapsack_optimum(*pisinger.generate(1000, 2, "uncorrelated")[::-1], 376299) == 486678


def test_it_gives_up_rather_than_guess(monkeypatch):
    monkeypatch.setattr(solver, "MAX_STATES", 1000)
    weights = np.random.default_rng(1).integers(10**11, 10**12, 60)
    assert knapsack_optimum(weights, weights, int(weights.sum()) // 2) is None
