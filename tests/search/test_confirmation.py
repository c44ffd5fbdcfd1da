from dataclasses import replace

import numpy as np
import pytest

from tuner.analysis.measures import MEASURES, ranking_measure
from tuner.analysis.sample import Sample
from tuner.core.results import ProblemInfo, ReportSettings
from tuner.search.confirmation import Confirmation

STUDIES = 2000


def coverage(name, truth, problems, runs, draw):
    """Each configuration of one large sample stands for a confirmation of its own."""
    problem = np.repeat(np.arange(problems), STUDIES * runs)
    values, solved = draw(np.random.default_rng(0), problem)
    sample = Sample(
        [ProblemInfo(str(index)) for index in range(problems)],
        STUDIES,
        problem,
        np.tile(np.repeat(np.arange(STUDIES), runs), problems),
        np.ones(len(problem), bool),
        solved.astype(float),
        {"evaluations": values, "best": values, "seconds": values},
        None,
        ReportSettings(),
    )
    measure = MEASURES[name]
    average = "mean" if name == "best" else measure.overall
    low, high = Confirmation(sample, replace(measure, overall=average), "training").interval()
    return np.mean((low <= truth) & (truth <= high))


def exponential(rng, problem):
    return rng.exponential(np.exp(6.0 + problem)), problem >= 0


def lognormal_or_stuck(rng, problem):
    solved = rng.random(len(problem)) < 0.7
    return np.where(solved, rng.lognormal(5, 1.5, len(problem)), 10_000), solved


def normal(rng, problem):
    return rng.normal(10 * problem, 1 + problem), problem >= 0


@pytest.mark.parametrize(
    ("name", "truth", "problems", "runs", "draw"),
    [
        ("F", 6, 1, 20, exponential),
        ("F", 6, 1, 100, exponential),
        ("F", 8, 5, 10, exponential),
        ("F", 5 + 0.450053 * 1.5 - np.log(0.7), 1, 50, lognormal_or_stuck),
        ("ERT", np.exp(6), 1, 50, exponential),
        ("ERT", np.exp(5 + 1.5**2 / 2) + 3000 / 0.7, 1, 50, lognormal_or_stuck),
        ("best", 0, 1, 10, normal),
        ("best", 20, 5, 4, normal),
    ],
)
def test_the_interval_covers_the_true_score(name, truth, problems, runs, draw):
    assert 0.92 < coverage(name, truth, problems, runs, draw) < 0.975


def held_out(values, name="best", average="geometric"):
    """The confirmation of two settings, given their values by problem, setting and repetition."""
    problems, _, repetitions = values.shape
    sample = Sample(
        [ProblemInfo(str(index)) for index in range(problems)],
        2,
        np.repeat(np.arange(problems), 2 * repetitions),
        np.tile(np.repeat([0, 1], repetitions), problems),
        np.ones(values.size, bool),
        np.full(values.size, np.nan),
        dict.fromkeys(("evaluations", "best", "seconds"), values.ravel()),
        None,
        ReportSettings(),
    )
    return Confirmation(sample, replace(MEASURES[name], overall=average), "held_out")


@pytest.mark.parametrize("average", ["mean", "geometric", "rank"])
@pytest.mark.parametrize("problems", [3, 15])
def test_held_out_verdicts_hold_their_error_rate_and_have_power(problems, average):
    """Settings differ on each instance, far beyond the noise, but not over all of them."""
    rng, verdicts = np.random.default_rng(0), {0: [], 4: []}
    for lead, studies in (0, 700), (4, 20):
        for _ in range(studies):
            logs = rng.normal(0, 1, (problems, 1, 1)) + rng.normal(0, 0.5, (problems, 2, 1))
            logs = logs + rng.normal(0, 0.05, (problems, 2, 4)) + [[0], [lead]]
            verdicts[lead].append(held_out(np.exp(logs), average=average).verdict(1)[0])
    assert np.mean(np.array(verdicts[0]) != "unclear") <= 0.07
    assert problems == 3 or set(verdicts[4]) == {"better"}


@pytest.mark.parametrize(("failures", "verdict"), [(6, "unclear"), (7, "worse")])
def test_failures_and_scores_share_the_level(failures, verdict):
    """Fisher's one-sided p is 0.013 for six failures in 40 against none, and 0.006 for seven."""
    values = np.ones((40, 2, 1))
    values[:failures, 0] = np.inf
    assert held_out(values).verdict(1)[0] == verdict


def test_one_huge_defeat_does_not_hide_many_small_ones():
    values = np.tile([[1.0], [2.0]], (30, 1, 1)) * np.arange(1, 31)[:, None, None]
    values[0, 1] = 1e6
    confirmation = held_out(values, "seconds", "mean")
    comparison = confirmation.comparison("defaults", 1)
    assert comparison.verdict == "better"
    assert 0 < comparison.low < comparison.gain <= comparison.high
    assert comparison.percent_high <= 100
    assert (confirmation.interval()[0] >= 0).all()


def test_a_lead_in_the_mean_that_most_problems_deny_is_told_though_it_is_not_significant():
    values = np.array([[[10.0], [9.0]]] * 4 + [[[10.0], [64.0]]])  # means of 10 and 20
    assert held_out(values, "seconds", "mean").verdict(1) == ("unclear", "ranks")


def test_a_lead_in_ranks_that_magnitudes_deny_is_not_significant():
    values = np.array([[[0.99], [1.0]]] * 40 + [[[1000.0], [1.0]]] * 15)
    assert held_out(values, average="rank").verdict(1) == ("unclear", "ranks")
    assert held_out(np.minimum(values, 1.01), average="rank").verdict(1) == ("better", None)


def test_a_lead_with_more_failures_is_not_significant():
    values = np.tile([[1.0], [2.0]], (30, 1, 1))
    assert held_out(values).verdict(1) == ("better", None)
    values[:2, 0] = np.inf
    assert held_out(values).verdict(1) == ("unclear", "failures")


@pytest.mark.parametrize(("timeouts", "is_displaced"), [(0, False), (2, True)])
def test_a_far_worse_cost_gives_way_though_no_test_shows_it(timeouts, is_displaced):
    # On 30 problems the first setting is faster, and both fail on the last.
    seconds = np.tile([2.0, 3.0], 30)
    seconds[-2:] = seconds[: 2 * timeouts : 2] = 20
    sample = Sample(
        [ProblemInfo(str(index), max_seconds=20) for index in range(30)],
        2,
        np.repeat(np.arange(30), 2),
        np.tile([0, 1], 30),
        seconds < 20,
        np.full(60, np.nan),
        {"evaluations": seconds, "best": seconds, "seconds": seconds},
        None,
        ReportSettings(rank_by="PAR", cost="seconds"),
    )
    confirmation = Confirmation(sample, ranking_measure(sample), "training")
    assert confirmation.verdict(1)[0] != "worse"
    assert confirmation.is_displaced_by(1) == is_displaced
