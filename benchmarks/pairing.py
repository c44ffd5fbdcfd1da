"""The error rates and power of tests that pair runs by repetition, beside unpaired ones.

python benchmarks/pairing.py [--studies N]

Each run's value is its own luck plus that of its repetition's landscape, which is absent or three
times as large. The exit status is 1 if a paired claim is false in more than 7% of a case's studies.
"""

import argparse
import sys
from itertools import product

import numpy as np

from tuner.analysis.control import against_control
from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.core.results import ProblemInfo, ReportSettings

RNG = np.random.default_rng(1)
LAWS = {  # each with a standard deviation near 1
    "normal": lambda shape: RNG.normal(size=shape),
    "skewed": lambda shape: RNG.lognormal(0, 1.5, shape) / 9,
    "discrete": lambda shape: 2.0 * (RNG.random(shape) < 0.4),
}
DESIGNS = ((1, None), (4, "geometric"), (4, "rank"))  # problems, and how they are combined
RIVALS, RUNS, LANDSCAPES = (2, 8), (6, 15, 50), (0, 3)
CLAIMS = ("better than all others", "a given rival is no contender", "a mark in a given row")
LIMIT, SUSPECTS = 0.07, 3  # the worst cases are retaken with ten times the studies


def claims(case, paired, lead):
    law, (problems, overall), rivals, runs, landscape = case
    values = 50 + LAWS[law]((problems, rivals, runs)) + landscape * LAWS[law]((problems, 1, runs))
    values[:, 0] -= lead
    problem, configuration, repetition = (it.ravel() for it in np.indices(values.shape))
    unknown = np.full(values.size, np.nan)
    sample = Sample(
        [ProblemInfo(f"p{it}") for it in range(problems)],
        rivals,
        problem,
        configuration,
        np.ones(values.size, bool),
        unknown,
        {"best": values.ravel(), "evaluations": unknown, "seconds": unknown},
        None,
        ReportSettings(overall=overall, paired=paired),
        repetition=repetition,
    )
    ranking = Ranking(sample, ranking_measure(sample))
    marked = np.nan
    if problems == 1:
        marked = against_control(sample, ranking.measure, range(rivals)).signs[0, 1:].any()
    return ranking.contender.sum() == 1, 1 - ranking.contender.mean(), marked


def rates(case, studies, paired=True, lead=0):
    return np.mean([claims(case, paired, lead) for _ in range(studies)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    studies = parser.parse_args().studies
    cases = list(product(LAWS, DESIGNS, RIVALS, RUNS, LANDSCAPES))
    false = np.array([rates(it, studies) for it in cases])
    telling = [it for it in cases if it[3] == 15 and it[4]]
    power = [
        np.nanmean([rates(it, studies // 10, paired, 1) for it in telling], axis=0)
        for paired in (True, False)
    ]
    print("| Claim | False, mean | False, worst | Made at 15 runs if true: paired | unpaired |")
    print("|---|---|---|---|---|")
    worst = 0
    for at, claim in enumerate(CLAIMS):
        suspects = np.argsort(-false[:, at])[:SUSPECTS]
        rate, case = max((rates(cases[it], 10 * studies)[at], str(cases[it])) for it in suspects)
        worst, mean = max(worst, rate), np.nanmean(false[:, at])
        found = " | ".join(f"{it[at]:.0%}" for it in power)
        print(f"| {claim} | {mean:.1%} | {rate:.1%} {case} | {found} |")
    sys.exit(int(worst > LIMIT))


if __name__ == "__main__":
    main()
