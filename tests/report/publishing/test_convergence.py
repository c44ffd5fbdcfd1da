import numpy as np
import pytest
from matplotlib.figure import Figure

from tuner.core.outcome import IMPROVEMENT, Details, Outcome
from tuner.core.results import ProblemInfo
from tuner.report.plots import convergence

pytestmark = pytest.mark.filterwarnings("error")


def runs(*values):
    """Two runs that find these values at evaluations 1, 10, 100 and so on."""
    trace = np.array([(10**step, value) for step, value in enumerate(values)], IMPROVEMENT)
    return [Outcome("ok", None, 1000, values[-1], details=Details(trace=trace))] * 2


def drawn(plot):
    figure = Figure()
    plot.draw(figure)
    return figure


@pytest.mark.parametrize(
    ("problem", "values"),
    [
        (ProblemInfo("unknown optimum"), [100, 1e-3, 1e-8, 0]),
        (ProblemInfo("shifted", optimum=-80, target=-80), [20, 1e-3 - 80, 1e-8 - 80, -80]),
        (ProblemInfo("upward", "maximize", optimum=1), [-99, 1 - 1e-3, 1 - 1e-8, 1]),
    ],
)
def test_the_axis_stays_logarithmic_and_shows_zero(make, problem, values):
    (plot,) = convergence.plots(make.findings({"a": runs(*values)}, [problem]))
    (axes,) = drawn(plot).axes
    heights = np.unique(axes.lines[0].get_ydata())
    assert heights == pytest.approx([0, 1e-8, 1e-3, 100], rel=1e-4, abs=0)
    zero, low, middle, high = axes.transData.transform([(1, it) for it in heights])[:, 1]
    assert high - middle == pytest.approx(middle - low, rel=1e-3)  # five decades each
    assert axes.bbox.y0 < zero < low - 10 and high < axes.bbox.y1


@pytest.mark.parametrize("values", [(1e300, 1, 0), (1, 5e-324, 0), (0, 0), (np.inf, 9, 1, 0)])
def test_extreme_values_draw_without_complaint(make, values):
    (plot,) = convergence.plots(make.findings({"a": runs(*values)}))
    with np.errstate(over="ignore"):
        drawn(plot).draw_without_rendering()


def test_every_problem_gets_a_panel_and_a_share_of_the_summary(make):
    names = [f"p{number}" for number in range(14)]
    studies = [{"a": runs(8 * n, 2 * n, 0 if n % 2 else 2 * n)} for n in range(1, 15)]
    findings = make.findings(studies, [ProblemInfo(name, optimum=0) for name in names])
    summary, *pages = convergence.plots(findings)
    assert [axes.get_title() for page in pages for axes in drawn(page).axes] == names
    assert np.unique(drawn(summary).axes[0].lines[0].get_ydata()).tolist() == [0.125, 0.25, 1]
