import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import expit

from tuner.search.model.kernel import Kernel
from tuner.search.model.law import AT_LEAST, EXACT, NEVER, CensoredRuns, Law, pulls, quantile
from tuner.search.model.process import KernelSurrogate
from tuner.search.model.response import Observations, TimeResponse, ValueResponse
from tuner.study.axes import Range


def f_of(lengths):
    return lengths.mln + 0.450053 * lengths.sln - np.log(lengths.rel)


def test_the_kernel_gradient_matches_differences():
    rng = np.random.default_rng(0)
    kernel, points = Kernel([0, 3, 0], {0: Range(1, 20, integer=True)}), rng.random((12, 3))
    points[:4, 2] = np.nan
    features, direction = kernel.features(points), rng.normal(size=(12, 12))
    direction += direction.T
    weights = kernel.typical + rng.normal(size=len(kernel.typical))
    numeric = approx_fprime(
        weights, lambda it: np.vdot(direction, kernel.differentiable(it, features)[0])
    )
    analytic = kernel.differentiable(weights, features)[1](direction)
    assert analytic == pytest.approx(numeric, abs=1e-4)


@pytest.mark.parametrize("kind", [EXACT, AT_LEAST, NEVER])
def test_pulls_are_slopes_of_the_likelihood(kind):
    k, response = 4.0, 0.7

    def log_likelihood(theta):
        location, log_scale, never = theta[0], theta[1], expit(theta[2])
        cost = stats.burr12(np.exp(-log_scale), k, scale=np.exp(location) * k ** np.exp(log_scale))
        length = np.exp(response)
        chances = (1 - never) * cost.pdf(length), never + (1 - never) * cost.sf(length), never
        return np.log(chances[kind])

    theta = np.array([0.2, -0.3, -1.0])
    runs = CensoredRuns(np.array([response]), np.array([kind]), np.array([response]))
    slopes = [pull.slope[0] for pull in pulls(runs, Law(*theta[:, None]), np.zeros(1), k)]
    assert slopes == pytest.approx(approx_fprime(theta, log_likelihood), abs=1e-5)
    assert quantile(0.3, 1.0) == pytest.approx(stats.logistic.ppf(0.3))


def test_recovers_f_from_cut_off_runs_on_unequal_problems():
    rng = np.random.default_rng(2)
    points = np.linspace(0, 1, 40)[:, None]
    point, problem = rng.integers(40, size=4000), rng.integers(2, size=4000)
    truth = 5 + 3 * (points[:, 0] - 0.4) ** 2
    lengths = rng.exponential(np.exp(truth[point] + 2 * problem - 1))
    limit = np.exp(6.0 + 2 * problem - 1) * np.where(rng.random(4000) < 0.125, 8, 1)
    kind = np.where(lengths < limit, EXACT, AT_LEAST)
    model = KernelSurrogate(Kernel([0], {}), TimeResponse(f_of, np.full(2, 1e6), 0.2))
    model.fit(points, Observations(point, problem, np.minimum(lengths, limit), kind, limit))
    assert model.loss(points) == pytest.approx(truth, abs=0.25)
    assert model.offsets == pytest.approx([-1, 1], abs=0.1)


def test_outliers_and_many_points_leave_the_optimum_in_place(monkeypatch):
    monkeypatch.setattr(KernelSurrogate, "most_points", 100)
    rng = np.random.default_rng(3)
    points = rng.random((600, 2))
    values = ((points - 0.6) ** 2).sum(1) + rng.normal(0, 0.01, 600) + 1e9 * (points[:, 0] < 0.1)
    model, zeros = KernelSurrogate(Kernel([0, 0], {}), ValueResponse()), np.zeros(600, int)
    model.fit(points, Observations(np.arange(600), zeros, values, zeros + EXACT, zeros + np.inf))
    assert len(model.points) == 100
    assert points[model.loss(points).argmin()] == pytest.approx([0.6, 0.6], abs=0.08)
