import numpy as np
import pytest

import tuner
from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.core.outcome import Outcome
from tuner.core.results import ProblemInfo, ReportSettings
from tuner.search.dropping import reasons_to_drop


def reasons(*configurations):
    cells = {(0, index): runs for index, runs in enumerate(configurations)}
    sample = Sample.from_outcomes([ProblemInfo("p")], cells, ReportSettings())
    return reasons_to_drop(Ranking(sample, ranking_measure(sample)), planned_runs=100)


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


def test_a_few_lucky_starts_do_not_lead():
    steady = np.linspace(500, 1500, 12)
    assert reasons(lengths([1, 1, 1], failures=9), lengths(steady)) == {}
    assert reasons(lengths([1] * 12), lengths(steady)) == {1: "outclassed"}


def test_it_takes_many_failures_to_be_unreliable():
    assert reasons(lengths([], failures=8), lengths([100] * 8)) == {}
    assert reasons(lengths([], failures=15), lengths([100] * 15)) == {0: "unreliable"}
    assert reasons(lengths([], failures=50), lengths([], failures=50)) == {}


def test_equal_configurations_all_stay():
    rng = np.random.default_rng(1)
    assert reasons(*(lengths(1 + rng.exponential(500, 20)) for _ in range(200))) == {}
    assert reasons(*[[Outcome("ok", best=3.0)] * 5] * 4) == {}
