"""The JSON object and the frames."""

import subprocess
import sys

import pytest

import tuner
from tuner.report import frames
from tuner.report.findings import Findings
from tuner.report.summary import as_json


@pytest.fixture
def findings(make):
    return make.findings(
        {
            ("h", ("seed", 1), ("rate", 0.5)): make.hits([100, 200, 300]),
            ("h", ("seed", 2), ("rate", 0.5)): make.hits([9000, 9500], 1),
            ("g", ("N", 5)): [*make.hits([], 2), make.crash],
        }
    )


def test_json_has_the_documented_shape(findings):
    summary = as_json(findings)
    assert summary["rank_by"] == "F"
    assert summary["spent"] == {"runs": 9, "evaluations": 49100, "seconds": 0}
    first, _, last = summary["cells"]
    assert (first["problem"], first["heuristic"], first["runs"]) == ("p0", "h", 3)
    assert first["params"] == {"seed": 1, "rate": 0.5}
    assert (first["measures"]["ERT"], last["measures"]["F"], last["crashed"]) == (200, None, 1)
    assert summary["ranking"][0]["score"] == first["measures"]["F"]
    assert [it["reliable"] for it in summary["ranking"]] == [True, True, False]
    assert summary["impact"][0] == {
        "heuristic": "h",
        "parameter": "seed",
        "value": 1,
        "configurations": 1,
        "times_present": 1,
        "impact_ratio": 1,
        "lift": 2,
        "p_value": 1,
    }


def test_the_run_table_has_a_column_a_parameter(findings):
    lines = frames.runs(findings).to_csv(index=False).splitlines()
    assert lines[0].startswith(
        "problem,heuristic,param.seed,rate,N,repetition,seed,status,success,evaluations,best,seconds"
    )
    assert lines[1].startswith("p0,h,1,0.5,,0,0,ok,True,100,0.0")
    assert lines[-1].startswith("p0,g,,,5,2,0,crashed,,,")


def test_frames_of_ranking_and_impact(findings):
    assert frames.ranking(findings)[["rank", "heuristic", "seed"]].iloc[0].tolist() == [1, "h", 1]
    assert frames.impact(findings)[["value", "lift", "lift_alone"]].values.tolist() == [
        [1, 2, 2],
        [2, 0, 0],
    ]


def test_a_report_loads_no_heavy_library_that_it_does_not_need():
    code = "import sys, tuner.report.build, tuner.report.summary; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"scipy.stats", "matplotlib", "numba", "optuna"} & set(loaded.stdout.split())


@pytest.mark.parametrize("name", ["HV", "accuracy"])
@pytest.mark.parametrize("asked", [False, True])
def test_a_tables_values_keep_their_name(make, tmp_path, name, asked):
    path = tmp_path / "results.csv"
    path.write_text(f"algorithm,run,{name}\na,1,0.8\na,2,0.9\nb,1,0.1\nb,2,0.2\n")
    loaded = tuner.load(path, goal="maximize", value=name, rank_by=name if asked else None)
    report = make.report(Findings(loaded.results))
    assert f"with a mean {name} of 0.85" in report
    assert f"Ranked by {name} " in report
    assert loaded.as_json()["rank_by"] == "best"
