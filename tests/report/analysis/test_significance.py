import numpy as np
import pytest
from scipy import stats

from tuner.analysis import significance


@pytest.fixture
def groups(rng):
    return [np.round(rng.normal(shift, 2, size)) for shift, size in ((0, 12), (1, 20), (3, 15))]


def test_overall_tests_match_scipy(groups):
    assert significance.anova(groups) == pytest.approx(stats.f_oneway(*groups).pvalue)
    assert significance.kruskal_wallis(groups) == pytest.approx(stats.kruskal(*groups).pvalue)


def test_pair_tests_match_scipy(groups):
    a, _, b = groups
    assert significance.welch(a, b) == pytest.approx(tuple(stats.ttest_ind(a, b, equal_var=False)))
    expected = stats.mannwhitneyu(a, b, method="asymptotic").pvalue
    assert significance.mann_whitney(a, b)[1] == pytest.approx(expected)


def test_holm():
    adjusted = significance.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9]))
    assert adjusted == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


@pytest.mark.parametrize("size", [6, 30, 400])
def test_lilliefors_rejects_normal_samples_at_its_level(rng, size):
    p_values = np.array([significance.lilliefors(rng.normal(7, 3, size)) for _ in range(1500)])
    assert (p_values <= 0.05).mean() == pytest.approx(0.05, abs=0.017)


def test_lilliefors_matches_scipys_simulation(rng):
    values = rng.gumbel(size=100)
    simulated = stats.goodness_of_fit(stats.norm, values, statistic="ks", rng=rng).pvalue
    assert simulated < 0.1
    assert significance.lilliefors(values) == pytest.approx(simulated, abs=0.01)


def test_the_test_follows_the_shape_of_the_data():
    normal = stats.norm.ppf(np.linspace(0.02, 0.98, 30))
    for values, test in ((normal, "ANOVA"), (np.exp(2 * normal), "Kruskal-Wallis")):
        result = significance.compare([values, values + 0.01, values + 5], 0.05)
        assert result.test == test
        assert result.better.tolist() == [[0, 0, 1], [0, 0, 1], [-1, -1, 0]]


def test_constant_groups_are_compared_by_rank():
    assert significance.compare([np.ones(9), np.ones(9)], 0.05).p_value == 1
    assert significance.compare([np.ones(9), np.zeros(9)], 0.05).better[1, 0] == 1


def test_equal_groups_seldom_show_any_difference(rng):
    studies = rng.normal(size=(400, 4, 15))
    assert np.mean([significance.compare(list(it), 0.05).better.any() for it in studies]) < 0.06
