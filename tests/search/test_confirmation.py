from dataclasses import replace

import numpy as np
import pytest

from tuner.analysis.measures import MEASURES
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
