import numpy as np
import pytest

from tuner.analysis.measures import MEASURES
from tuner.analysis.time_to_target import PAPER_WEIGHTS
from tuner.core.errors import TunerError
from tuner.core.outcome import IMPROVEMENT, Details, Outcome
from tuner.core.problem import Xor
from tuner.core.results import ProblemInfo

NAMES = ("REL", "MNE", "SNE", "MLN", "SLN", "FEO", "F")


@pytest.mark.parametrize(
    ("costs", "failures", "expected", "bound"),
    [
        ([10, 100, 1000], 0, [1, 370, 547.448628, 4.605170, 2.302585, 370, 5.641456], 7.363943),
        (
            [10, 100, 1000],
            1,
            [0.75, 370, 547.448628, 4.605170, 2.302585, 493.333333, 5.929138],
            7.420855,
        ),
        ([1, 2, 4, 8], 6, [0.4, 3.75, 3.095696, 1.039721, 0.894849, 9.375, 2.358741], 3.302186),
        ([50, 50], 0, [1, 50, 0, 3.912023, 0, 50, 3.912023], 6.021630),
    ],
)
def test_known_answers(make, costs, failures, expected, bound):
    findings = make.findings({"a": make.hits(costs, failures)})
    assert [findings.estimate(name).value[0] for name in NAMES] == pytest.approx(expected, abs=1e-6)
    assert findings.ranked.bound_among(np.array([True]))[0] == pytest.approx(bound, abs=1e-6)


def test_standard_error_of_F_follows_its_formula(make, rng):
    costs, failures = rng.integers(1, 5000, 37), 13
    c = np.log(costs) - np.log(costs).mean()
    psi = c + PAPER_WEIGHTS[1] * (c**2 - np.mean(c**2)) / (2 * c.std(ddof=1))
    _, se, df = make.findings({"a": make.hits(costs, failures)}).estimate("F")
    assert se[0] ** 2 == pytest.approx((psi**2).sum() / (37 * 36) + (1 - 37 / 50) / 37)
    assert df[0] == 36


@pytest.mark.parametrize("name", [*NAMES, "LNR", "ERT"])
def test_standard_errors_match_the_scatter_of_repeated_studies(make, rng, name):
    sample = make.sample(costs=rng.exponential(1000, (1, 1500, 150)) + 1, cap=1200)
    value, se, _ = MEASURES[name].estimate(sample)
    assert np.sqrt(np.mean(se**2)) == pytest.approx(value.std(), rel=0.07)


def test_one_success_leaves_F_undefined_but_not_ERT(make):
    findings = make.findings({"a": make.hits([40], 2, cap=100)})
    assert np.isnan(findings.estimate("F").value[0])
    assert findings.estimate("ERT").value[0] == 240


def test_a_crash_fails_at_the_full_cost(make):
    problem = ProblemInfo("p", target=0, max_evaluations=1000)
    early_crash = Outcome("crashed", True, 3, 0.0)
    findings = make.findings({"a": [*make.hits([10, 30]), early_crash, make.timeout]}, [problem])
    assert findings.estimate("REL").value[0] == 0.5
    assert findings.estimate("ERT").value[0] == (10 + 30 + 2000) / 2


def test_weights_replace_the_papers(make):
    findings = make.findings({"a": make.hits([10, 100, 1000], 1)}, weights=(1, 2, 3))
    assert findings.estimate("F").value[0] == pytest.approx(4 * np.log(10) + 3 * np.log(4 / 3))


@pytest.mark.parametrize("cost", ["seconds", "conflicts"])
def test_another_number_can_be_the_cost(make, cost):
    runs = [Outcome("ok", True, 5, 0.0, it, extras={"conflicts": it}) for it in (0.1, 1.0, 10.0)]
    findings = make.findings({"a": runs}, cost=cost)
    assert findings.estimate("F").value[0] == pytest.approx(PAPER_WEIGHTS[1] * np.log(10))


def test_a_success_at_no_cost_counts_as_one(make):
    assert make.findings({"a": make.hits([0, 100])}).estimate("MLN").value[0] == np.log(100) / 2


def test_seconds_stand_in_for_evaluations_that_are_not_reported(make):
    findings = make.findings({"a": [Outcome("ok", True, seconds=it) for it in (2.0, 4.0)]})
    assert findings.estimate("MNE").value[0] == 3
    assert "counts their seconds" in make.report(findings)


def traced(*improvements, success):
    trace = np.array(list(improvements), IMPROVEMENT)
    evaluations = improvements[-1][0] if success else 1000
    return Outcome("ok", success, evaluations, improvements[-1][1], details=Details(trace=trace))


def test_a_budget_cuts_runs_back(make):
    runs = [
        traced((1, 9.0), (50, 0.0), success=True),
        traced((1, 8.0), (100, 4.0), (101, 0.0), success=True),
        traced((1, 5.0), (700, 1.0), success=False),
    ]
    findings = make.findings({"a": runs}, budget=100)
    assert findings.estimate("best").value[0] == (0 + 4 + 5) / 3
    assert findings.estimate("REL").value[0] == 1 / 3
    assert findings.estimate("ERT").value[0] == 250


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (ProblemInfo("p", max_evaluations=40), "more than the 40"),
        (ProblemInfo("p", changes=Xor(2, 2, 0.5)), "dynamic"),
        (ProblemInfo("p"), "the course of each run"),
    ],
)
def test_a_budget_that_cannot_be_applied_is_refused(make, problem, message):
    with pytest.raises(TunerError, match=message):
        make.findings({"a": make.values([1, 2])}, [problem], budget=50)
