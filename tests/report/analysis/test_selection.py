import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tuner.analysis import selection
from tuner.analysis.arrays import Estimate
from tuner.analysis.by_problem import problem_winners
from tuner.analysis.measures import MEASURES
from tuner.analysis.ranking import Ranking
from tuner.core.results import ProblemInfo

rows = st.tuples(st.integers(0, 30), st.integers(0, 4), st.integers(9, 40))


@settings(derandomize=True, deadline=None)
@given(st.lists(rows, min_size=2, max_size=25))
def test_contenders_are_those_of_the_full_matrix_of_tests(estimates):
    value, se, df = np.array(estimates, float).T
    t = stats.t.ppf(1 - 0.05 / len(value), np.minimum.outer(df, df))
    beaten = (np.subtract.outer(value, value) > t * np.hypot.outer(se, se)).any(axis=1)
    assert (selection.contenders(Estimate(value, se, df), 0.05) == ~beaten).all()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=30))
def test_pareto_front_against_brute_force(points):
    losses = np.array(points, float)
    dominated = [((losses <= row).all(1) & (losses < row).any(1)).any() for row in losses]
    assert (selection.pareto_front(losses) == ~np.array(dominated)).all()


def test_rounding_noise_is_a_tie():
    loss = Estimate(np.array([0.3, 0.1 + 0.2, 0.31]), np.zeros(3), np.full(3, 9.0))
    assert selection.contenders(loss, 0.05).tolist() == [True, True, False]


def test_the_margin_at_a_hundred_runs():
    margin = selection.acceptance_margin(np.array([1 / 100, 1 / 25]), 0, 0.05)
    assert margin == pytest.approx([0.298343, np.pi * np.sqrt(0.05 / 6) * 1.644854], abs=1e-6)


def rejections(draw, measure, studies, mark="contender"):
    """The share of equally good configurations that lose a mark."""
    rankings = (Ranking(draw(), MEASURES[measure]) for _ in range(studies))
    return np.mean([1 - getattr(it, mark)[it.eligible].mean() for it in rankings])


@pytest.mark.parametrize(("configurations", "studies"), [(2, 1000), (20, 150), (220, 30)])
@pytest.mark.parametrize("lengths", ["exponential", "lognormal", "censored"])
def test_a_truly_best_F_is_seldom_dropped(make, rng, lengths, configurations, studies):
    def draw():
        shape = (1, configurations, 100)
        if lengths == "lognormal":
            return make.sample(costs=rng.lognormal(10, 2, shape))
        cap = 357 if lengths == "censored" else np.inf
        return make.sample(costs=1 + rng.exponential(1000, shape), cap=cap)

    assert 0 < rejections(draw, "F", studies) < 0.062


def test_the_acceptance_bound_is_not_such_a_test(make, rng):
    def draw():
        return make.sample(costs=1 + rng.exponential(1e5, (1, 220, 100)))

    assert rejections(draw, "F", 40, "effective") == pytest.approx(0.55, abs=0.08)


@pytest.mark.parametrize("measure", ["F", "ERT", "REL"])
@pytest.mark.parametrize("problems", [1, 4])
def test_measures_of_a_target_hold_the_rate_over_problems(make, rng, measure, problems):
    scale = 10.0 ** np.arange(problems)[:, None, None]

    def draw():
        return make.sample(costs=1 + rng.exponential(1, (problems, 6, 30)) * 500 / scale, cap=900)

    assert rejections(draw, measure, 250) < 0.06


@pytest.mark.parametrize(
    ("problems", "configurations", "runs"),
    [(1, 10, 10), (5, 2, 5), (5, 10, 3), (3, 2, 1), (12, 2, 1), (12, 8, 1)],
)
def test_values_hold_the_rate_whatever_their_scale(make, rng, problems, configurations, runs):
    scale = 100.0 ** np.arange(problems)[:, None, None]

    def draw():
        return make.sample(best=scale * rng.gumbel(size=(problems, configurations, runs)))

    assert rejections(draw, "best", 400) < 0.07


@pytest.mark.parametrize("runs", [1, 5])
def test_a_clearly_worse_configuration_is_dropped(make, rng, runs):
    values = rng.normal(size=(20, 4, runs)) + np.array([0, 0, 0, 3])[:, None]
    contender = Ranking(make.sample(best=values), MEASURES["best"]).contender
    assert contender[:3].sum() >= 2
    assert not contender[3]


def test_the_advised_number_of_runs_halves_the_contenders(make, rng):
    means = np.linspace(0, 1, 30)[:, None]
    noise = rng.normal(size=(30, 20))
    noise = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, keepdims=True)
    before = Ranking(make.sample(best=[means + noise / 2]), MEASURES["best"])
    repeated = np.tile(noise, round(before.effort_to_halve()))
    after = Ranking(make.sample(best=[means + repeated / 2]), MEASURES["best"])
    assert after.contender.sum() - 1 == pytest.approx((before.contender.sum() - 1) / 2, abs=2)


@pytest.mark.parametrize("goal", ["minimize", "maximize"])
@pytest.mark.parametrize("runs", [5, 10, 30])
def test_orders_of_magnitude_are_told_apart_despite_heavy_tails(make, rng, goal, runs):
    tail = np.geomspace(1, 10, runs) * np.where(np.arange(runs), 1, 1e4)
    sign = 1 if goal == "minimize" else -1
    cells = {f"h{it}": make.values(sign * tail * 10.0**it) for it in (-8, 1, 3)}
    cells["crashy"] = [*make.values(sign * rng.uniform(50, 60, runs - 1)), make.crash]
    findings = make.findings(cells, [ProblemInfo("p", goal)])
    assert selection.contenders(findings.ranked.scores.loss, 0.05).all()
    assert findings.ranked.contender.tolist() == [True, False, False, False]
    assert problem_winners(findings.ranked) == [(0, 0, 1)]
    assert "significantly better than all 3 others" in make.report(findings)


@pytest.mark.parametrize(("configurations", "runs"), [(2, 5), (10, 5), (2, 10), (40, 10), (5, 30)])
@pytest.mark.parametrize("crashes", [0, 0.1])
def test_skewed_values_hold_the_rate(make, rng, configurations, runs, crashes):
    def draw():
        values = rng.lognormal(0, 3, (1, configurations, runs))
        return make.sample(best=np.where(rng.random(values.shape) < crashes, np.nan, values))

    assert rejections(draw, "best", 800 // configurations) < 0.06


def test_ordinary_values_are_judged_by_the_t_tests_alone(make, rng):
    values = rng.normal(np.linspace(0, 2, 200)[:, None], 1, (1, 200, 30))
    ranking = Ranking(make.sample(best=values), MEASURES["best"])
    assert (ranking.contender == selection.contenders(ranking.scores.loss, 0.05)).all()


def test_a_rare_disaster_is_not_hidden_by_good_ranks(make):
    cells = {"risky": make.values([0] * 29 + [29]), "steady": make.values([1] * 30)}
    assert make.findings(cells).ranked.contender.all()
