from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from tuner.core.problem import Xor
from tuner.core.results import ProblemInfo
from tuner.report import frames
from tuner.report.build import build_document
from tuner.report.writers.drawing import as_svg
from tuner.report.writers.layout import plots_in

pytestmark = pytest.mark.filterwarnings("error")


def plots(findings):
    return {plot.name: plot for plot in plots_in(build_document(findings, plots=True))}


def drawn(plot):
    figure = Figure()
    plot.draw(figure)
    return figure.axes


def texts(plot):
    return [text.text for text in ElementTree.fromstring(as_svg(plot)).iterfind(".//{*}text")]


@pytest.fixture(scope="module")
def dynamic(make):
    curves = {
        "a": [[4, 6, 5, 8, 7, 9], [6, 8, 3, 6, 9, 9]],
        "b": [[5, 5, 6, 6, 4, 7], [5, 7, 6, 4, 4, 5]],
    }
    cells = {name: [make.dynamic(curve, 2) for curve in runs] for name, runs in curves.items()}
    problem = ProblemInfo("p", "maximize", optimum=10, worst=0, changes=Xor(2, 3, 0.5))
    return make.findings(cells, [problem])


def test_each_kind_of_study_gets_its_plots(tuning, awkward, dynamic):
    assert list(plots(tuning)) == [
        *("ranking", "ranking-all", "pareto", "f-against-ert", "impact-climb", "effects-climb"),
        *("interactions-climb", "run-lengths", "convergence", "best-tour"),
    ]
    assert list(plots(awkward)) == ["ranking", "critical-difference", "spread"]
    assert list(plots(dynamic)) == [
        "ranking",
        "best-of-generation",
        "recovery",
        "offline",
        "degradation",
    ]


def test_the_ranking_plot_shows_the_tables_scores(tuning):
    (axes,) = drawn(plots(tuning)["ranking"])
    dots = np.vstack([line.get_xydata() for line in axes.lines if line.get_marker() == "o"])
    assert dots[np.argsort(dots[:, 1]), 0] == pytest.approx(frames.ranking(tuning)["score"][:15])


def test_run_lengths_reach_the_reliability(make):
    findings = make.findings({"a": make.hits([10, 100, 1000], failures=1)})
    (axes,) = drawn(plots(findings)["run-lengths"])
    assert axes.lines[0].get_xydata()[1:].tolist() == [
        [10, 0.25],
        [100, 0.5],
        [1000, 0.75],
        [10_000, 0.75],
    ]


def test_dynamic_plots_show_the_measures(dynamic):
    curve, bests, trend = (
        drawn(plots(dynamic)[name])[0].lines
        for name in ("best-of-generation", "offline", "degradation")
    )
    assert curve[0].get_ydata().mean() == pytest.approx(20 / 3)
    assert bests[0].get_ydata().mean() == pytest.approx(23 / 3)
    assert trend[1].get_ydata() == pytest.approx([23 / 30 - 0.1, 23 / 30 + 0.1])


def test_names_are_drawn_literally(awkward, awkward_names):
    assert set(awkward_names) <= set(texts(plots(awkward)["ranking"]))


def test_a_legend_keeps_a_name_that_starts_with_an_underscore(make):
    findings = make.findings({"_a": make.hits([1, 2]), "$b$": make.hits([3, 4])})
    assert {"_a", "$b$"} <= set(texts(plots(findings)["run-lengths"]))


def test_heuristics_with_like_names_get_files_of_their_own(make, rng):
    keys = [(name, ("a", a)) for name in ("ga", "GA", "../ga") for a in (1, 2)]
    findings = make.findings({key: make.values(rng.normal(size=3)) for key in keys})
    stems = [name for name in plots(findings) if name.startswith("effects")]
    assert sorted(stems) == ["effects-ga", "effects-ga--2", "effects-ga--3"]


@pytest.mark.parametrize(
    "kind", ["ties", "unreachable", "one success", "crashes", "single runs", "penalty"]
)
def test_degenerate_studies_draw_without_complaint(make, kind):
    runs = {
        "ties": lambda n: make.hits([5, 5, 5]),
        "unreachable": lambda n: make.hits([], failures=3),
        "one success": lambda n: make.hits([n + 1], failures=2),
        "crashes": lambda n: [make.crash] * 5 if n else make.values([0] * 5),
        "single runs": lambda n: make.values([n]),
        "penalty": lambda n: make.values([1, 2, 3, 4, 1e300 if n else 5]),
    }[kind]
    findings = make.findings({("h", ("a", n // 2), ("b", n % 2)): runs(n) for n in range(4)})
    make.report(findings)
    for plot in plots(findings).values():
        assert not {"nan", "inf"} & set(texts(plot))
