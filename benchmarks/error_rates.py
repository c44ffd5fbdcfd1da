"""How often the acceptance bound and the contender rule reject a truly best configuration.

python benchmarks/error_rates.py [--quick]

All configurations are equally good and have 100 runs, so every rejection is an error. A second part
shows what capping adds to the rule on heavy-tailed values.
"""

import sys
from itertools import product

import numpy as np

from tuner.analysis import selection
from tuner.analysis.measures import MEASURES
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import STANDARD_NUMBERS, Sample
from tuner.core.results import ProblemInfo, ReportSettings

RUNS, STUDIES = 100, 200 if "--quick" in sys.argv else 2000
RNG = np.random.default_rng(1)
LENGTHS = {  # how to draw them, and the cap
    "exponential": (lambda size: 1 + RNG.exponential(1e5, size), np.inf),
    "lognormal, log-sd 2": (lambda size: RNG.lognormal(12, 2, size), np.inf),
    "exponential, cut to REL 0.3": (
        lambda size: 1 + RNG.exponential(1e5, size),
        -1e5 * np.log(0.7),
    ),
}


def rejected(draw, cap, configurations):
    """In one study: how many are reliable, and of those not effective, and not contenders."""
    owner = np.arange(configurations).repeat(RUNS)
    lengths = draw(len(owner))
    numbers = dict.fromkeys(STANDARD_NUMBERS, np.minimum(lengths, cap))
    runs = (0 * owner, owner, owner >= 0, 1.0 * (lengths <= cap), numbers)
    sample = Sample([ProblemInfo("p")], configurations, *runs, None, ReportSettings())
    ranking = Ranking(sample, MEASURES["F"])
    return [
        (ranking.eligible & ~mark).sum()
        for mark in (np.False_, ranking.effective, ranking.contender)
    ]


def dropped(configurations, factor, runs=10):
    """Whether the first configuration, `factor` times worse, is dropped without and with caps."""
    owner = np.arange(configurations).repeat(runs)
    values = RNG.lognormal(0, 3, len(owner)) * np.where(owner, 1, factor)
    columns = (
        0 * owner,
        owner,
        owner >= 0,
        np.nan * values,
        dict.fromkeys(STANDARD_NUMBERS, values),
    )
    sample = Sample([ProblemInfo("p")], configurations, *columns, None, ReportSettings())
    ranking = Ranking(sample, MEASURES["best"])
    return ~selection.contenders(ranking.scores.loss, 0.05)[0], ~ranking.contender[0]


def heavy_tails():
    for factor, configurations in product((1, 1e11), (2, 20)):
        alone, capped = np.mean([dropped(configurations, factor) for _ in range(STUDIES)], axis=0)
        print(f"{factor:g} times worse, K = {configurations}: {alone:.1%}, with caps {capped:.1%}")


if __name__ == "__main__":
    for name, (draw, cap) in LENGTHS.items():
        for configurations in (2, 20, 220):
            counts = np.sum([rejected(draw, cap, configurations) for _ in range(STUDIES)], axis=0)
            bound, rule = counts[1:] / counts[0]
            print(f"{name}, K = {configurations}: bound {bound:.1%}, contender rule {rule:.1%}")
    heavy_tails()
