import json
from dataclasses import replace

import numpy as np
import pytest

from tuner.core.errors import TunerError
from tuner.core.outcome import IMPROVEMENT, Details
from tuner.core.results import Configuration, ProblemInfo, Results
from tuner.formats.assemble import runs_frame
from tuner.formats.ioh import read_ioh, write_ioh
from tuner.report import frames
from tuner.report.findings import Findings

DAT = """evaluations raw_y x0
1 9.0000000000 0.1
7 0.5000000000 0.1
20 0.0000000000 0.1
50 4.0000000000 0.1
evaluations raw_y x0
1 3.0000000000 0.1
50 8.0000000000 0.1
"""
RUNS = [
    {"instance": 1, "evals": 50, "best": {"evals": 20, "y": 3e-11, "x": [0.1]}},
    {"instance": 2, "evals": 50, "best": {"evals": 1, "y": 3.0, "x": [0.1]}},
]


@pytest.fixture
def log(write):
    def log(folder="a", dat=DAT, **changes):
        content = {
            "function_id": 1,
            "function_name": "Sphere",
            "maximization": False,
            "algorithm": {"name": "HC", "info": ""},
            "scenarios": [{"dimension": 1, "path": "data\\f1.dat", "runs": RUNS}],
        }
        write(dat, f"{folder}/data/f1.dat")
        return write(json.dumps(content | changes), f"{folder}/IOHprofiler_f1.json").parents[1]

    return log


def test_the_last_row_is_not_the_best(log):
    results = read_ioh(log())
    assert results.runs["best"].tolist() == [3e-11, 3]
    assert results.runs["evaluations"].tolist() == [50, 50]
    assert results.details(0, 0)[0].trace.tolist() == [(1, 9), (7, 0.5), (20, 3e-11)]


@pytest.mark.parametrize(
    ("target", "evaluations", "successes"),
    [(0.5, [7, 50], 1), (3, [7, 1], 2), (1e-12, [50, 50], 0)],
)
def test_a_target(log, target, evaluations, successes):
    runs = read_ioh(log(), target).runs
    assert (runs["evaluations"].tolist(), runs["success"].sum()) == (evaluations, successes)


def test_attributes_are_parameters_and_further_folders_further_runs(log):
    for folder, step in zip("abc", ["0.1", "0.1", "2"], strict=True):
        root = log(folder, experiment_attributes=[{"step": step}, {"seed": folder}])
    results = read_ioh(root)
    assert [it.params for it in results.configurations] == [{"step": 0.1}, {"step": 2}]
    assert results.runs["repetition"].tolist() == [0, 1, 2, 3, 0, 1]


def test_a_best_value_that_was_not_logged_is_used_and_reported(log):
    results = read_ioh(log(dat=DAT.replace("20 0.0000000000 0.1\n", "")), target=0.1)
    assert results.runs["evaluations"].tolist() == [20, 50]
    assert "lacks some improvements" in " ".join(results.notes)


def test_infinite_values(log):
    """ioh writes them as None, and does not list a run that had no other."""
    dat = "evaluations raw_y x0\n1 None 0.1\n" + DAT.replace("50 4.0000000000", "50 None")
    runs = read_ioh(log(dat=dat)).runs
    assert runs["status"].tolist() == ["crashed", "ok", "ok"]
    assert runs["best"].tolist()[1:] == [3e-11, 3]


def test_run_attributes_are_parameters_unless_they_were_measured(log):
    runs = [run | {"k": 5 if n < 2 else 500, "restarts": n % 3} for n, run in enumerate(RUNS * 2)]
    scenario = {"dimension": 1, "path": "data/f1.dat", "runs": runs}
    results = read_ioh(log(dat=DAT * 2, scenarios=[scenario], run_attributes=["k", "restarts"]))
    assert [it.params for it in results.configurations] == [{"k": 5}, {"k": 500}]
    assert "not used: restarts" in " ".join(results.notes)


def test_a_multi_objective_log_is_named(log):
    scenario = {"dimension": 1, "path": "data/f1.dat", "runs": [RUNS[0] | {"evals": 0}]}
    attributes = ["evaluations", "raw_y", "F2"]
    assert len(read_ioh(log(attributes=attributes)).runs) == 2
    with pytest.raises(TunerError, match="multi-objective"):
        read_ioh(log(attributes=attributes, scenarios=[scenario]))


def test_an_unfinished_run_is_reported(log):
    results = read_ioh(log(dat=DAT + "evaluations raw_y x0\n1 2 3\n"))
    assert len(results.runs) == 2
    assert "unfinished" in " ".join(results.notes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dat": DAT[:-10]}, "line 8: expected 3 numbers"),
        ({"dat": DAT[: DAT.rindex("eval")]}, "has 1 runs, but .* lists 2"),
        ({"dat": DAT.replace("50 8", "60 8")}, "reaches evaluation 60"),
        ({"dat": DAT.replace("1\nevaluations raw_y x0", "1")}, "line 6: evaluation 1 follows"),
        ({"maximization": None}, "not a complete log at maximization"),
        ({"scenarios": []}, "no finished run"),
    ],
)
def test_damaged_logs(log, changes, message):
    with pytest.raises(TunerError, match=message):
        read_ioh(log(**changes))


def test_logs_that_disagree_or_are_absent(log, tmp_path):
    with pytest.raises(TunerError, match="no IOHprofiler logs"):
        read_ioh(tmp_path)
    log("a")
    with pytest.raises(TunerError, match="disagree"):
        read_ioh(log("b", maximization=True))


def test_public_logs(data):
    results = read_ioh(data / "ioh", target=1.0)
    logs = sorted(data.glob("ioh/*/*/*.json"), key=lambda path: (path.name, path))
    stated = [json.loads(path.read_text())["scenarios"][0]["runs"] for path in logs]
    assert results.runs["best"].tolist() == [run["best"]["y"] for runs in stated for run in runs]
    assert results.runs["success"].tolist() == (results.runs["best"] <= 1).tolist()
    assert frames.ranking(Findings(results))["heuristic"].tolist() == [
        "HillClimber",
        "RandomSearch",
    ]


@pytest.fixture
def study():
    trace = np.array([(1, 0.1), (4, 0.1 + 0.2)], IMPROVEMENT)
    columns = {
        "problem": np.zeros(4, np.int64),
        "configuration": np.array([0, 0, 1, 1]),
        "status": np.array([0, 1, 0, 1]),
        "evaluations": np.array([9, np.nan, 4, np.nan]),
    }
    return Results(
        "study",
        [ProblemInfo("../a/b", "maximize", size=2)],
        [Configuration("../é", {"op": "1+1", "n": 2, "on": True}), Configuration("b", {"op": "2"})],
        runs_frame(columns),
        details=lambda *_: [Details(np.array([1, 0]), trace), Details()],
    )


def test_written_logs_read_back(study, tmp_path):
    assert "2 of 4 runs are left out" in write_ioh(study, tmp_path / "logs")[0]
    assert [path.name for path in tmp_path.iterdir()] == ["logs"]
    results = read_ioh(tmp_path / "logs")
    assert (results.problems, results.configurations) == (study.problems, study.configurations)
    assert results.runs["evaluations"].tolist() == [9, 4]
    assert results.details(0, 0)[0].trace.tolist() == [(1, 0.1), (4, 0.1 + 0.2)]


def test_nothing_is_overwritten_or_left_half_done(study, tmp_path, write):
    with pytest.raises(TunerError, match="No run can be written"):
        write_ioh(replace(study, details=None), tmp_path / "logs")
    assert not list(tmp_path.iterdir())
    with pytest.raises(TunerError, match="not an empty folder"):
        write_ioh(study, write("mine", "logs/notes.txt").parent)
