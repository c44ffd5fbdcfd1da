"""F and its relatives, for every cell at once.

A statistic is carried with each run's influence on it. Influences add up like the statistics
themselves, and the root of their summed squares is the standard error. Since the unit is the
run, the periods of a dynamic run are never taken as independent.
"""

from typing import NamedTuple

import numpy as np

from tuner.analysis.arrays import ROUNDING, Estimate, Floats, divide, norm_by
from tuner.analysis.attempts import attempts_of
from tuner.analysis.sample import Sample, once

PAPER_WEIGHTS = (1.0, float(np.euler_gamma * np.sqrt(6) / np.pi), 1.0)  # of MLN, SLN and LNR


class _Statistic(NamedTuple):
    value: Floats  # for each cell
    influence: Floats  # for each run


def REL(sample: Sample) -> Estimate:
    m, q = successes(sample), attempts(sample)
    scatter = np.sqrt(sample.total(_surplus(sample) ** 2)) / q
    # A share of 0 or 1 shows no scatter, but is not certain: Agresti and Coull's error is a floor.
    smoothed = (m + 2) / (q + 4)
    se = np.maximum(scatter, np.sqrt(smoothed * (1 - smoothed) / q))
    return Estimate(
        m / q, np.where(sample.runs > 1, se, np.nan), sample.runs.astype(np.float64) - 1
    )


def LNR(sample: Sample) -> Estimate:
    rel = REL(sample)
    return Estimate(_lnr(sample).value, divide(rel.se, rel.value), rel.df)


def MNE(sample: Sample) -> Estimate:
    return _estimate(sample, _moments(sample)[0])


def SNE(sample: Sample) -> Estimate:
    return _estimate(sample, _moments(sample)[1])


def MLN(sample: Sample) -> Estimate:
    return _estimate(sample, _log_moments(sample)[0])


def SLN(sample: Sample) -> Estimate:
    return _estimate(sample, _log_moments(sample)[1])


def charged_MNE(sample: Sample) -> Estimate:
    return _charged_mean(sample, attempts_of(sample).mean_NE, _cost_range(sample)[1])


def charged_MLN(sample: Sample) -> Estimate:
    return _charged_mean(sample, attempts_of(sample).mean_log_NE, np.log(_cost_range(sample)[1]))


def charged_SNE(sample: Sample) -> Estimate:
    runs, (least, most) = attempts_of(sample), _cost_range(sample)
    return _charged_sd(sample, runs.mean_NE, runs.sd_NE, most - least)


def charged_SLN(sample: Sample) -> Estimate:
    runs, (least, most) = attempts_of(sample), _cost_range(sample)
    return _charged_sd(sample, runs.mean_log_NE, runs.sd_log_NE, np.log(most / least))


def F(sample: Sample) -> Estimate:
    w1, w2, w3 = sample.settings.weights or PAPER_WEIGHTS
    terms = zip(*_log_moments(sample), _lnr(sample), strict=True)
    return _estimate(sample, _Statistic(*(w1 * a + w2 * b + w3 * c for a, b, c in terms)))


def FEO(sample: Sample) -> Estimate:
    mne = _moments(sample)[0]
    feo = divide(mne.value * attempts(sample), successes(sample))
    relative = mne.influence / mne.value[sample.cell] + _lnr(sample).influence
    return _estimate(sample, _Statistic(feo, feo[sample.cell] * relative))


def ERT(sample: Sample) -> Estimate:
    runs, m = attempts_of(sample), successes(sample)
    ert = divide(sample.total(runs.attempts_cost), m)
    scale = divide(np.sqrt(divide(sample.runs, sample.runs - 1)), m)
    residual = runs.attempts_cost - ert[sample.cell] * runs.attempts_solved
    return _estimate(sample, _Statistic(ert, residual * scale[sample.cell]))


@once
def successes(sample: Sample) -> Floats:
    """The number of successful attempts in each cell: m in the formula for F."""
    return sample.total(attempts_of(sample).attempts_solved)


@once
def attempts(sample: Sample) -> Floats:
    """The number of attempts in each cell: q in the formula for F."""
    return sample.total(attempts_of(sample).attempts)


@once
def _successful_runs(sample: Sample) -> Floats:
    return sample.total(attempts_of(sample).attempts_solved > 0)


def _estimate(sample: Sample, statistic: _Statistic) -> Estimate:
    df = _successful_runs(sample) - 1
    se = norm_by(sample.cell, statistic.influence, sample.cells)
    return Estimate(
        statistic.value, np.where((df > 0) & ~np.isnan(statistic.value), se, np.nan), df
    )


def _surplus(sample: Sample) -> Floats:
    """Each run's successes beyond its share of the cell's."""
    runs, q = attempts_of(sample), attempts(sample)
    # The small-sample factor of a clustered variance; it is 1 where a run is one attempt.
    factor = np.sqrt(divide(sample.runs * (q - 1), (sample.runs - 1) * q))
    expected = (successes(sample) / q)[sample.cell] * runs.attempts
    return (runs.attempts_solved - expected) * factor[sample.cell]


@once
def _lnr(sample: Sample) -> _Statistic:
    m = successes(sample)
    return _Statistic(
        np.log(divide(attempts(sample), m)), -divide(_surplus(sample), m[sample.cell])
    )


@once
def _moments(sample: Sample) -> tuple[_Statistic, _Statistic]:
    return _mean_and_sd(sample, attempts_of(sample).mean_NE, attempts_of(sample).sd_NE)


@once
def _log_moments(sample: Sample) -> tuple[_Statistic, _Statistic]:
    return _mean_and_sd(sample, attempts_of(sample).mean_log_NE, attempts_of(sample).sd_log_NE)


def _mean_and_sd(sample: Sample, run_mean: Floats, run_sd: Floats) -> tuple[_Statistic, _Statistic]:
    """Over the successes of each cell, pooled from those of each run."""
    count, m, cell = attempts_of(sample).attempts_solved, successes(sample), sample.cell
    mean, offset = _centred(sample, run_mean)
    squares = count * (offset**2 + run_sd**2)
    total_squares = sample.total(squares)
    sd = np.sqrt(divide(total_squares, m - 1))

    runs = _successful_runs(sample)
    scale = divide(np.sqrt(divide(runs, runs - 1)), m)[cell]
    excess = squares - count * divide(total_squares, m)[cell]
    return (
        _Statistic(mean, count * offset * scale),
        _Statistic(sd, divide(excess, 2 * sd[cell], otherwise=0) * scale),
    )


def _centred(sample: Sample, run_mean: Floats) -> tuple[Floats, Floats]:
    """The mean of each cell's successes, and how far each run's mean lies from it."""
    count, m = attempts_of(sample).attempts_solved, successes(sample)
    mean = divide(sample.total(count * run_mean), m)
    mean += divide(sample.total(count * (run_mean - mean[sample.cell])), m)  # what was rounded off
    offset = run_mean - mean[sample.cell]
    offset[np.abs(offset) <= ROUNDING * np.abs(run_mean)] = 0  # so that equal runs have sd 0
    return mean, offset


def _cost_range(sample: Sample) -> tuple[Floats, Floats]:
    """For each run, the least that a success on its problem can cost, and the most."""
    runs = attempts_of(sample)
    # Only a summary of its periods is kept, so a dynamic run may have succeeded at once.
    cheapest = np.where(runs.attempts > 1, 1, runs.mean_NE)
    least = -sample.largest(np.where(runs.attempts_solved, -cheapest, np.nan))
    spent = np.where(runs.attempts > 1, sample.numbers["evaluations"], np.nan)
    return least, sample.largest(np.fmax(spent, runs.attempts_cost) / runs.attempts)


def _charged_mean(sample: Sample, run_mean: Floats, most: Floats) -> Estimate:
    """The mean over all attempts, of which a failed one costs the `most`."""
    runs = attempts_of(sample)
    share = runs.attempts_solved / runs.attempts
    value, se, df = sample.mean(share * run_mean + (1 - share) * most)
    defined = successes(sample) > 0
    return Estimate(np.where(defined, value, np.nan), np.where(defined, se, np.nan), df)


def _charged_sd(sample: Sample, run_mean: Floats, run_sd: Floats, span: Floats) -> Estimate:
    """The deviation over all attempts, of which a failed one is off by the whole `span`.

    Taking the largest cost instead would make a cell that mostly fails look steady.
    """
    runs, q = attempts_of(sample), attempts(sample)
    share = runs.attempts_solved / runs.attempts
    squares = share * (_centred(sample, run_mean)[1] ** 2 + run_sd**2) + (1 - share) * span**2
    variance, se, df = sample.mean(squares)
    sd = np.where(successes(sample) > 1, np.sqrt(divide(variance * q, q - 1)), np.nan)
    return Estimate(sd, np.where(np.isnan(sd + se), np.nan, divide(se, 2 * sd, otherwise=0)), df)
