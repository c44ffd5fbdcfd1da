"""Each domain's moves, against the distributions that define them."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from tuner.core.problem import Domain, Problem, Stop
from tuner.core.runs import run_for
from tuner.core.runs.draws import scramble


def run_on(kind, size, lower=0, upper=1):
    run = run_for(Problem(Domain(kind, size, lower, upper), sum), Stop(1))
    run.begin(1, 0, 1)
    return run


def test_the_generator_gives_splitmix64s_published_outputs():
    assert [scramble(i) for i in (1, 2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_cauchy_deviates_are_tangents_of_uniform_angles():
    draw = run_on("real", 20_000).draw
    draw.restock()
    angles = np.pi * (draw.bits.view(np.int32) + 0.5) / 2**32
    assert draw.stock == pytest.approx(np.tan(angles), rel=1e-8)
    assert stats.kstest(draw.stock, "cauchy").pvalue > 0.001


@pytest.mark.parametrize(
    ("rule", "landing"),
    [
        ("clip", lambda v: np.clip(v, 2, 6)),
        ("wrap", lambda v: 2 + (v - 2) % 5),
        ("mirror", lambda v: np.array([2, 3, 4, 5, 6, 5, 4, 3])[(v - 2) % 8]),
    ],
)
def test_an_integer_step_is_a_rounded_cauchy_under_the_boundary_rule(rule, landing):
    run = run_on("integer", 50_000, 2, 6)
    run.set_boundary(rule)
    run.step(np.full(run.size, 3), 0.7)
    steps = np.arange(-100_000, 100_001)
    chances = np.diff(stats.cauchy(scale=0.7).cdf(np.append(steps, steps[-1] + 1) - 0.5))
    expected = np.bincount(landing(3 + steps) - 2, chances)
    counts = np.bincount(run.candidate - 2)
    assert stats.chisquare(counts, run.size * expected / expected.sum()).pvalue > 0.001


@pytest.mark.parametrize("rule", ["clip", "wrap", "mirror"])
def test_real_steps_stay_in_the_box(rule):
    run = run_on("real", 3000, (-1.0, 0.1, 5.0) * 1000, (1.0, 0.3, 5.0) * 1000)
    run.set_boundary(rule)
    x = run.mutate(run.random_point(), 3.0)
    assert ((run.lower <= x) & (x <= run.upper)).all()
    assert len(set(x)) > 100


@pytest.mark.parametrize("size", [17, 64, 150])
def test_random_bits_are_fair_and_independent(size):
    run = run_on("binary", size)
    bits = np.array([run.random_point() for _ in range(4000)])
    assert np.abs(bits.mean(axis=0) - 0.5).max() < 0.04
    assert np.abs(np.corrcoef(bits.T) - np.eye(size)).max() < 0.09


@pytest.mark.parametrize("rate", [0.0, 0.02, 0.5, 1.0])
def test_bits_flip_at_the_rate_given(rate):
    run = run_on("binary", 20)
    flips = np.array([run.mutate(np.zeros(20, np.int8), rate) for _ in range(5000)])
    assert flips.mean(axis=0) == pytest.approx(rate, abs=4 * np.sqrt(rate * (1 - rate) / 5000))


def test_uniform_crossover_takes_each_gene_from_either_parent():
    run = run_on("integer", 130, 0, 500)
    mother, father = np.arange(130), np.arange(130) + 200
    children = np.array([run.crossover(mother, father) for _ in range(2000)])
    assert ((children == mother) | (children == father)).all()
    assert (children == mother).mean(axis=0) == pytest.approx(0.5, abs=0.05)


def test_random_permutations_are_uniform():
    run = run_on("permutation", 4)
    counts = Counter(tuple(run.random_point()) for _ in range(6000))
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("size", [1, 2, 3, 12])
def test_permutations_stay_permutations(size):
    run = run_on("permutation", size)
    for _ in range(300):
        child = run.mutate(run.crossover(run.random_point(), run.random_point()), 0.5)
        assert sorted(child) == list(range(size))
