from dataclasses import replace

import numpy as np
import pytest

import tuner
from tuner.analysis.anytime import ECDF, hits_of
from tuner.analysis.retarget import with_target
from tuner.api.report import Report
from tuner.core.errors import TunerError
from tuner.core.outcome import IMPROVEMENT, Details, Outcome
from tuner.core.results import ProblemInfo
from tuner.report import frames
from tuner.report.summary import as_json

PROBLEM = ProblemInfo("p", optimum=5.0, max_evaluations=100)


def run(*trace, evaluations=100, success=None):
    details = Details(trace=np.array(list(trace), IMPROVEMENT))
    return Outcome("ok", success, evaluations, trace[-1][1], details=details)


RUNS = {"a": [run((1, 15), (10, 6), (100, 5)), run((1, 99), (10, 14))], "b": [run((1, 99))] * 2}


def test_known_answers(make):
    findings = make.findings(RUNS, [PROBLEM], targets=(0, 10, 1), rank_by="anytime")
    # The first run earns 1, 1/2 and 0 for its three targets, the second 1/2 for one.
    assert frames.cells(findings)["anytime"].tolist() == pytest.approx([(1.5 / 3 + 0.5 / 3) / 2, 0])
    found = as_json(findings)["anytime"]
    assert found["targets"] == [10, 1, 0]
    assert [it["ERT"] for it in found["cells"]] == [[5.5, 110, 200], [None] * 3]
    assert ECDF(findings.sample, np.array([1, 9, 10, 100]))[0] * 6 == pytest.approx([1, 1, 3, 4])
    assert "a 6 110 (1) 200 (1) b - - -" in make.report(findings)


@pytest.mark.parametrize("sign", [1, -1])
def test_against_counting_every_evaluation(make, rng, sign):
    values, targets = rng.lognormal(0, 3, (12, 300)), (3.0, 0.1, 0.01, 1e-3, 1e-4)
    best = np.minimum.accumulate(values, axis=1)
    runs = [
        run(
            *((at + 1, sign * (7 + row[at])) for at in np.unique(row, return_index=True)[1][::-1]),
            evaluations=300,
        )
        for row in best
    ]
    problem = ProblemInfo(
        "p", "minimize" if sign > 0 else "maximize", 7.0 * sign, max_evaluations=300
    )
    findings = make.findings({"a": runs}, [problem], targets=targets, budget=200)
    met = best[:, :200, None] <= targets
    (hits,), shares = hits_of(findings.sample), met.mean(axis=(0, 2))
    solved = met[:, -1].sum(axis=0)
    assert 0 < solved[3] < 12
    assert hits.ERT[:4] == pytest.approx(((~met).sum(axis=(0, 1)) + solved)[:4] / solved[:4])
    assert hits.ECDF(np.arange(1, 201)) == pytest.approx(shares)
    area = shares[:-1] @ np.diff(np.log(np.arange(1, 201))) / np.log(200)
    assert findings.estimate("anytime").value == pytest.approx([area])


def test_a_crash_meets_nothing_and_costs_the_budget(make):
    findings = make.findings(
        {"a": [run((4, 5), evaluations=4), make.crash]}, [PROBLEM], targets=(1,)
    )
    (hits,) = hits_of(findings.sample)
    assert (hits.ERT.tolist(), hits.ECDF(np.array([100])).tolist()) == ([104], [0.5])


def test_overshooting_the_target_at_which_runs_stop_earns_nothing(make):
    runs = {
        name: [run((10, best), evaluations=10, success=True)] * 2
        for name, best in [("a", 5), ("b", 6)]
    }
    findings = make.findings(runs, [replace(PROBLEM, target=6)], targets=(1, 0), rank_by="anytime")
    assert frames.cells(findings)["anytime"].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("problem", "runs", "message"),
    [
        (replace(PROBLEM, optimum=None), RUNS, "the optimum of 'p'"),
        (replace(PROBLEM, max_evaluations=None), RUNS, "a budget"),
        (PROBLEM, {**RUNS, "c": [Outcome("ok", None, 100, 5.0)]}, "the trace of each run"),
    ],
)
def test_what_is_lacking_is_named(make, problem, runs, message):
    with pytest.raises(TunerError, match=message):
        make.findings(runs, [problem], rank_by="anytime")
    assert message in make.report(make.findings(runs, [problem], targets=(1,)))


def test_an_export_ranks_like_its_study(make, tmp_path):
    report = Report(make.findings(RUNS, [PROBLEM], rank_by="anytime").results)
    report.export(tmp_path / "runs.csv")
    assert tuner.load(tmp_path / "runs.csv").ranking.equals(report.ranking)


def test_another_target_gives_what_running_to_it_gives(tmp_path):
    def study(name, **stop):
        spec = {"runs": 12, "stop": {"evaluations": 300, **stop}, "problems": {"onemax": {}}}
        return tuner.grid(spec | {"heuristics": {"fsa": {}}}, store=tmp_path / f"{name}.tuner.db")

    whole = study("whole")
    target = float(whole.runs["best"].median())
    stopped, judged = study("stopped", target=target), tuner.load(whole.store, target=target)
    columns = ["success", "evaluations"]
    assert 0 < stopped.runs["success"].sum() < 12
    assert judged.runs[columns].equals(stopped.runs[columns])
    assert judged.ranking["F"].equals(stopped.ranking["F"])
    with pytest.raises(TunerError, match="stopped at"):
        tuner.load(stopped.store, target=target + 5)


def test_another_target_needs_traces(make):
    with pytest.raises(TunerError, match="only their final value"):
        with_target(make.findings({"a": make.values([1, 2])}).results, 1.0)


@pytest.mark.parametrize("rank_by", [None, "ERT"])
def test_a_problem_that_nobody_solves_changes_no_score(make, rng, rank_by):
    costs = {"slow": 900, "quick": 100}
    solved = [
        {it: make.hits(rng.poisson(cost, 10)) for it, cost in costs.items()} for _ in range(2)
    ]
    unsolved = {it: make.hits([], 10) for it in costs}
    with_it, without = (make.findings(it, rank_by=rank_by) for it in ([*solved, unsolved], solved))
    columns = ["heuristic", "score", "se", "reliable", "effective", "contender"]
    assert frames.ranking(with_it)[columns].equals(frames.ranking(without)[columns])
    assert frames.ranking(with_it)["REL"].tolist() == pytest.approx([2 / 3] * 2)
    text = make.report(with_it)
    assert "over 2 of 3 problems" in text
    assert "on p2, so the score leaves it out" in text


def test_where_each_misses_some_problem_they_are_ranked_on_each(make):
    good, poor, none = make.hits([10, 11, 12]), make.hits([90, 91, 92]), make.hits([], 3)
    studies = [{"a": poor, "b": good}] * 2 + [{"a": none, "b": poor}, {"a": good, "b": none}]
    findings = make.findings(studies)
    assert frames.ranking(findings)[["heuristic", "score"]].to_numpy().tolist() == [
        ["b", 1.25],
        ["a", 1.75],
    ]
    assert "The best configuration is b, with a mean rank of 1.25" in make.report(findings)
