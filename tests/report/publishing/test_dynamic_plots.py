"""The dynamic figures and areas cover the whole run, whatever kind of curve it has."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from tuner.analysis.measures import MEASURES
from tuner.core.curves import with_curve
from tuner.core.outcome import Outcome
from tuner.core.problem import Changes, Stop
from tuner.core.results import ProblemInfo
from tuner.report.build import build_document
from tuner.report.summary import as_json
from tuner.report.writers.layout import plots_in


def study(make, problem, curves, optima=None):
    cells = {
        name: [with_curve(Outcome("ok"), curve + luck, optima, problem, Stop()) for luck in (-1, 1)]
        for name, curve in curves.items()
    }
    return make.findings(cells, [problem])


def plots(findings):
    return plots_in(build_document(findings, plots=True))


def lines(findings, name):
    (plot,) = (it for it in plots(findings) if it.name == name)
    plot.draw(figure := Figure())
    return [line.get_xydata() for line in figure.axes[0].lines[:2]]


@pytest.fixture(scope="module")
def late_winner(make):
    """In 300 periods of two evaluations, whose optimum is 1000 and 2000 in turn."""
    problem = ProblemInfo("p", "maximize", worst=0, changes=Changes(2, 300, optimum_moves=True))
    curves = {"late": np.arange(600.0), "steady": np.full(600, 200.0)}
    return study(make, problem, curves, np.tile([1000.0, 2000.0], 150))


@pytest.mark.parametrize(
    ("name", "end", "mean"),
    [("best-of-generation", 600, 299.5), ("offline", 300, 300), ("error-before-change", 300, 1200)],
)
def test_a_figure_covers_the_whole_run_and_its_mean_is_the_measure(late_winner, name, end, mean):
    x, y = lines(late_winner, name)[0].T
    assert (x[-1], y.mean()) == (pytest.approx(end, rel=0.01), pytest.approx(mean))


def test_recovery_is_the_mean_error_after_a_change(late_winner):
    optimum = (149 * 1000 + 150 * 2000) / 299
    assert lines(late_winner, "recovery")[0] == pytest.approx(
        np.array([[1, optimum - 300], [2, optimum - 301]])
    )


def test_every_curve_has_its_area(late_winner):
    (pair,) = as_json(late_winner)["abc"]
    areas = {name: it["abc"] for name, it in pair["curves"].items() if name != "accuracy"}
    assert late_winner.rank_by == "offline_error"
    assert areas == pytest.approx(
        {"bog": 99.5, "offline": 100, "offline_error": -99.5, "error_before_change": -100}
    )


def test_curves_reported_on_a_static_problem_are_drawn_and_compared(make):
    findings = study(make, ProblemInfo("p"), {"a": np.array([9.0, 3, 3]), "b": np.full(2, 7.0)})
    assert [it[:, 1].tolist() for it in lines(findings, "curve")] == [[9, 3, 3], [7, 7]]
    assert as_json(findings)["abc"][0]["abc"] == pytest.approx(-2)


def test_runs_that_stop_in_different_periods_count_as_far_as_all_came(make):
    problem = ProblemInfo("p", "maximize", changes=Changes(2, 3))
    runs = [make.dynamic([1, 2, 3, 4, 5, 6], 2), make.dynamic([3, 4, 5, 6], 2)]
    assert make.findings({"a": runs}, [problem]).estimate("offline").value[0] == 4


def test_a_changing_problem_is_told_where_its_optimum_goes(make):
    findings = study(make, ProblemInfo("p", changes=Changes(2, 2)), {"a": np.arange(4.0)})
    assert "in each environment" in MEASURES["offline_error"].lacks(findings.sample)
