import numpy as np
import pytest
from scipy import stats

from tuner.report.summary import as_json


def test_the_verdict_says_when_a_best_value_depends_on_another(tuning, make):
    verdict = " ".join(as_json(tuning)["verdict"])
    assert "the best size depends on step" in verdict or "the best step depends on size" in verdict
    assert "size x step" in make.report(tuning)
    assert as_json(tuning)["interactions"][0]["parameters"] == ["size", "step"]


def test_noise_gets_no_shares(make, rng):
    keys = [("h", ("a", a), ("b", b)) for a in range(4) for b in range(4)]
    findings = make.findings({key: make.values(rng.normal(size=10)) for key in keys})
    report = make.report(findings)
    assert "by no more than noise" in report
    assert "depends on" not in report
    assert as_json(findings)["interactions"] == []


def test_many_problems_name_their_tests(awkward, make):
    report = make.report(awkward)
    for name in ("Friedman", "Iman-Davenport", "Nemenyi", "Wilcoxon", "Holm", "Vargha"):
        assert name in report


def test_two_algorithms_get_wilcoxon_alone(make, rng):
    values = rng.normal([0, 1], 1, (12, 2))
    findings = make.findings([{"a": make.values([a]), "b": make.values([b])} for a, b in values])
    (pair,) = findings.comparison.pairs
    assert pair.p_value == pytest.approx(stats.wilcoxon(*values.T).pvalue)
    assert pair.record[0] == np.sum(values[:, 0] < values[:, 1])
    assert pair.a12 == pytest.approx(pair.record[0] / 12)
    assert "Friedman" not in make.report(findings)


def test_one_problem_gets_mann_whitney(make, rng):
    a, b = rng.normal(0, 1, 20), rng.normal(1, 1, 30)
    findings = make.findings({"a": make.values(a), "b": make.values(b)})
    (pair,) = findings.comparison.pairs
    expected = stats.mannwhitneyu(b, a)
    assert (pair.p_value, pair.a12) == pytest.approx((expected.pvalue, expected.statistic / 600))
    assert "Mann-Whitney" in make.report(findings)


def test_an_incomplete_problem_is_named(make):
    whole = {"a": make.values([1]), "b": make.values([2]), "c": make.values([3])}
    findings = make.findings([whole, whole, {"a": make.values([9])}])
    assert findings.comparison.problems == 2
    assert "not every configuration was run there: p2" in make.report(findings)


def test_lucky_starts_do_not_win_a_problem(make):
    cells = {"lucky": make.hits([1, 2], failures=18), "steady": make.hits(range(100, 120))}
    found = make.findings([cells] * 3).comparison
    assert found.configurations.tolist() == [1, 0]
