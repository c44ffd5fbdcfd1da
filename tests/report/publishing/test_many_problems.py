from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from scipy import stats

from tuner.analysis import many_problems as tests
from tuner.analysis.significance import holm

PUBLISHED = Path(__file__).parents[4] / "shared/data/results/garcia_herrera_2008_wide.csv"


def random_costs(seed, problems, decimals):
    """Whole numbers, since scipy takes 0.3 - 0.1 and 0.2 for different differences."""
    costs = np.random.default_rng(seed).normal(np.arange(4) / 3, 1, (problems, 4))
    return np.rint(costs * 10**decimals)


@pytest.mark.skipif(not PUBLISHED.exists(), reason="needs the published table")
def test_the_figures_of_garcia_and_herrera():
    table = pd.read_csv(PUBLISHED, index_col=0)
    ranks = tests.rank_rows(-table.to_numpy())
    means = dict(zip(table.columns, ranks.mean(axis=0), strict=True))
    assert list(means.values()) == pytest.approx([2.1, 3.25, 2.2, 4.3333, 3.1167], abs=1e-4)
    assert tests.friedman(ranks, correct_ties=False) == pytest.approx((39.647, 5.121e-8), rel=1e-3)
    assert tests.friedman(ranks, correct_ties=True).value == pytest.approx(39.913, abs=1e-3)
    assert tests.iman_davenport(ranks) == pytest.approx((14.309, 1.593e-9), rel=1e-3)
    difference = tests.critical_difference(30, 5, 0.05)
    assert difference == pytest.approx(1.1136, abs=1e-4)
    assert {(a, b) for a, b in combinations(means, 2) if abs(means[a] - means[b]) > difference} == {
        ("C4.5", "k-NN(k=1)"),
        ("C4.5", "Kernel"),
        ("NaiveBayes", "Kernel"),
        ("Kernel", "CN2"),
    }


@pytest.mark.parametrize(("problems", "decimals"), [(6, 0), (12, 9), (30, 0), (30, 9), (80, 1)])
def test_against_scipy_and_scikit_posthocs(problems, decimals):
    costs = random_costs(problems, problems, decimals)
    ranks = tests.rank_rows(costs)
    expected = tuple(stats.friedmanchisquare(*costs.T))
    assert tests.friedman(ranks, correct_ties=True) == pytest.approx(expected)

    pairs = list(combinations(range(4), 2))
    long = pd.DataFrame(costs).melt()
    wilcoxon = scikit_posthocs.posthoc_wilcoxon(long, "value", "variable", p_adjust="holm")
    ours = holm(np.array([tests.wilcoxon(costs[:, i], costs[:, j]).p_value for i, j in pairs]))
    assert ours == pytest.approx([wilcoxon.iloc[pair] for pair in pairs])

    # At a pair's own p-value, the critical difference is that pair's difference.
    p_value = scikit_posthocs.posthoc_nemenyi_friedman(costs).iloc[0, 2]
    gap = abs(ranks[:, 0].mean() - ranks[:, 2].mean())
    assert tests.critical_difference(problems, 4, p_value) == pytest.approx(gap, abs=1e-4)


def test_failures_rank_last_and_tie_with_each_other():
    costs = np.array([[1, np.inf, np.inf], [2, 1, np.inf]])
    assert tests.rank_rows(costs).tolist() == [[1, 2.5, 2.5], [2, 1, 3]]
    assert tests.wilcoxon(costs[:, 1], costs[:, 2]) == (0, 1)


def test_all_ties_and_full_agreement():
    tied = tests.rank_rows(np.ones((4, 3)))
    assert tests.friedman(tied, correct_ties=True) == tests.iman_davenport(tied) == (0, 1)
    unanimous = tests.rank_rows(np.tile([1.0, 2, 3], (2, 1)))
    assert tests.iman_davenport(unanimous) == pytest.approx((np.inf, 1 / 6))


def test_vargha_delaney_against_counting():
    rng = np.random.default_rng(0)
    samples = [rng.integers(0, 6, size).astype(float) for size in (1, 7, 12)]
    counted = [
        [np.mean([(x < y) + (x == y) / 2 for x in first for y in second]) for second in samples]
        for first in samples
    ]
    assert tests.vargha_delaney(samples) == pytest.approx(np.array(counted))
    words = [tests.magnitude(effect) for effect in (0.5, 0.44, 0.64, 0.29)]
    assert words == ["negligible", "small", "medium", "large"]
