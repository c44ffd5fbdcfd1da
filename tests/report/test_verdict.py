"""What the report says, above all where the data are degenerate."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.core.problem import Xor
from tuner.core.results import ProblemInfo
from tuner.report import frames
from tuner.report.findings import Findings

pytestmark = pytest.mark.filterwarnings("error")
SPREAD = np.linspace(0.5, 1.5, 40)


def test_it_names_the_best_the_contenders_and_the_parameters(make):
    cells = {
        ("fsa", ("T0", T0), ("n0", n0), ("fixed", 1)): make.hits(SPREAD * (1000 * T0 + 20 * n0))
        for T0 in (1, 10)
        for n0 in (1, 2, 3)
    }
    report = make.report(make.findings(cells))
    assert "The best configuration is fsa (T0=1 n0=1), with F 7.0" in report
    assert "2 of the 5 others cannot be told from it; about" in report
    assert "The parameter that matters most is T0." in report


def test_where_ERT_disagrees_both_winners_are_named(make):
    cells = {"steady": make.hits(SPREAD * 1000), "lucky": make.hits(SPREAD * 100, 90)}
    report = make.report(make.findings(cells))
    assert "The best configuration is lucky" in report
    assert "steady is significantly better" in report
    assert f"By ERT, steady leads, as far as its {len(SPREAD)} runs show" in report
    assert "By ERT" not in make.report(make.findings(cells | {"lucky": make.hits(SPREAD * 100)}))


def test_no_reliable_configuration(make):
    report = make.report(make.findings({"a": make.hits([5, 6], 98), "b": make.hits([7] * 9, 91)}))
    assert "There is no winner" in report
    assert "The nearest is b, at 9%. Allow more evaluations" in report


def test_a_single_success(make):
    report = make.report(make.findings({"a": make.hits([5], 1), "b": make.hits([], 2)}))
    assert "F needs two successes" in report
    assert "Raise `runs`" in report


def test_an_unreachable_target(make):
    cells = {"far": [Outcome("ok", False, 9, 7.5)] * 3, "near": make.hits([], 3)}
    findings = make.findings(cells, [ProblemInfo("p", target=-2)])
    assert "no run reached the target of -2; the best value found was 1" in make.report(findings)
    assert frames.ranking(findings)["heuristic"].tolist() == ["near", "far"]


def test_a_single_configuration(make):
    assert "The only configuration is a" in make.report(make.findings({"a": make.hits([5, 9])}))


def test_all_ties(make):
    findings = make.findings({("a", ("x", x)): make.values([0.1] * (3 + x)) for x in range(3)})
    assert "All 3 configurations tie, with a mean best value of 0.1." in make.report(findings)
    assert frames.ranking(findings)["contender"].all()


def test_a_single_run_proves_nothing(make):
    findings = make.findings({"a": make.values([1]), "b": make.values([9])})
    assert "no telling whether its lead is luck" in make.report(findings)
    assert frames.ranking(findings)["contender"].all()


def test_every_run_failed(make):
    results = make.findings({"a": [make.crash, make.timeout]}, rank_by="conflicts").results
    report = make.report(Findings(replace(results, failures={"ValueError: boom": 1})))
    assert "every run crashed or timed out" in report
    assert "1 run ended with: ValueError: boom" in report


def test_no_runs(make):
    assert "no runs to rank yet" in make.report(make.findings({"a": []}, planned_runs=5))


def test_failures_and_gaps_are_told(make):
    cells = [{"a": make.values([1, 2]), "b": [make.crash, make.timeout]}, {"a": make.values([3])}]
    report = make.report(make.findings(cells, planned_runs=2))
    assert "incomplete, with 5 of its 8 runs" in report
    assert "2 of 5 runs crashed or timed out, none of them the winner's" in report
    assert "There are no runs of b on p1." in report


def changing(periods=6, optimum=100):
    return [ProblemInfo("p", "maximize", optimum, 0, changes=Xor(5, periods, 0.5))]


def tracking(make, rng, level, noise, runs=12, periods=6):
    return [make.dynamic(level + noise * rng.random(5 * periods), 5) for _ in range(runs)]


def test_a_dynamic_study_tells_disagreement_random_search_and_unequal_effort(make, rng):
    random = tracking(make, rng, 50, 1)
    cells = {
        "ga": [it._replace(evaluations=300) for it in tracking(make, rng, 70, 20)],
        "idle": random,
        "random_search": random,
    }
    report = make.report(make.findings(cells, changing()))
    assert "The measures disagree: idle is significantly better by accuracy_drop" in report
    assert "idle leads, as far as its 12 runs show" in report
    assert "By offline, idle fails to beat random search." in report
    assert "ga used 10 times as many as idle" in report
    assert "ga p ▲ ▲ idle p =" in report
    assert "offline higher ga > idle ~ random_search" in report
    assert "Area between curves" in report


def test_a_single_period_or_run_says_what_cannot_be_computed(make, rng):
    cells = {name: tracking(make, rng, 50, 9, runs=1, periods=1) for name in "ab"}
    report = make.report(make.findings(cells, changing(periods=1)))
    assert "degradation needs at least two periods" in report
    assert "With a single run, no problem has standard errors or tests" in report


def test_an_unknown_optimum_says_what_cannot_be_computed(make, rng):
    report = make.report(make.findings({"a": tracking(make, rng, 50, 9)}, changing(optimum=None)))
    assert "and degradation needs the optimum of 'p'" in report


numbers = st.sampled_from([None, 0.0, 1.0, 1.0, 2.5, -3.0, 1e-30, 1e300, np.inf])
outcomes = st.builds(
    lambda *fields: Outcome(*fields),
    st.sampled_from(["ok", "ok", "ok", "crashed", "timeout"]),
    st.sampled_from([None, True, True, False]),
    st.sampled_from([None, 0, 1, 7, 7, 10**12]),
    numbers,
    st.sampled_from([0.0, 0.5]),
)
keys = st.sampled_from(["random_search", ("h", ("x", 1)), ("h", ("x", "s")), ("h", ("y", 0.5))])
studies = st.lists(st.dictionaries(keys, st.lists(outcomes, max_size=4)), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(studies, st.sampled_from([None, None, "F", "ERT", "REL", "SNE", "best", "seconds"]))
def test_any_runs_give_a_sound_report_or_a_clear_error(make, study, rank_by):
    try:
        findings = make.findings(study, rank_by=rank_by)
    except TunerError as error:
        assert "Cannot rank by" in str(error)
        return
    make.report(findings)
    ranking = frames.ranking(findings)
    assert len(frames.runs(findings)) == frames.cells(findings)["runs"].sum()
    assert ranking["reliable"][ranking["contender"] | ranking["effective"]].all()
    assert ranking["contender"].any() == (findings.ranked.winner is not None)
    assert ranking["contender"].head(1).sum() == ranking["contender"].any()


def test_values_come_with_their_gap_to_the_optimum(make):
    problems = [ProblemInfo("low", optimum=-200), ProblemInfo("high", "maximize", 50)]
    cells = [
        {"a": make.values([-199, -197]), "b": make.values([-100, -100])},
        {"a": make.values([48, 49]), "b": make.values([50, 50])},
    ]
    findings = make.findings(cells, problems, rank_by="gap")
    assert frames.cells(findings)["gap"].tolist() == pytest.approx([0.01, 0.5, 0.03, 0])
    assert frames.ranking(findings)["score"].tolist() == pytest.approx([0.02, 0.25])
    report = make.report(make.findings(cells, problems))
    assert "its mean gap to the optimum is 2%" in report
    assert "low a -198.0 1.0 1 1.00" in report
    with pytest.raises(TunerError, match="an optimum other than 0 for 'high'"):
        make.findings(cells, [problems[0], ProblemInfo("high", optimum=0)], rank_by="gap")


def test_a_reported_gap_replaces_ours(make):
    findings = make.findings({"a": [Outcome("ok", extras={"gap": 7.0})] * 2})
    assert (findings.rank_by, findings.ranked.scores.score[0]) == ("gap", 7)


@pytest.mark.parametrize(("used", "told"), [(1, True), (190, False)])
def test_a_winner_that_stops_early_is_pointed_out(make, used, told):
    findings = make.findings(
        {"a": make.values([1, 2], used)}, [ProblemInfo("p", max_evaluations=200)]
    )
    assert ("used only 0.5% of the evaluations" in make.report(findings)) == told
