import numpy as np
import pytest

from tuner.analysis import dynamic
from tuner.analysis.measures import MEASURES
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.core.errors import TunerError
from tuner.core.problem import Xor
from tuner.core.results import ProblemInfo, ReportSettings
from tuner.report.summary import as_json

NAMES = "bog offline offline_error accuracy stability accuracy_drop degradation".split()  # noqa: SIM905
CURVES = {
    "1A": [[4, 6, 5, 8, 7, 9], [6, 8, 3, 6, 9, 9]],
    "1B": [[5, 5, 6, 6, 4, 7], [5, 7, 6, 4, 4, 5]],
    "2A": [[5, 8, 6, 10, 14, 12], [7, 6, 10, 8, 8, 16]],
    "2B": [[4, 4, 4, 12, 12, 12], [6, 6, 6, 16, 16, 16]],
}
ANSWERS = {
    "1A": [20 / 3, 23 / 3, 10 / 3, 2 / 3, 0.14, 0.07, 0.1],
    "1B": [16 / 3, 6, 9 / 2, 8 / 15, 0.06, 0.05, 0],
    "2A": [55 / 6, 12, 65 / 12, 19 / 30, 0.09, 0.11, -0.15],
    "2B": [19 / 2, 19 / 2, 11 / 2, 3 / 5, 0.04, 0, 0.2],
}


def problem(period=2, periods=3, **known):
    known = {"goal": "maximize", "optimum": 10, "worst": 0} | known
    return [ProblemInfo("p", changes=Xor(period, periods, 0.5, "evaluations"), **known)]


def study(make, case, period):
    return {name: [make.dynamic(it, period) for it in CURVES[case + name]] for name in "AB"}


def test_known_answers_with_a_fixed_optimum(make):
    findings = make.findings(study(make, "1", 2), problem())
    measured = np.array([findings.estimate(name).value for name in NAMES]).T
    assert measured == pytest.approx(np.array([ANSWERS["1A"], ANSWERS["1B"]]))
    assert findings.rank_by == "offline"


@pytest.mark.parametrize("case", ["2A", "2B"])
def test_known_answers_with_a_moving_optimum(make, case):
    periods = np.stack([make.dynamic(curve, 3).details.periods for curve in CURVES[case]])
    history = dynamic.PeriodRecords(
        periods, np.array(CURVES[case], float), np.array([10.0, 20.0]), 0
    )
    measured = [getattr(dynamic, name)(history).mean() for name in NAMES]
    assert measured == pytest.approx(ANSWERS[case])


@pytest.mark.parametrize(("case", "period", "area"), [("1", 2, 4 / 3), ("2", 3, -1 / 3)])
def test_area_between_curves(make, case, period, area):
    (pair,) = as_json(make.findings(study(make, case, period), problem(optimum=20)))["abc"]
    assert (pair["first"]["heuristic"], pair["abc"]) == ("A", pytest.approx(area))


def test_accuracy_is_the_same_for_the_mirrored_minimising_problem(make):
    runs = [make.dynamic(curve, 2) for curve in CURVES["1A"]]
    for run in runs:
        for field in ("best", "best_sum", "bog_sum"):
            run.details.periods[field] *= -1
        run.details.curve[:] *= -1
    findings = make.findings({"A": runs}, problem(goal="minimize", optimum=-10))
    measured = [findings.estimate(name).value[0] for name in NAMES]
    assert measured == pytest.approx([-20 / 3, -23 / 3, *ANSWERS["1A"][2:]])


def test_the_worst_value_seen_stands_in_for_an_unknown_one(make):
    findings = make.findings(study(make, "1", 2), problem(worst=None))
    assert findings.estimate("accuracy").value[0] == pytest.approx((20 / 3 - 3) / (10 - 3))


def test_a_run_gains_nothing_by_stopping_early(make):
    quitter = make.dynamic([9, 9, np.nan, np.nan, np.nan, np.nan], 2)
    quitter.details.periods[1:] = (0, 0, np.nan, 0, 0, 0)
    findings = make.findings({"quits": [quitter], "stays": [make.dynamic([5] * 6, 2)]}, problem())
    for name in ("bog", "offline", "offline_error", "accuracy", "final"):
        assert findings.ranked_by(name).winner == 1


def test_the_error_of_stability_matches_its_scatter(make, rng):
    curves = np.tile([3.0, 5, 6, 7], 5) + rng.normal(size=(300, 12, 20))
    cells = {str(n): [make.dynamic(it, 4) for it in cell] for n, cell in enumerate(curves)}
    value, se, _ = make.findings(cells, problem(4, 5)).estimate("stability")
    assert np.sqrt(np.mean(se**2)) == pytest.approx(value.std(), rel=0.15)


def test_every_period_is_an_attempt(make):
    runs = [make.dynamic([1] * 2000, 1000, hits) for hits in ([10, 1000], [0, 100])]
    findings = make.findings({"a": runs}, problem(1000, 2, target=5))
    assert findings.rank_by == "F"
    assert findings.estimate("F").value[0] == pytest.approx(5.929138)
    assert findings.estimate("SNE").value[0] == pytest.approx(547.448628)
    assert findings.estimate("ERT").value[0] == pytest.approx(2110 / 3)
    assert findings.ranked.bound_among(np.array([True]))[0] == pytest.approx(7.420855)


def test_a_crashed_run_fails_all_its_periods(make):
    runs = [make.dynamic([1] * 20, 10, [2, 4]), make.crash]
    findings = make.findings({"a": runs}, problem(10, 2, target=5))
    assert findings.estimate("REL").value[0] == 0.5
    assert findings.estimate("ERT").value[0] == (6 + 20) / 2


def test_contenders_hold_their_error_rate_when_periods_of_a_run_are_alike(rng):
    configurations, runs, periods, studies = 8, 15, 30, 400
    rejected = 0
    for _ in range(studies):
        luck = rng.lognormal(0, 0.7, (configurations * runs, 1))
        costs = 1 + luck * rng.exponential(300, (configurations * runs, periods))
        hits = np.ma.masked_greater(costs, 1000)
        numbers = {
            "attempts": np.full(len(hits), float(periods)),
            "attempts_solved": hits.count(axis=1).astype(float),
            "attempts_cost": np.minimum(costs, 1000).sum(axis=1),
            "mean_NE": hits.mean(axis=1).filled(0),
            "sd_NE": hits.std(axis=1).filled(0),
            "mean_log_NE": np.ma.log(hits).mean(axis=1).filled(0),
            "sd_log_NE": np.ma.log(hits).std(axis=1).filled(0),
        }
        ones = np.ones(len(hits))
        numbers |= dict.fromkeys(("evaluations", "best", "seconds"), ones)
        who = np.arange(configurations).repeat(runs)
        sample = Sample(
            problem(), configurations, 0 * who, who, ones > 0, ones, numbers, None, ReportSettings()
        )
        rejected += (~Ranking(sample, MEASURES["F"]).contender).mean()
    assert 0.005 < rejected / studies < 0.06


def test_a_measure_that_needs_the_optimum_says_so(make):
    with pytest.raises(TunerError, match="Cannot rank by 'accuracy': it needs the optimum of 'p'"):
        make.findings(study(make, "1", 2), problem(optimum=None), rank_by="accuracy")
