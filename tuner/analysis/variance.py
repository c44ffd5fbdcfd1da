"""How much of the variance in a score each parameter, and each pair of them, accounts for.

This is an analysis of variance on the configurations' scores, whose standard errors are known and
unequal. Each term gets its Type II sum of squares, so a grid with holes is no obstacle.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import fdtrc

from tuner.analysis.arrays import Estimate, Floats
from tuner.analysis.factors import INACTIVE, MOST_GROUPS, Factor
from tuner.analysis.linear_model import NEGLIGIBLE, LinearModel, Term
from tuner.analysis.significance import holm

MOST_PAIR_COLUMNS = 600  # keeps 10,000 configurations to about a second


@dataclass(frozen=True)
class Effect:
    factors: tuple[Factor, ...]  # one, or a pair
    share: float  # of the variance that is not noise
    p_value: float  # Holm-adjusted over all effects; NaN if nothing tells how large the noise is


@dataclass(frozen=True)
class Decomposition:
    effects: list[Effect]  # the largest first
    rest: float  # the share that no parameter or pair explains
    noise: float | None  # the share of the observed variance that is noise; None with single runs
    p_value: float  # of the hypothesis that all configurations are equally good


@dataclass(frozen=True)
class _Noise:
    """The scores' variances, and F tests against them by Box's approximation."""

    variances: Floats
    freedom: Floats

    @classmethod
    def of(cls, scores: Estimate) -> _Noise:
        known = np.isfinite(scores.se)
        typical = np.mean(scores.se[known] ** 2) if known.any() else math.nan
        return cls(np.where(known, scores.se**2, typical), np.fmax(scores.df, 1))

    def test(self, squares: float, basis: Floats) -> float:
        """The p-value of a sum of squares along orthonormal directions."""
        covariance = basis.T @ (basis * self.variances[:, None])
        return self._p_value(squares, np.sum(basis**2, axis=1), np.sum(covariance**2))

    def test_all(self, squares: float) -> float:
        """The p-value of the sum of squares about the mean."""
        n = len(self.variances)
        spread = np.sum(self.variances**2) * (1 - 2 / n) + self.variances.mean() ** 2
        return self._p_value(squares, np.full(n, 1 - 1 / n), spread)

    def _p_value(self, squares: float, leverages: Floats, spread: float) -> float:
        parts = leverages * self.variances
        expected = parts.sum()
        if expected < NEGLIGIBLE**8:  # no noise at all
            return 0.0
        below = expected**2 / np.sum(parts**2 / self.freedom)
        return float(fdtrc(expected**2 / spread, below, squares / expected))


def decompose(factors: Sequence[Factor], scores: Estimate) -> Decomposition | None:
    """Split the variance of the scores; None unless two factors and the score vary."""
    if len(factors) < 2 or np.ptp(scores.value) <= NEGLIGIBLE * np.abs(scores.value).max():
        return None
    terms, (scores, _) = _terms(factors), _rescaled(scores)
    model = LinearModel({term: _columns(members) for term, members in terms.items()})
    y = scores.value - scores.value.mean()
    noise = _Noise.of(scores)
    variances = np.nan_to_num(noise.variances)
    expected = float(variances.sum() * (1 - 1 / len(y)))
    total = max(y @ y - expected, NEGLIGIBLE * (y @ y))
    residuals, slack = model.residuals(y)
    rest = max(0.0, float(residuals @ residuals - slack @ variances))
    yardstick = _yardstick(noise, rest, slack.sum(), _fill(factors) == 1)

    effects = []
    for term, members in terms.items():
        basis = model.own_directions(term, _rivals(term, list(terms), factors))
        if basis.size:
            squares = float(np.sum((y @ basis) ** 2))
            share = (squares - np.sum(basis**2, axis=1) @ variances) / total
            p_value = yardstick.test(squares, basis) if squares > NEGLIGIBLE * (y @ y) else 1.0
            effects.append(Effect(members, float(np.clip(share, 0, 1)), p_value))
    adjusted = holm(np.array([effect.p_value for effect in effects]))
    # In a grid with holes the terms overlap, and their own parts can add up to more than all.
    rest_share = min(1.0, rest / total)
    whole = max(1.0, rest_share + sum(effect.share for effect in effects))
    effects = [
        Effect(effect.factors, effect.share / whole, p_value)
        for effect, p_value in zip(effects, adjusted.tolist(), strict=True)
    ]
    return Decomposition(
        effects=sorted(effects, key=lambda effect: -effect.share),
        rest=rest_share / whole,
        noise=None if np.isnan(noise.variances).all() else min(1.0, expected / (y @ y)),
        p_value=noise.test_all(y @ y),
    )


def _rescaled(scores: Estimate) -> tuple[Estimate, float]:
    """Scores of at most 1, and their unit. A penalty such as 1e300 has no finite square."""
    unit = float(np.abs(scores.value).max()) or 1.0
    return Estimate(scores.value / unit, scores.se / unit, scores.df), unit


def _yardstick(noise: _Noise, rest: float, rest_freedom: float, full_grid: bool) -> _Noise:
    """What a term has to stand out from."""
    if rest_freedom < 0.5:
        return noise
    n = len(noise.variances)
    if np.isnan(noise.variances).all():
        return _Noise(np.full(n, rest / rest_freedom), np.full(n, rest_freedom / n))
    if full_grid:
        return noise
    # Through the holes of a grid, effects of three and more factors leak into the terms.
    return _Noise(noise.variances + rest / rest_freedom, noise.freedom)


def _terms(factors: Sequence[Factor]) -> dict[Term, tuple[Factor, ...]]:
    """Each factor, and each pair at as many levels as the data and the time allow."""
    terms: dict[Term, tuple[Factor, ...]] = {(i,): (factor,) for i, factor in enumerate(factors)}
    configurations = len(factors[0].codes)
    room = min(MOST_PAIR_COLUMNS, configurations if _fill(factors) >= 0.5 else configurations // 2)
    pairs = [
        (i, j) for i, j in combinations(range(len(factors)), 2) if _meet(factors[i], factors[j])
    ]
    for most in range(MOST_GROUPS, 1, -1):
        coarse = [factor.grouped(most) for factor in factors]
        if sum((coarse[i].levels - 1) * (coarse[j].levels - 1) for i, j in pairs) <= room:
            return terms | {(i, j): (coarse[i], coarse[j]) for i, j in pairs}
    return terms


def _meet(first: Factor, second: Factor) -> bool:
    """Whether both factors vary where both are active."""
    both = (first.codes != INACTIVE) & (second.codes != INACTIVE)
    return bool(both.any() and np.ptp(first.codes[both]) and np.ptp(second.codes[both]))


def _fill(factors: Sequence[Factor]) -> float:
    """The configurations as a share of all combinations of levels."""
    return len(factors[0].codes) / math.prod(factor.levels for factor in factors)


def _columns(members: Sequence[Factor]) -> Floats:
    first, *second = (factor.contrasts() for factor in members)
    if not second:
        return first
    return (first[:, :, None] * second[0][:, None, :]).reshape(len(first), -1)


def _rivals(term: Term, terms: Sequence[Term], factors: Sequence[Factor]) -> Sequence[Term]:
    """The term and those that are fitted before it: all that do not contain it."""
    if len(term) == 2:
        return terms
    containing = {i for i, factor in enumerate(factors) if factor.determines(factors[term[0]])}
    return [other for other in terms if other == term or containing.isdisjoint(other)]


def level_means(chosen: Sequence[Factor], others: Sequence[Factor], scores: Estimate) -> Estimate:
    """The mean score at each combination of the chosen factors' levels, an axis a factor.

    The other factors' own effects are taken out first, so that a combination does not look good
    merely because its bad neighbours are missing from the grid. Without any configuration: NaN.
    """
    active = np.all([factor.codes != INACTIVE for factor in chosen], axis=0)
    shape = tuple(factor.levels for factor in chosen)
    cell = np.ravel_multi_index([factor.codes[active] for factor in chosen], shape)
    counts = np.bincount(cell, minlength=math.prod(shape))

    def mean(values: Floats) -> Floats:
        return np.bincount(cell, values, len(counts)) / np.where(counts, counts, np.nan)

    scores, unit = _rescaled(scores)
    y = scores.value[active]
    if others:
        x = np.hstack([factor.contrasts()[active] for factor in others])
        within = x - np.column_stack([mean(column) for column in x.T])[cell]
        within[np.abs(within) < NEGLIGIBLE] = 0
        slopes = np.linalg.pinv(within.T @ within, NEGLIGIBLE, hermitian=True) @ (y @ within)
        y = y - (x - x.mean(axis=0)) @ slopes
    noise = _Noise.of(scores)
    variances, freedom = noise.variances[active], noise.freedom[active]
    with np.errstate(invalid="ignore"):
        pooled = counts * mean(variances) ** 2 / mean(variances**2 / freedom)  # Satterthwaite
    return Estimate(
        value=unit * mean(y).reshape(shape),
        se=unit * np.sqrt(mean(variances) / np.maximum(counts, 1)).reshape(shape),
        df=np.nan_to_num(pooled, nan=np.inf).reshape(shape),
    )
