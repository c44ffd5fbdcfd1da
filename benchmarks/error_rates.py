"""How often each claim of significance is made among equal rivals, and how often when it is true.

python benchmarks/error_rates.py [--only DESIGN ...]

Studies are simulated for every law, number of rivals and number of runs below, and go through the
report's own code. With single runs, "runs" counts problems. Each claim in each case gets studies
until Wald's sequential test clears it of being false in 7% of them, and so at least 109. The exit
status is 1 if one that is never cleared is false more often than that.
"""

import argparse
import math
import sys
import time
from collections import defaultdict
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from tuner.core.results import Configuration, ProblemInfo, ReportSettings, Results
from tuner.report.findings import Findings
from tuner.report.sections import control, dynamic, pairwise
from tuner.report.sections.verdict import short_section
from tuner.search.confirmation import Confirmation

RIVALS, RUNS = (2, 5, 20, 220), (3, 10, 100)
LIMIT, LEVEL = 0.07, 0.05
MISS = 0.1  # the chance of clearing a claim whose rate is LIMIT
MOST_STUDIES, STUDIES_OF_POWER = 3000, 10  # of one case
DESIGNS = {  # the number of problems, or None for one run on each of many; and the settings
    "values": (1, {}),
    "paired": (1, {"paired": True}),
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
STATUS = pd.CategoricalDtype(["ok", "timeout"])
RNG = np.random.default_rng()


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
    if design == "paired":
        values *= RNG.lognormal(0, 0.02, runs)[repetition]  # the landscapes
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
        | {"status": pd.Categorical.from_codes(failed.astype(int), dtype=STATUS), **columns}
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


class Study:
    """One simulated study. Each claim is None if it is not at stake, or else how far it is made."""

    def __init__(self, case, unequal=False):
        self.design, self.findings = case[0], study(*case, unequal)
        self.ranked, self.inferior = self.findings.ranked, slice(int(unequal), None)

    @cached_property
    def verdict(self):
        return " ".join(it.text for it in short_section(self.findings).blocks)

    def better_than_all(self):
        return "is significantly better than" in self.verdict

    def no_contender(self):
        judged = (self.ranked.eligible | self.ranked.fails_more)[self.inferior]
        return (judged & ~self.ranked.contender[self.inferior]).sum() / max(judged.sum(), 1)

    def beats_random_search(self):
        return "beats random search" in self.verdict

    def fails_more(self):
        if self.ranked.failures.any() and self.findings.measure.failing_could_pay:
            return self.ranked.fails_more[self.inferior].mean()
        return None

    def refined(self, on):
        if self.ranked.sample.configurations == 2 and self.design != "dynamic":
            confirmation = Confirmation(self.ranked.sample, self.ranked.measure, on)
            return confirmation.verdict(1)[0] != "unclear"
        return None

    def better_by_ERT(self):
        return "is significantly better:" in self.verdict if self.design == "F" else None

    def parameter_matters(self):
        if self.design != "dynamic" and self.findings.influences:
            return any(it.matters for it in self.findings.influences)
        return None

    def parameters_interact(self):
        if self.design != "dynamic" and self.findings.parameters[0].varies:
            return any(it.pairs_that_matter for it in self.findings.interactions)
        return None

    def differences(self):
        if self.design != "dynamic" and (found := self.findings.comparison) and found.tests:
            return [*found.tests.values()][-1].p_value <= LEVEL
        return None

    def pair_apart(self):
        if self.design != "dynamic" and (found := self.findings.comparison) and found.pairs:
            return any(it.p_value <= LEVEL for it in found.pairs)
        return None

    def beyond_critical_difference(self):
        if (found := self.findings.comparison) and found.critical_difference:
            return np.ptp(found.mean_ranks) > found.critical_difference
        return None

    def marked(self):
        if self.design == "rank":  # the marks are the same for every average
            return np.nan_to_num(control.standings(self.findings).signs).any(axis=1).mean()
        return None

    def measures_disagree(self):
        return "The measures disagree" in self.verdict if self.design == "dynamic" else None

    def ordered(self):
        if self.design == "dynamic":
            rows = dynamic._summary(self.findings)[0].rows
            return any(row[0] == "offline" and ">" in row[2] for row in rows)
        return None

    def triangle(self):
        if section := pairwise.section(self.findings):
            return any({"▲", "▽"} & set(it) for it in section.blocks[0].rows)
        return None


CLAIMS = {
    "significantly better than all others": Study.better_than_all,
    "a given rival is no contender": Study.no_contender,
    "beats random search": Study.beats_random_search,
    "a given rival fails more often": Study.fails_more,
    "by ERT, another is better": Study.better_by_ERT,
    "`refine`: better or worse": lambda it: it.refined("training"),
    "the same on held-out problems": lambda it: it.refined("held_out"),
    "a parameter matters": Study.parameter_matters,
    "two parameters interact": Study.parameters_interact,
    "a rank test finds differences": Study.differences,
    "a rank test tells a pair apart": Study.pair_apart,
    "beyond the critical difference": Study.beyond_critical_difference,
    "+ or - in a given row": Study.marked,
    "the measures disagree": Study.measures_disagree,
    "> in a measure's order": Study.ordered,
    "▲ or ▽ on a problem": Study.triangle,
}


def is_cleared(made, studies):
    """Wald's test of a rate of LEVEL against one of LIMIT."""
    odds = made * math.log(LIMIT / LEVEL) + (studies - made) * math.log((1 - LIMIT) / (1 - LEVEL))
    return odds <= math.log(MISS)


def rates(case, most, unequal=False):
    """For each claim that is at stake: how often it is made, and in how many studies."""
    seed = list(repr((case, unequal)).encode())  # so that a case gives the same with --only
    RNG.bit_generator.state = np.random.PCG64(seed).state
    made, rate, undecided = defaultdict(float), {}, list(CLAIMS)
    for studies in range(1, most + 1):
        if (one := Study(case, unequal)).ranked.winner is not None:
            for claim in undecided:
                if (extent := CLAIMS[claim](one)) is not None:
                    made[claim] += extent
        rate |= {it: (made[it] / studies, studies) for it in undecided if it in made}
        if not (undecided := [it for it in undecided if not is_cleared(made.get(it, 0), studies)]):
            break
    return rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=DESIGNS, default=DESIGNS)
    false, power = defaultdict(list), defaultdict(list)
    for case in product(parser.parse_args().only, LAWS, RIVALS, RUNS):
        for claim, (rate, studies) in rates(case, MOST_STUDIES).items():
            false[claim].append((rate, studies, case))
            if not is_cleared(rate * studies, studies):
                print(f"Not cleared: {claim}, {rate:.1%}, {case}", file=sys.stderr)
        for claim, (rate, _) in rates(case, STUDIES_OF_POWER, unequal=True).items():
            power[claim, case[3]].append(rate)
        print(f"{time.process_time():.0f} s: {case}", file=sys.stderr)

    counts = " / ".join(map(str, RUNS))
    print(f"| Claim | False, mean | False, worst | Power at {counts} runs | Worst case |")
    print("|---|---|---|---|---|")
    for claim in filter(false.get, CLAIMS):
        mean, (worst, studies, case) = np.mean([it[0] for it in false[claim]]), max(false[claim])
        powers = " / ".join(f"{100 * np.mean(power[claim, it] or 0):.0f}" for it in RUNS)
        print(f"| {claim} | {mean:.1%} | {worst:.1%} of {studies} | {powers}% | {case} |")
    return int(any(max(it)[0] > LIMIT for it in false.values() if it))


if __name__ == "__main__":
    sys.exit(main())
