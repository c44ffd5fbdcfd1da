import csv
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tuner.core.errors import TunerError
from tuner.core.outcome import IMPROVEMENT, PERIOD, Details
from tuner.core.problem import Xor
from tuner.core.results import Configuration, ProblemInfo, ReportSettings, Results
from tuner.formats.assemble import runs_frame
from tuner.formats.export import write_table
from tuner.formats.options import TableOptions
from tuner.formats.tables import read_results
from tuner.report import frames
from tuner.report.findings import Findings

VALUES = [1, "1", True, "true", 0.1 + 0.2, 1.234, -5, "-5", "", "NA", "64,32", " a ", "'q'", "=1+1"]
CONFIGURATIONS = [
    *(Configuration("=1+1", {"size": value}) for value in VALUES),
    Configuration("<b>; 'é'\n\"x\"", {"seed": 3, "value": "@x", "-T": 1e-300}),
    Configuration("Total"),
]
PROBLEMS = [
    ProblemInfo("#1, 2", "minimize", optimum=0, target=0.5, max_evaluations=100),
    ProblemInfo("007", "maximize", target=0.4),
]
RUNS = 5


def study(settings, dynamic=False):
    rng = np.random.default_rng(1)
    problem, configuration, _ = np.indices((2, len(CONFIGURATIONS), RUNS)).reshape(3, -1)
    size = len(problem)
    status = rng.choice(3, size, p=[0.9, 0.05, 0.05])
    columns = {
        "problem": problem,
        "configuration": configuration,
        "seed": rng.integers(2**48, size=size),
        "status": status,
        "success": np.where(status, 0.0, rng.random(size) < 0.8),
        "evaluations": np.where(status, np.nan, rng.integers(2, 100, size)),
        "best": np.where(status, np.nan, rng.random(size)),
        "seconds": rng.random(size),
        "goal": rng.random(size),
    }

    def details(*cell):
        rng = np.random.default_rng(cell)
        if not dynamic:
            return [Details(trace=np.array([(1, v)], IMPROVEMENT)) for v in rng.random(RUNS)]
        periods = [(9, rng.integers(9), v, 9 * v, 2, 2 * v) for v in rng.random(3 * RUNS)]
        runs = np.array(periods, PERIOD).reshape(RUNS, 3)
        return [Details(periods=run, curve=rng.random(6)) for run in runs]

    problems = [replace(it, changes=Xor(2, 3, 0.5) if dynamic else None) for it in PROBLEMS]
    return Results("study", problems, CONFIGURATIONS, runs_frame(columns), settings, details)


@pytest.mark.parametrize(
    ("suffix", "settings", "dynamic"),
    [
        (".csv", ReportSettings(), False),
        (".tsv", ReportSettings(weights=(1, 0.25, 2), significance=0.1, cost="seconds"), False),
        (".xlsx", ReportSettings("goal", reliability_above=0.5, maximize=("goal",)), False),
        (".csv", ReportSettings("best", budget=50), False),
        (".csv", ReportSettings(), True),
        (".xlsx", ReportSettings("offline"), True),
    ],
)
def test_an_export_gives_the_same_ranking(tmp_path, suffix, settings, dynamic):
    before, path = Findings(study(settings, dynamic)), tmp_path / f"runs{suffix}"
    write_table(frames.runs(before), path)
    after = Findings(read_results(path, TableOptions()))
    assert after.settings == (replace(settings, rank_by=before.rank_by) if dynamic else settings)
    assert after.results.problems == PROBLEMS
    assert repr(after.results.configurations) == repr(CONFIGURATIONS)
    runs = before.results.runs
    pd.testing.assert_frame_equal(after.results.runs[runs.columns], runs, check_exact=True)
    pd.testing.assert_frame_equal(frames.ranking(after), frames.ranking(before), check_exact=True)


def test_text_is_never_a_formula(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "@x", "+y"], "n": [-1.5, np.inf, np.nan]})
    write_table(frame, tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows == [["'=a", "n"], ["'=1+1", "-1.5"], ["'@x", "inf"], ["'+y", ""]]
    write_table(frame, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=a", "=1+1", "@x", "+y"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_failed_export_leaves_the_old_file(write, monkeypatch):
    def fill_the_disk(*_, **__):
        raise OSError(28, "No space left on device")

    path = write("old")
    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    with pytest.raises(TunerError, match="No space left"):
        write_table(pd.DataFrame({"a": [1]}), path, force=True)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
    with pytest.raises(TunerError, match=r"End it in \.csv"):
        write_table(pd.DataFrame({"a": [1]}), path.with_suffix(".xls"))


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_carriage_return_stays_in_its_cell(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_table(pd.DataFrame({"name": ["a\r=1+1", "b"], "n": [1, 2]}), path)
    with path.open(newline="") as file:
        rows = list(csv.reader(file, delimiter="," if suffix == ".csv" else "\t"))
    assert rows == [["name", "n"], ["a\r=1+1", "1"], ["b", "2"]]
