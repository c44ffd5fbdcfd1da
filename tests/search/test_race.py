import math
import random

import numpy as np
import pytest

import tuner
from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.core.outcome import Outcome
from tuner.core.results import ProblemInfo, ReportSettings
from tuner.search.dropping import front_runners, reasons_to_drop


def ranked(*configurations):
    cells = {(0, index): runs for index, runs in enumerate(configurations)}
    sample = Sample.from_outcomes([ProblemInfo("p")], cells, ReportSettings())
    return Ranking(sample, ranking_measure(sample))


def reasons(*configurations):
    return reasons_to_drop(ranked(*configurations), planned_runs=100)


def lengths(solved, failures=0):
    return [Outcome("ok", True, int(it)) for it in solved] + [
        Outcome("ok", False, 10**6)
    ] * failures


@pytest.mark.parametrize(("solver", "more"), [("hunt", {"op": ["a", "b"]}), ("bowl", {})])
def test_survivors_run_in_full_and_a_plain_grid_fills_in(spec_of, tmp_path, solver, more):
    params = {"x": {"range": [0, 1], "points": 11}, **more}
    spec = spec_of(solver, params, runs=60, stop={"evaluations": 20_000})
    options = {"store": tmp_path / "race.db", "jobs": 1, "quiet": True}
    report = tuner.grid(spec, race=True, **options)
    raced = report.as_json()
    runs = {str(cell["params"]): cell["runs"] for cell in raced["cells"]}
    assert all(runs[str(it["params"])] == (it["dropped_after"] or 60) for it in raced["ranking"])
    assert "The race dropped" in str(report)
    assert tuner.grid(spec, race=True, **options).as_json()["ranking"] == raced["ranking"]

    full = tuner.grid(spec, **options).as_json()
    assert {cell["runs"] for cell in full["cells"]} == {60}
    assert raced["spent"]["runs"] < 0.7 * full["spent"]["runs"]
    effective = [
        [it["params"] for it in each["ranking"] if it["effective"]] for each in (raced, full)
    ]
    assert effective[0] == effective[1]


def test_a_leader_must_finish_before_others_are_dropped_for_it():
    steady, lucky = lengths(np.linspace(500, 1500, 12)), lengths([1] * 12)
    assert reasons(lucky, steady) == {}
    assert front_runners(ranked(steady, lucky), planned_runs=100) == [1]
    assert reasons(lengths([1] * 100), steady) == {1: "outclassed"}
    assert reasons(lucky + lengths([2000] * 88), steady) == {}


def test_only_those_that_would_break_the_record_run_ahead():
    record = lengths([100] * 100)
    assert front_runners(ranked(record, lengths([110] * 9)), planned_runs=100) == []
    assert front_runners(ranked(record, lengths([90] * 9)), planned_runs=100) == [1]


def test_a_lead_that_the_last_runs_cannot_close_is_enough():
    record = lengths([100] * 100)
    assert reasons(record, lengths([170] * 30)) == {}
    assert reasons(record, lengths([170] * 90)) == {1: "outclassed"}


def test_it_takes_many_failures_to_be_unreliable():
    assert reasons(lengths([], failures=8), lengths([100] * 8)) == {}
    assert reasons(lengths([], failures=15), lengths([100] * 15)) == {0: "unreliable"}
    assert reasons(lengths([], failures=50), lengths([], failures=50)) == {}


def test_equal_configurations_all_stay():
    rng = np.random.default_rng(1)
    runs = [100] + [20] * 200
    assert reasons(*(lengths(1 + rng.exponential(500, count)) for count in runs)) == {}
    assert reasons(*([Outcome("ok", best=3.0)] * count for count in (100, 5, 5))) == {}


@pytest.mark.parametrize("rank_by", ["F", "ERT", "best"])
def test_a_crowded_field_keeps_its_effective_set(tmp_path, rank_by):
    def solve(seed, x, hardness):
        length = math.ceil(random.Random(seed).expovariate(1) * hardness * math.exp(5 + 3 * x))
        return {"success": True, "evaluations": length, "best": math.log(length)}

    spec = {
        "runs": 50,
        "problems": {"hunt": {"hardness": [1, 5]}},
        "heuristics": {"solve": {"call": solve, "x": {"range": [0, 1], "points": 200}}},
        "report": {"rank_by": rank_by},
    }
    options = {"store": tmp_path / "race.db", "jobs": 1, "quiet": True}
    raced = tuner.grid(spec, race=True, **options)
    spent, dropped = len(raced.runs), raced.ranking["dropped"]
    full = tuner.grid(spec, **options)
    assert dropped[full.ranking["effective"]].mean() <= 0.05
    assert spent < 0.65 * len(full.runs)
