"""How often each claim of significance is made among equal rivals, and how often when it is true.

python benchmarks/error_rates.py [--studies N] [--only DESIGN]

Studies are simulated for every law, number of rivals and number of runs below, and go through the
report's own code. With single runs, "runs" counts problems. The exit status is 1 if a claim is
false in more than 7% of one case's studies.
"""

import argparse
import sys
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from tuner.core.results import Configuration, ProblemInfo, ReportSettings, Results
from tuner.report.findings import Findings
from tuner.report.sections import dynamic, pairwise
from tuner.report.sections.cautions import cautions
from tuner.report.sections.verdict import short_section

RIVALS, RUNS = (2, 5, 20, 220), (3, 10, 100)
LIMIT, LEVEL = 0.07, 0.05
SUSPECTS = 2  # cases of each claim that get ten times the studies
DESIGNS = {  # the number of problems, or None for one run on each of many; and the settings
    "values": (1, {}),
    "geometric": (5, {}),
    "mean": (5, {"overall": "mean"}),
    "rank": (5, {"overall": "rank"}),
    "single runs": (None, {}),
    "table": (None, {"overall": "rank"}),
    "F": (1, {}),
    "ERT": (5, {"rank_by": "ERT"}),
    "dynamic": (1, {}),
}
OF_LOSS = ("bog", "final", "offline_error", "stability", "accuracy_drop")
RNG = np.random.default_rng(1)


def censored(better):
    """Run times of which 30% exceed the limit; those of a better rival are ten times shorter."""
    times = RNG.exponential(np.where(better, 0.1, 1))
    return np.where(times < 1.2, times, np.nan)


# Each draws a positive value for every run, or NaN for a timeout. A better rival gains two standard
# deviations, of the values or their logarithms, or meets the bad value in 5% of runs and not 70%.
LAWS = {
    "normal": lambda better: RNG.normal(100 - 2 * better),
    "skewed": lambda better: RNG.lognormal(-4 * better, 2),
    "discrete": lambda better: 1.0 + (RNG.random(len(better)) < np.where(better, 0.05, 0.7)),
    "censored": censored,
}


def study(design, law, rivals, runs, unequal):
    """A grid, and then random search. If `unequal`, the first rival is truly the best."""
    problems, settings = DESIGNS[design]
    shape = (problems, rivals, runs) if problems else (runs, rivals, 1)
    problem, configuration, repetition = (index.ravel() for index in np.indices(shape))
    better = unequal & (configuration == 0)
    values = LAWS[law](better) * 3.0 ** (problem % 5)
    failed = np.isnan(values)
    columns = {"success": np.nan, "evaluations": np.nan, "best": values, "seconds": np.nan}
    if design in ("F", "ERT"):
        lucky = better & (design == "F")  # quick but often failing, so that ERT dissents
        missed = failed | (lucky & (RNG.random(len(values)) < 0.5))
        cost = np.ceil(1e4 * values / np.where(lucky, 10, 1))
        cap = np.nanmax(cost, initial=1)
        columns |= {"success": 1.0 - missed, "evaluations": np.where(missed, 2 * cap, cost)}
    if design == "dynamic":  # independent measures are the worst case; all but one favour the last
        columns |= {it: LAWS[law](unequal & (configuration == rivals - 1)) for it in OF_LOSS}
        columns["offline"] = values
    table = pd.DataFrame(
        {"problem": problem, "configuration": configuration, "repetition": repetition}
        | {"status": pd.Categorical.from_codes(failed.astype(int), ["ok", "timeout"]), **columns}
    )
    width = max(round(rivals**0.5), 2)
    grid = [Configuration("h", {"x": it % width, "y": it // width}) for it in range(rivals - 1)]
    return Findings(
        Results(
            design,
            [ProblemInfo(f"p{it}") for it in range(shape[0])],
            [*grid, Configuration("random_search")],
            table,
            ReportSettings(**settings),
        )
    )


def claims(findings, design, unequal):
    """Each claim that this study could make, and whether it does."""
    ranked = findings.ranked
    if ranked.winner is None:
        return {}
    answer, further = short_section(findings).blocks[0].text, " ".join(cautions(findings))
    judged = (ranked.eligible | ranked.fails_more)[int(unequal) :]
    made = {
        "significantly better than all others": "is significantly better than" in answer,
        "a given rival is no contender": (judged & ~ranked.contender[int(unequal) :]).sum()
        / max(judged.sum(), 1),
        "beats random search": "beats random search" in further,
    }
    if ranked.failures.any() and not findings.measure.per_cell:
        made["a given rival fails more often"] = ranked.fails_more[int(unequal) :].mean()
    if design == "F":
        made["by ERT, another is better"] = "By ERT" in further
    if design == "dynamic":
        return made | dynamic_claims(findings, further)
    if findings.influences:
        made["a parameter matters"] = any(it.matters for it in findings.influences)
        made["two parameters interact"] = any(it.pairs_that_matter for it in findings.interactions)
    return made | rank_test_claims(findings)


def dynamic_claims(findings, further):
    made = {"the measures disagree": "The measures disagree" in further}
    orders = {row[0]: row[2] for row in dynamic._summary(findings)[0].rows}
    made["> in a measure's order"] = ">" in orders["offline"]
    if section := pairwise.section(findings):
        made["▲ or ▽ on a problem"] = any({"▲", "▽"} & set(it) for it in section.blocks[0].rows)
    return made


def rank_test_claims(findings):
    made = {}
    if found := findings.comparison:
        if found.tests:
            made["a rank test finds differences"] = [*found.tests.values()][-1].p_value <= LEVEL
        if found.pairs:
            made["a rank test tells a pair apart"] = any(it.p_value <= LEVEL for it in found.pairs)
        if found.critical_difference:
            span = np.ptp(found.mean_ranks)
            made["beyond the critical difference"] = span > found.critical_difference
    return made


def rates(case, studies, unequal=False):
    made = Counter()
    for _ in range(studies):
        made.update(claims(study(*case, unequal), case[0], unequal))
    return {claim: times / studies for claim, times in made.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="a case; a quarter if it is large")
    parser.add_argument("--only", choices=DESIGNS)
    options = parser.parse_args()
    cases = list(product([options.only] if options.only else DESIGNS, LAWS, RIVALS, RUNS))
    studies = {it: max(options.studies // (1 if it[2] < 20 else 4), 1) for it in cases}
    false = {it: rates(it, studies[it]) for it in cases}
    true = {it: rates(it, max(studies[it] // 10, 1), unequal=True) for it in cases}
    retaken = cache(lambda case: rates(case, 10 * options.studies))

    counts = " / ".join(map(str, RUNS))
    print(f"| Claim | False, mean | False, worst | Power at {counts} runs | Worst case |")
    print("|---|---|---|---|---|")
    exceeded = False
    for claim in dict.fromkeys(claim for made in false.values() for claim in made):
        own = {it: false[it][claim] for it in cases if claim in false[it]}
        # The highest of hundreds of noisy rates is mostly luck, so those cases are run afresh.
        suspects = sorted(own, key=lambda it: (own[it] - LEVEL) * studies[it] ** 0.5)[-SUSPECTS:]
        worst, case = max((retaken(it).get(claim, 0), it) for it in suspects)
        powers = ([true[it].get(claim, 0) for it in own if it[3] == runs] or [0] for runs in RUNS)
        power = " / ".join(f"{100 * np.mean(it):.0f}" for it in powers)
        mean = np.mean(list(own.values()))
        print(f"| {claim} | {mean:.1%} | {worst:.1%} | {power}% | {case} |", flush=True)
        exceeded |= worst > LIMIT
    return int(exceeded)


if __name__ == "__main__":
    sys.exit(main())
