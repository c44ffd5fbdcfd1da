"""What the verdict says about the runs' own numbers, whoever wins."""

import numpy as np
from numpy.typing import NDArray

from tuner.analysis.attempts import solved
from tuner.analysis.costs import CLOCKS
from tuner.core.problem import NOISE, OUTSIDE, threshold
from tuner.core.words import counted
from tuner.report.findings import Findings
from tuner.report.wording import listing


def doubts(findings: Findings) -> list[str]:
    if not findings.sample.ok.any():
        return []
    parts = (_ties_at_target, _outside, _noise, _beaten_optimum, _shared_machine)
    return [findings.results.doubt, *(part(findings) for part in parts)]


def _ties_at_target(findings: Findings) -> str:
    sample = findings.sample
    reached = solved(sample) & ~np.isnan(sample.stated("target"))
    if findings.rank_by not in ("best", "gap") or findings.is_dynamic or not reached.any():
        return ""
    return (
        f"The {counted(reached.sum(), 'run')} that reached the target count as exactly on it, and "
        "of equal scores the quicker comes first. To test who is quicker, rank by F or ERT."
    )


def _outside(findings: Findings) -> str:
    sample = findings.sample
    points = np.nan_to_num(sample.numbers.get(OUTSIDE, np.zeros(0)))
    if not points.any():
        return ""
    strays = np.unique(sample.configuration[points > 0]).tolist()
    names = dict.fromkeys(findings.results.configurations[it].heuristic for it in strays)
    return (
        f"In {counted((points > 0).sum(), 'run')} of {listing(list(names))}, the best point "
        f"lay outside the domain. Such points, {points.sum():,.0f} in all, count neither as a "
        "run's best nor as reaching a target: keep them inside, or widen the domain."
    )


def _noise(findings: Findings) -> str:
    sample = findings.sample
    deviations = sample.numbers.get(NOISE, np.zeros(0))
    if not (noisy := np.isfinite(deviations)).any():
        return ""
    names = [sample.problems[it].label for it in np.unique(sample.problem[noisy]).tolist()]
    where = f" of {listing(names)}" * (len(sample.problems) > 1)
    text = (
        f"The objective{where} is noisy: it gives different values for one point, with a standard "
        f"deviation of about {np.median(deviations[noisy]):.2g}."
    )
    if lucky := int(_is_lucky(findings).sum()):
        return (
            f"{text} Do not rely on this ranking: version 0.1.0 scored {counted(lucky, 'run')} by "
            "the luckiest evaluation. Run the study into a new store (--store)."
        )
    return (
        f"{text} A run's value is therefore the mean of fresh evaluations of its best point, not "
        "its luckiest one."
    )


def _is_lucky(findings: Findings) -> NDArray[np.bool_]:
    """Runs on a noisy objective from before fresh evaluations, which came with the CPU time."""
    sample = findings.sample
    is_old = sample.ok & np.isnan(sample.numbers.get("cpu_seconds", np.array(np.nan)))
    return is_old & np.isin(sample.problem, sample.problem[np.isfinite(sample.numbers[NOISE])])


def _beaten_optimum(findings: Findings) -> str:
    sample = findings.sample
    bounds = np.full(len(sample.problems), -np.inf)
    for number, it in enumerate(sample.problems):
        if it.optimum is not None and not it.changes:  # as far beyond it as may count as on it
            exact = sample.signs[number] * it.optimum
            bounds[number] = exact - (threshold(it.optimum, it.goal, it.optimum) - exact)
    loss = sample.signs[sample.problem] * sample.numbers["best"]
    beyond = np.flatnonzero(sample.ok & np.isfinite(loss) & (loss < bounds[sample.problem]))
    if not len(beyond):
        return ""
    problem = sample.problems[sample.problem[beyond[0]]]
    there = beyond[sample.problem[beyond] == sample.problem[beyond[0]]]
    record = sample.numbers["best"][there[loss[there].argmin()]]
    where = f" on {problem.label}" * (len(sample.problems) > 1)
    cause = (
        "Either that is no optimum, or the values are noisy or wrongly computed: check before you "
        "rely on a target or a gap."
    )
    if NOISE in sample.numbers and np.isfinite(sample.numbers[NOISE][beyond]).all():
        is_lucky = _is_lucky(findings)[beyond].any()
        cause = f"{'Luck' if is_lucky else 'The noise that is left in a mean'} can do that."
    return (
        f"{counted(len(beyond), 'run')} beat the declared optimum, with {record:.10g} against "
        f"{problem.optimum:.10g}{where}. {cause}"
    )


def _shared_machine(findings: Findings) -> str:
    measure, jobs = findings.measure, findings.results.provenance.get("jobs", "")
    uses_cost = measure.prices_failures or (measure.per_cell and measure.name not in ("REL", "LNR"))
    if (findings.cost if uses_cost else measure.name) not in CLOCKS or not jobs.isdecimal():
        return ""
    if int(jobs) == 1:
        return "The runs were timed one at a time."
    return (
        f"Up to {int(jobs):,} runs shared the machine while they were timed, which slows each "
        "of them. For times to publish, run the study with -j 1 into a new store."
    )
