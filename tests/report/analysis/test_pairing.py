from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.significance import compare
from tuner.api.studies import checked_study


def ranked(make, values, **settings):
    sample = make.sample(best=values, paired=True, **settings)
    sample = replace(sample, repetition=np.indices(np.shape(values))[2].ravel())
    return Ranking(sample, ranking_measure(sample))


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_two_rivals_get_the_paired_t_test(make, rng, scale):
    for _ in range(5):
        values = rng.uniform(0, 30, 12) + rng.normal([[0], [0.3]], 1, (2, 12))
        p = stats.ttest_rel(*values).pvalue
        kept = [
            ranked(make, [values * scale], significance=p * it).contender for it in (0.99, 1.01)
        ]
        assert [it.sum() for it in kept] == [2, 1]


def test_variances_add_over_problems(make, rng):
    values = rng.uniform(0, 30, (2, 1, 9)) + rng.normal([[0], [0.8]], [[[1]], [[2]]], (2, 2, 9))
    first, second = values[:, 0] - values[:, 1]
    p = stats.ttest_ind(first, -second, equal_var=False).pvalue
    kept = [
        ranked(make, values, overall="mean", significance=p * it).contender for it in (0.99, 1.01)
    ]
    assert [it.sum() for it in kept] == [2, 1]


@pytest.mark.parametrize("overall", ["geometric", "rank"])
def test_the_error_rate_and_the_power(make, rng, overall):
    def separated(lead):
        values = rng.normal(100, 10, (3, 1, 8)) + rng.normal([[0], [lead]], 1, (3, 2, 8))
        return ranked(make, values, overall=overall).contender.sum() == 1

    assert 0.01 < np.mean([separated(0) for _ in range(400)]) < 0.08
    assert np.mean([separated(2) for _ in range(30)]) > 0.9


def test_too_few_pairs_are_tested_unpaired(make):
    assert ranked(make, [[[1, 2, 3, 2, 1], [11, 12, 13, 12, 14]]]).contender.tolist() == [
        True,
        False,
    ]


def test_the_report_pairs_only_runs_of_the_same_repetitions(make, rng):
    luck = rng.uniform(0, 100, 12)
    groups = [luck + shift + rng.normal(0, 0.1, 12) for shift in (0, 1, 2)]
    runs = dict(zip("abc", map(make.values, groups), strict=True))
    findings = make.findings(runs, paired=True)
    text = make.report(findings)
    assert "significantly better than both others" in text
    assert "pair runs by repetition" in text
    expected = stats.friedmanchisquare(*groups).pvalue
    assert findings.comparison.tests["Friedman"].p_value == pytest.approx(expected)
    assert compare(groups, 0.05, paired=True).better[0].tolist() == [0, 1, 1]
    assert make.findings(runs).ranked.contender.all()
    table = findings.results.runs
    shifted = table.assign(repetition=table["repetition"] + 12 * table["configuration"])
    assert type(findings)(replace(findings.results, runs=shifted)).ranked.contender.all()


@pytest.mark.parametrize(
    ("problems", "heuristic", "paired"),
    [
        ({"moving_peaks": {}}, {"use": "fsa"}, True),
        ({"onemax": {"xor": {"period": 5, "periods": 2, "severity": 0.5}}}, {"use": "fsa"}, False),
        ({}, {"call": lambda problem_seed: 0}, True),
        ({}, {"call": lambda seed: 0}, False),
    ],
)
def test_which_studies_are_paired(problems, heuristic, paired):
    spec = {"heuristics": {"h": heuristic}} | ({"problems": problems} if problems else {})
    assert checked_study(spec).problems[0].info.paired is paired
