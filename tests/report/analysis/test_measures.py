"""The contract that every registered measure keeps, and the choice of one to rank by."""

from dataclasses import replace

import numpy as np
import pytest

from tuner.analysis.measures import MEASURES, ranking_measure
from tuner.analysis.sample import Sample
from tuner.api.studies import checked_study
from tuner.core.errors import TunerError
from tuner.core.outcome import IMPROVEMENT, Outcome
from tuner.core.problem import Xor
from tuner.core.results import ProblemInfo, ReportSettings
from tuner.report import frames

PROBLEM = ProblemInfo("p", "maximize", 10, 0, 5, changes=Xor(40, 8, 0.5, "evaluations"))


@pytest.fixture(scope="module")
def runs(make):
    """Runs that have every measure; those of 'good' are better by each."""
    rng = np.random.default_rng(2)

    def run(level, noise, trend, hits, seconds):
        curve = level + np.linspace(0, trend, 320) + rng.uniform(0, noise, 320)
        costs = {"seconds": seconds, "cpu_seconds": seconds, "evaluations": seconds * 320}
        trace = np.array(list(enumerate(np.maximum.accumulate(curve), 1)), IMPROVEMENT)
        outcome = make.dynamic(curve, 40, hits)
        return outcome._replace(details=outcome.details._replace(trace=trace), **costs)

    return {
        "bad": [run(3, 2, -1, rng.integers(0, 5, 8) ** 2 * 2, 2) for _ in range(12)],
        "good": [run(8, 0.1, 0.5, rng.integers(4, 7, 8), 1) for _ in range(12)],
    }


@pytest.mark.parametrize("name", MEASURES)
class TestContract:
    @pytest.fixture
    def problem(self, name):
        is_static = "static" in MEASURES[name].needs
        return (
            replace(PROBLEM, changes=None, target=None, max_evaluations=640)
            if is_static
            else PROBLEM
        )

    def test_it_has_a_value_and_an_error_and_knows_its_direction(self, make, runs, problem, name):
        findings = make.findings(runs, [problem], rank_by=name)
        assert np.isfinite(findings.estimate(name)).all()
        assert (findings.estimate(name).se >= 0).all()
        assert "The best configuration is good" in make.report(findings)

    def test_it_ranks_over_several_problems(self, make, runs, problem, name):
        assert make.findings([runs, runs], [problem] * 2, rank_by=name).ranked.winner == 1

    def test_mostly_crashing_never_wins(self, make, runs, problem, name):
        cells = runs | {"good": runs["good"][:2] + [make.crash] * 10}
        assert make.findings(cells, [problem], rank_by=name).ranked.winner == 0

    def test_a_crash_never_improves_a_score(self, make, runs, problem, name):
        def loss(kept):
            cells = runs | {"again": kept + [make.crash] * (12 - len(kept))}
            return make.findings(cells, [problem], rank_by=name).ranked.scores.loss.value[2]

        whole = loss(runs["good"])
        for run in range(0, 12, 3):
            assert loss(runs["good"][:run] + runs["good"][run + 1 :]) >= whole

    def test_it_declares_what_it_needs(self, make, runs, name):
        timed = {"seconds": 1.0, "cpu_seconds": 1.0}
        aimless = [make.dynamic(np.arange(320) / 40, 40)._replace(**timed)] * 2
        without = {
            "target": (aimless, replace(PROBLEM, target=None)),
            "dynamic": (
                [it._replace(**timed) for it in make.hits([3, 4])],
                replace(PROBLEM, changes=None),
            ),
            "optimum": (runs["good"], replace(PROBLEM, optimum=None)),
        }
        measure = MEASURES[name]
        if "static" in measure.needs:
            static = replace(PROBLEM, changes=None, max_evaluations=640)
            without = {
                "target": (runs["good"], replace(static, target=None)),
                "static": (runs["good"], PROBLEM),
                "optimum": (runs["good"], replace(static, optimum=None)),
            }
        for need, (outcomes, problem) in without.items():
            sample = Sample.from_outcomes([problem], {(0, 0): outcomes}, ReportSettings(name))
            assert bool(measure.lacks(sample)) == (need in measure.needs)

    def test_outcomes_give_the_same_numbers_as_results(self, make, runs, problem, name):
        cells = {(0, number): outcomes for number, outcomes in enumerate(runs.values())}
        direct = MEASURES[name].estimate(
            Sample.from_outcomes([problem], cells, ReportSettings(name))
        )
        assert np.array_equal(direct, make.findings(runs, [problem], rank_by=name).estimate(name))

    def test_it_is_defined_or_says_what_it_needs(self, make, name):
        sample = make.sample(best=[[[1, 2], [3, 4]]], rank_by=name)
        if name == "best":
            assert ranking_measure(sample).name == name
        else:
            with pytest.raises(TunerError, match=f"Cannot rank by '{name}': it needs .* best"):
                ranking_measure(sample)


def test_one_registration_makes_a_measure_known_to_specs(monkeypatch):
    spec = {
        "stop": {"evaluations": 10},
        "problems": {"onemax": {}},
        "heuristics": {"fsa": {}},
        "report": {"rank_by": "novel"},
    }
    with pytest.raises(TunerError, match="No run will have the number 'novel'"):
        checked_study(spec)
    monkeypatch.setitem(MEASURES, "novel", replace(MEASURES["F"], name="novel"))
    with pytest.raises(TunerError, match="novel needs a target"):
        checked_study(spec)
    assert checked_study(spec | {"stop": {"evaluations": 10, "target": 5}})


def reporting(**numbers):
    return [Outcome("ok", best=1.0, extras=numbers)] * 2


def test_a_reported_number_is_a_measure_with_a_direction(make):
    cells = {"a": reporting(gain=1.0), "b": reporting(gain=2.0)}
    assert make.findings(cells, rank_by="gain").ranked.winner == 0
    assert make.findings(cells, rank_by="gain", maximize=("gain",)).ranked.winner == 1


def test_a_number_that_a_heuristic_never_reports_is_not_made_up(make):
    findings = make.findings({"a": reporting(), "b": reporting(gain=2.0)}, rank_by="gain")
    assert np.isnan(frames.cells(findings)["gain"][0])
    assert findings.ranked.winner == 1


def test_a_reported_F_does_not_replace_ours(make):
    assert frames.cells(make.findings({"a": reporting(F=0.5)}))["reported.F"][0] == 0.5


def test_with_a_target_on_only_some_problems_values_are_ranked(make):
    assert make.findings([{"a": make.hits([1, 2])}, {"a": make.values([1, 2])}]).rank_by == "best"


def test_names_are_matched_in_any_case(make):
    assert make.findings({"a": make.hits([1, 2])}, rank_by="ert").rank_by == "ERT"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"rank_by": "gian"}, "no such measure. Did you mean 'gain'"),
        ({"rank_by": "abc"}, "compares two"),
        ({"cost": "second"}, "Did you mean 'seconds'"),
        ({"maximize": ("gian",)}, "Did you mean 'gain'"),
    ],
)
def test_unknown_names_are_refused(make, setting, message):
    with pytest.raises(TunerError, match=message):
        make.findings({"a": reporting(gain=1.0)}, **setting)
