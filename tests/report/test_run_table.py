"""An exported table is ranked exactly as the study was."""

import numpy as np
import pytest

import tuner
from tuner.core.outcome import IMPROVEMENT, Details, Outcome
from tuner.core.problem import Xor
from tuner.core.results import ProblemInfo
from tuner.formats.export import write_table
from tuner.report import frames
from tuner.report.summary import as_json

KEYS = [("h", ("x", 1)), ("h", ("x", 2)), ("h", ("x", 3), ("best", "a")), "g"]


def assert_same_ranking(findings, folder):
    write_table(frames.runs(findings), folder / "runs.csv")
    before, after = as_json(findings), tuner.load(folder / "runs.csv").as_json()
    assert before["ranking"][0]["contender"]
    for key in ("rank_by", "ranking", "impact"):
        assert after[key] == before[key]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"rank_by": "best", "budget": 30},
        {"rank_by": "ERT", "budget": 70},
        {"cost": "seconds", "weights": (1, 2, 0.5), "significance": 0.2, "reliability_above": 0.1},
        {"rank_by": "gain", "maximize": ("gain",)},
    ],
)
def test_static_runs(make, rng, tmp_path, settings):
    def run(sign):
        used = int(min(rng.integers(2, 130), 100))
        trace = np.array([(1, sign * 9 * rng.random()), (used, sign * (used == 100))], IMPROVEMENT)
        best, extras = float(trace["value"][-1]), {"gain": rng.random()}
        return Outcome("ok", used < 100, used, best, rng.random(), Details(trace=trace), extras)

    problems = [
        ProblemInfo(goal, goal, target=0, max_evaluations=100) for goal in ("minimize", "maximize")
    ]
    study = [
        {key: [*(run(sign) for _ in range(12)), make.crash, make.timeout] for key in KEYS}
        for sign in (1, -1)
    ]
    assert_same_ranking(make.findings(study, problems, **settings), tmp_path)


@pytest.mark.parametrize(
    ("target", "rank_by"), [(5, None), (5, "ERT"), (None, None), (None, "stability")]
)
def test_dynamic_runs(make, rng, tmp_path, target, rank_by):
    def run():
        return make.dynamic(10 * rng.random(60), 10, rng.integers(0, 10, 6) if target else None)

    problem = ProblemInfo("p", "maximize", 10, 0, target, changes=Xor(10, 6, 0.5, "evaluations"))
    study = {key: [make.crash, *(run() for _ in range(5))] for key in KEYS}
    assert_same_ranking(make.findings(study, [problem], rank_by=rank_by), tmp_path)
