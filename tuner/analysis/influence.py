"""Which parameters change the results at all.

The impact ratios see only the effective set, which may be a single configuration. This test uses
every run: it compares the ranks of runs that differ in one parameter and agree in the rest.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from tuner.analysis.arrays import ROUNDING, Floats, Ints, divide, midranks, sum_by
from tuner.analysis.attempts import attempts_of
from tuner.analysis.overall import run_ranks
from tuner.analysis.parameters import ObservedParameter
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.analysis.significance import holm


class Influence(NamedTuple):
    heuristic: str
    parameter: str
    effect: float  # how far changing it alone typically moves a run, as a share of all ranks
    p_value: float  # Holm-adjusted over all parameters
    matters: bool


class _Groups(NamedTuple):
    """Groups of observations, each with one level of the parameter, in one stratum."""

    level: Ints
    stratum: Ints
    size: Floats
    mean: Floats
    squares: Floats  # about that mean


def influences(ranking: Ranking, parameters: Sequence[ObservedParameter]) -> list[Influence]:
    """A row for each parameter that varies, strongest first within each heuristic."""
    sample = ranking.sample
    varied = [parameter for parameter in parameters if parameter.varies]
    if not varied or not sample.cells:
        return []
    present = np.bincount(sample.cell_problem)[sample.problem]
    shares = (run_ranks(sample, run_losses(ranking)) - 0.5) / present
    mean = sample.mean(shares).value
    squares = sample.total((shares - mean[sample.cell]) ** 2)
    tests = [_test(sample, parameter, parameters, mean, squares) for parameter in varied]
    adjusted = holm(np.array([p_value for _, p_value in tests])).tolist()
    rows = [
        Influence(it.heuristic, it.name, effect, p, p <= sample.settings.significance)
        for it, (effect, _), p in zip(varied, tests, adjusted, strict=True)
    ]
    heuristics = list(dict.fromkeys(row.heuristic for row in rows))
    return sorted(rows, key=lambda row: (heuristics.index(row.heuristic), -row.effect))


def run_losses(ranking: Ranking) -> Floats:
    """What single runs are ranked by, lower being better; NaN for a failure."""
    if ranking.measure.per_run:
        return ranking.measure.losses(ranking.sample)
    runs = attempts_of(ranking.sample)
    if ranking.measure.name in ("REL", "LNR"):
        return -runs.attempts_solved
    return divide(runs.attempts_cost, runs.attempts_solved)


def _test(
    sample: Sample,
    parameter: ObservedParameter,
    parameters: Sequence[ObservedParameter],
    mean: Floats,
    squares: Floats,
) -> tuple[float, float]:
    level, peers = np.full((2, sample.configurations), -1)
    level[parameter.members] = parameter.levels
    peers[parameter.members] = _peer_groups(parameter, parameters)
    cells = np.flatnonzero(level[sample.cell_configuration] >= 0)
    configuration = sample.cell_configuration[cells]
    strata = peers[configuration] * len(sample.problems) + sample.cell_problem[cells]
    stratum = np.unique(strata, return_inverse=True)[1]
    size = sample.runs[cells].astype(np.float64)
    groups = _Groups(level[configuration], stratum, size, mean[cells], squares[cells])
    if not _comparable(groups):
        groups = _whole_configurations(configuration, level, mean[cells])
    return _compare_levels(groups)


def _peer_groups(parameter: ObservedParameter, parameters: Sequence[ObservedParameter]) -> Ints:
    """Numbers the configurations so that those which agree in the other parameters match."""
    group = np.zeros(len(parameter.members), np.int64)
    active = parameter.index >= 0
    for other in parameters:
        if other.heuristic != parameter.heuristic or other is parameter:
            continue
        beside = np.unique(parameter.index[active & (other.index >= 0)])
        if len(beside) == len(parameter.values):  # otherwise it depends on this one
            combined = group * (len(other.values) + 1) + other.index + 1
            group = np.unique(combined, return_inverse=True)[1]
    return group


def _comparable(groups: _Groups) -> bool:
    """Whether most groups have a peer at another level, as in a grid but not a random design."""
    pairs = np.unique(groups.stratum * (groups.level.max(initial=0) + 1) + groups.level)
    levels_in_stratum = np.bincount(pairs // (groups.level.max(initial=0) + 1))
    return 2 * int((levels_in_stratum[groups.stratum] > 1).sum()) >= len(groups.stratum)


def _whole_configurations(configuration: Ints, level: Ints, mean: Floats) -> _Groups:
    """One observation a configuration, so that the other parameters count as noise."""
    members, index = np.unique(configuration, return_inverse=True)
    share = midranks(np.bincount(index, mean) / np.bincount(index)) / len(members)
    ones = np.ones(len(members))
    return _Groups(level[members], np.zeros_like(members), ones, share, 0 * ones)


def _compare_levels(groups: _Groups) -> tuple[float, float]:
    """The size of the levels' effect, and its p-value.

    One test looks for an effect common to all strata, and one for effects that differ between
    them, such as a value that helps here and harms there. Each gets half of the error rate.
    """
    level, stratum, size, mean, squares = groups
    if not len(level):
        return 0.0, 1.0
    shape = (int(stratum.max()) + 1, int(level.max()) + 1)
    total = sum_by(stratum, size, shape[0])
    offset = mean - (sum_by(stratum, size * mean, shape[0]) / total)[stratum]
    variance = divide(sum_by(stratum, squares + size * offset**2, shape[0]), total - 1, otherwise=0)
    variance[variance < ROUNDING] = 0
    counts, sums = (
        sum_by(stratum * shape[1] + level, values, shape[0] * shape[1]).reshape(shape)
        for values in (size, size * offset)
    )
    tests = [test(counts, sums, variance) for test in (_common_effect, _separate_effects)]
    explained = max(0, *(squares for squares, _ in tests))
    # Twice the standard deviation of the levels' means, which for two levels is their distance.
    return 2 * math.sqrt(explained / size.sum()), min(1, *(2 * p_value for _, p_value in tests))


def _common_effect(counts: Floats, sums: Floats, variance: Floats) -> tuple[float, float]:
    """The squares explained beyond chance, and the p-value, from strata x levels tables.

    This is Cochran, Mantel and Haenszel's test: the levels' sums are standardised by their exact
    covariance under shuffling within each stratum.
    """
    covariance = np.diag(variance @ counts) - counts.T * (variance / counts.sum(axis=1)) @ counts
    level_sums, weights = sums.sum(axis=0), divide(1, counts.sum(axis=0), otherwise=0)
    scales, directions = np.linalg.eigh(covariance)
    real = scales > 1e-9 * max(scales.max(), 1e-9)
    statistic = ((level_sums @ directions)[real] ** 2 / scales[real]).sum()
    explained = (level_sums**2 - covariance.diagonal()) @ weights
    return float(explained), float(chdtrc(real.sum(), statistic)) if real.any() else 1.0


def _separate_effects(counts: Floats, sums: Floats, variance: Floats) -> tuple[float, float]:
    """The same, from the sum of a Kruskal-Wallis statistic for each stratum."""
    between = divide(sums**2, counts, otherwise=0).sum(axis=1)
    df = (np.count_nonzero(counts, axis=1) - 1) * (variance > 0)
    statistic = divide(between, variance, otherwise=0).sum()
    explained = between.sum() - df @ variance
    return float(explained), float(chdtrc(df.sum(), statistic)) if df.any() else 1.0
