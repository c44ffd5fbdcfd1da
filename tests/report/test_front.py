import pytest

import tuner
from tuner.api.report import Report
from tuner.core.outcome import Outcome
from tuner.core.results import ProblemInfo
from tuner.report.summary import as_json


def runs(best, seconds):
    return [Outcome("ok", None, 100, float(best), float(seconds))] * 3


@pytest.mark.parametrize(("goal", "sign"), [("minimize", 1), ("maximize", -1)])
def test_the_front_is_what_nothing_dominates(make, rng, goal, sign):
    quality = rng.integers(1, 12, 60)
    points = list(zip(quality, 14 - quality + rng.integers(0, 6, 60), strict=True))
    study = {f"h{at}": runs(sign * best, seconds) for at, (best, seconds) in enumerate(points)}
    findings = make.findings(study, [ProblemInfo("p", goal)], rank_by="best", against="seconds")
    expected = {
        f"h{at}": [sign * it[0], it[1]]
        for at, it in sorted(enumerate(points), key=lambda it: it[1])
        if not any(other != it and other[0] <= it[0] and other[1] <= it[1] for other in points)
    }
    found = as_json(findings)["front"]["configurations"]
    assert 2 < len(found) < 30
    assert [(it["heuristic"], it["scores"]) for it in found] == list(expected.items())
    assert f"{'lower' if sign > 0 else 'higher'} best value and lower seconds" in make.report(
        findings
    )


def test_one_that_mostly_crashes_is_left_out_and_an_export_keeps_the_front(make, tmp_path):
    study = {"good": runs(1, 9), "quick": runs(9, 1), "flaky": runs(0, 0.1) + [make.crash] * 20}
    report = Report(make.findings(study, rank_by="best", against="seconds").results)
    front = report.as_json()["front"]
    assert [it["heuristic"] for it in front["configurations"]] == ["good", "quick"]
    report.export(tmp_path / "runs.csv")
    assert tuner.load(tmp_path / "runs.csv").as_json()["front"] == front
    turned = tuner.load(tmp_path / "runs.csv", rank_by="seconds,best")
    assert turned.ranking["heuristic"][0] == "quick"
