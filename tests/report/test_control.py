import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tuner
from tuner.core.errors import TunerError
from tuner.report import frames
from tuner.report.build import build_document
from tuner.report.summary import as_json
from tuner.report.writers.latex import as_latex

STEPS = np.arange(10)


@pytest.fixture
def table(rng, tmp_path):
    shifts = {"mine": 0, "old": 1.5, "new": -1.5, "same": 0}
    rows = [
        (f"F{problem}", name, run, luck + shift + rng.normal())
        for problem in range(4)
        for run, luck in enumerate(rng.normal(20, 2, 12))
        for name, shift in shifts.items()
    ]
    frame = pd.DataFrame(rows, columns=["problem", "algorithm", "run", "error"])
    frame.to_csv(tmp_path / "runs.csv", index=False)
    return frame, tmp_path / "runs.csv"


@pytest.mark.parametrize("paired", [False, True])
def test_a_table_from_elsewhere_against_scipy(table, paired):
    frame, path = table
    report = tuner.load(path, control="mine", paired=paired, goal="minimize")
    found = {it["heuristic"]: it for it in report.as_json()["by_problem"]["columns"]}
    errors = frame.groupby(["algorithm", "problem"], sort=False)["error"]
    ranks = errors.mean().unstack().rank().mean(axis=1)
    for name, column in found.items():
        assert column["mean"] == pytest.approx(errors.mean()[name].tolist())
        assert column["sd"] == pytest.approx(errors.std()[name].tolist())
        assert column["mean_rank"] == ranks[name]
    rivals, test = ["old", "new", "same"], stats.wilcoxon if paired else stats.mannwhitneyu
    for row in range(4):
        *others, mine = (errors.get_group((it, f"F{row}")).to_numpy() for it in [*rivals, "mine"])
        raw = np.array([test(it, mine).pvalue for it in others])
        holm = [min(max((raw >= q).sum() * q for q in raw[raw <= p]), 1) for p in raw]
        assert [found[it]["p"][row] for it in rivals] == pytest.approx(holm)
        marks = [
            "=" if p > 0.05 else "+-"[int(it.mean() > mine.mean())]
            for p, it in zip(holm, others, strict=True)
        ]
        assert [found[it]["mark"][row] for it in rivals] == marks
    assert not paired or found["new"]["better"] > 1 < found["old"]["worse"]
    cells = report.cells.set_index(["heuristic", "problem"]).loc[errors.mean().index]
    assert cells["best_median"].tolist() == pytest.approx(errors.median().tolist())
    assert cells["best_sd"].tolist() == pytest.approx(errors.std().tolist())


def test_as_printed(make):
    studies = [
        {"a": make.values(STEPS + 100), "b_2": make.values(STEPS + 120)},
        {"a": make.values(STEPS * 1e-9), "b_2": make.values(STEPS * 1e-9 - 1e-12)},
    ]
    findings = make.findings(studies, control="a")
    text = make.report(findings)
    assert "p0 *104 ± 3 124 ± 3 - p1 4.500e-09 ± 3.0e-09 *4.499e-09 ± 3.0e-09 =" in text
    assert "+/=/- 0/1/1 Mean rank *1.50 *1.50" in text
    assert r"p0 & \textbf{\boldmath 104 $\pm$ 3} & 124 $\pm$ 3 $-$ \\" in as_latex(
        build_document(findings)
    )
    with pytest.raises(TunerError, match="Did you mean 'b_2'"):
        make.report(make.findings(studies, control="b2"))


def test_failing_does_not_pay(make):
    runs = {"steady": make.values([100] * 30), "flaky": make.values([99] * 12) + [make.crash] * 18}
    steady, flaky = as_json(make.findings(runs, control="steady"))["by_problem"]["columns"]
    assert (steady["rank"], flaky["rank"], flaky["better"]) == ([1], [2], 0)


def test_no_mark_favours_a_quicker_one_that_fails_more(make):
    runs = {"steady": make.hits(range(100, 130)), "flaky": make.hits(range(10, 38), 2, cap=200)}
    findings = make.findings(runs, control="steady", rank_by="evaluations")
    _, flaky = as_json(findings)["by_problem"]["columns"]
    assert flaky["p"][0] < 0.001 and flaky["mark"] == ["="]


def test_a_control_that_the_results_chose_is_charged_for_all_pairs(make, rng):
    studies = [
        {name: make.values(rng.normal(at / 4, size=15)) for at, name in enumerate("abcdefgh")}
    ]
    named, picked = (
        as_json(make.findings(studies * 2, control=it))["by_problem"]["columns"]
        for it in (frames.ranking(make.findings(studies))["heuristic"][0], None)
    )
    least = [min(it["p"][0] for it in columns[1:]) for columns in (named, picked)]
    assert least[0] < 1
    assert least[1] == pytest.approx(min(least[0] * 28 / 7, 1))
